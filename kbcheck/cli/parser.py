"""argparse, set up as every command wants it."""

from __future__ import annotations

import argparse
from collections.abc import Sequence

from kbcheck.errors import UsageError
from kbcheck.light_typing import NoReturn

_HELP_WIDTH = 100


class Parser(argparse.ArgumentParser):
    def __init__(self, prog: str, description: str, epilog: str | None = None) -> None:
        # A fixed width spares the hook the import that measures the terminal.
        def formatter(prog: str) -> argparse.HelpFormatter:
            return argparse.RawDescriptionHelpFormatter(prog, max_help_position=28, width=_HELP_WIDTH)

        super().__init__(prog, None, description, epilog, formatter_class=formatter, allow_abbrev=False)

    def error(self, message: str) -> NoReturn:
        raise UsageError(f"{message}; see `{self.prog} --help`")

    def parse_in_any_order(self, words: Sequence[str]) -> argparse.Namespace:
        # Only flags between names need the slower way, which formats the usage text first.
        arguments, left_over = self.parse_known_args(words)
        return self.parse_intermixed_args(words) if left_over else arguments
