"""`kbcheck misses [ROOT]`."""

from __future__ import annotations

import argparse

from kbcheck.cli.arguments import PASSED, positive
from kbcheck.cli.asking import add_json_flag, add_root, open_memory
from kbcheck.report.ask.json import review_json
from kbcheck.report.ask.text import review_lines
from kbcheck.report.terminal import Terminal


def configure(parser: argparse.ArgumentParser) -> None:
    add_root(parser)
    parser.add_argument("--top", type=positive, metavar="K", help="list only the K most frequent")
    add_json_flag(parser)


def run(arguments: argparse.Namespace) -> int:
    with open_memory(arguments) as memory:
        review = memory.misses(arguments.top)
    if arguments.format == "json":
        Terminal().json(review_json(review))
    else:
        Terminal().show(review_lines(review))
    return PASSED
