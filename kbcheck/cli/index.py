"""`kbcheck index [ROOT]`."""

from __future__ import annotations

import argparse

from kbcheck.cli.arguments import PASSED, add_fleet_flags, open_workspace
from kbcheck.fleet.locate import open_fleets
from kbcheck.index.counts import count_index
from kbcheck.report.index import counts_lines
from kbcheck.report.terminal import Terminal, show_notices


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("root", metavar="ROOT", nargs="?", default=".", help="the fleet (default: here)")
    parser.add_argument("--format", choices=("text", "json"), default="text")
    add_fleet_flags(parser)


def run(arguments: argparse.Namespace) -> int:
    with open_workspace(arguments.root, arguments) as workspace:
        fleets = [count_index(fleet) for fleet in open_fleets(workspace, arguments.root)]
    cache = workspace.cache.path if workspace.cache else None
    if workspace.cache and not workspace.cache.is_writable():
        workspace.notice(f"the cache at {cache} cannot be written; set KBCHECK_CACHE_DIR to a place that can")
    show_notices(workspace.notices)
    if arguments.format == "json":
        Terminal().json({"fleets": [counts._asdict() for counts in fleets], "cache": cache})
    else:
        Terminal().show(
            [*(line for counts in fleets for line in counts_lines(counts)), f"cache: {cache or 'off'}"]
        )
    return PASSED
