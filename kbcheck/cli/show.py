"""`kbcheck show HANDLE [ROOT]`."""

from __future__ import annotations

import argparse
import os
from contextlib import suppress

from kbcheck.cli.arguments import PASSED
from kbcheck.cli.asking import add_json_flag, add_root, open_memory
from kbcheck.errors import UsageError
from kbcheck.memory.cli_memory import CliMemory
from kbcheck.memory.results import Quote
from kbcheck.report.ask.json import quote_json
from kbcheck.report.ask.text import quote_lines
from kbcheck.report.terminal import Terminal


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "reference",
        metavar="HANDLE",
        help="a passage's handle, a unique prefix of one, or a note's id or path",
    )
    add_root(parser)
    add_json_flag(parser)


def run(arguments: argparse.Namespace) -> int:
    with open_memory(arguments) as memory:
        quote = _look_up(memory, arguments.reference)
    if arguments.format == "json":
        Terminal().json(quote_json(quote))
    else:
        Terminal().show(quote_lines(quote))
    return PASSED


def _look_up(memory: CliMemory, reference: str) -> Quote:
    """As the fleet names things, else as a path from where the user stands."""
    try:
        return memory.show(reference)
    except UsageError:
        with suppress(UsageError):
            return memory.show(os.path.abspath(reference))
        raise
