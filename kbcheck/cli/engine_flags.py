"""The flags that name an outside retriever. No file can: only the command line starts a program."""

from __future__ import annotations

import argparse

from kbcheck.cli.arguments import positive
from kbcheck.evaluation.external.engine import DEFAULT_TIMEOUT_SECONDS, Engine


def add_engine_flags(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group("an outside retriever")
    group.add_argument(
        "--engine",
        metavar="COMMAND",
        help="a command that prints `route --json`, such as 'kb route --json'. The question and the fleet's "
        "directory are added at its end, or put in place of {question} and {root}",
    )
    group.add_argument(
        "--engine-timeout",
        type=positive,
        default=DEFAULT_TIMEOUT_SECONDS,
        metavar="N",
        help="seconds to wait for each answer (default: %(default)s)",
    )


def engine_from(arguments: argparse.Namespace) -> Engine | None:
    return None if arguments.engine is None else Engine(arguments.engine, arguments.engine_timeout)
