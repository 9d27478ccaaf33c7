"""What the commands that ask the fleet share."""

from __future__ import annotations

import argparse
from typing import Any

from kbcheck.cli.arguments import add_fleet_flags
from kbcheck.memory.classifier import DEFAULT_SECONDS
from kbcheck.memory.cli_memory import CliMemory


def add_root(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("root", metavar="ROOT", nargs="?", help="the fleet (default: the one here)")
    add_fleet_flags(parser)


def add_json_flag(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--format", choices=("text", "json"), default="text")
    parser.add_argument("--json", dest="format", action="store_const", const="json", help="--format json")


def add_question_flags(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--no-log", action="store_true", help="keep questions out of the miss log")
    parser.add_argument(
        "--classify", action="store_true", help="run the `classifier` of fleet.txt to choose the owner"
    )
    parser.add_argument(
        "--classifier-timeout",
        type=float,
        default=DEFAULT_SECONDS,
        metavar="SECONDS",
        help="after which keywords choose (default: %(default)g)",
    )


def question_options(arguments: argparse.Namespace) -> dict[str, Any]:
    return {"log_misses": not arguments.no_log, "classifier_timeout": arguments.classifier_timeout}


def open_memory(arguments: argparse.Namespace, **options: Any) -> CliMemory:
    return CliMemory(
        arguments.root,
        include_private=arguments.all,
        config=arguments.config,
        use_cache=not arguments.no_cache,
        **options,
    )
