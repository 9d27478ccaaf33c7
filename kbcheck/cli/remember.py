"""`kbcheck remember CLAIM [ROOT]`."""

from __future__ import annotations

import argparse

from kbcheck.cli.arguments import PASSED
from kbcheck.cli.asking import add_json_flag, add_root, open_memory
from kbcheck.report.ask.json import proposal_json
from kbcheck.report.ask.text import proposal_lines
from kbcheck.report.terminal import Terminal


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("claim", metavar="CLAIM", help="one sentence, in quotes")
    add_root(parser)
    add_json_flag(parser)


def run(arguments: argparse.Namespace) -> int:
    with open_memory(arguments) as memory:
        proposal = memory.remember(arguments.claim)
    if arguments.format == "json":
        Terminal().json(proposal_json(proposal))
    else:
        Terminal().show(proposal_lines(proposal))
    return PASSED
