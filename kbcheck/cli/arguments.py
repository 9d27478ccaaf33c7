"""What the commands share: exit codes, the parser and common flags."""

from __future__ import annotations

import argparse
from typing import NoReturn

from kbcheck.errors import UsageError
from kbcheck.fleet.workspace import Workspace

PASSED, FAILED, COULD_NOT_RUN = 0, 1, 2

_HELP_WIDTH = 100


class Parser(argparse.ArgumentParser):
    def __init__(self, prog: str, description: str, epilog: str | None = None) -> None:
        # A fixed width spares the hook the import that measures the terminal.
        def formatter(prog: str) -> argparse.HelpFormatter:
            return argparse.RawDescriptionHelpFormatter(prog, max_help_position=28, width=_HELP_WIDTH)

        super().__init__(prog, None, description, epilog, formatter_class=formatter, allow_abbrev=False)

    def error(self, message: str) -> NoReturn:
        raise UsageError(f"{message}; see `{self.prog} --help`")


def add_fleet_flags(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--all", action="store_true", help="include the private layer, and what git does not hold"
    )
    parser.add_argument("--config", metavar="FILE", help="use this file in place of .kbcheck.yaml")
    parser.add_argument("--no-cache", action="store_true", help="neither read nor write the cache")


def open_workspace(near: str, arguments: argparse.Namespace) -> Workspace:
    return Workspace(
        near, include_private=arguments.all, use_cache=not arguments.no_cache, config=arguments.config
    )


def positive(text: str) -> int:
    if not text.isascii() or not text.isdigit() or not 0 < int(text[:12]) <= 1_000_000:
        raise argparse.ArgumentTypeError(f"expected a whole number from 1 to 1000000, not `{text}`")
    return int(text)
