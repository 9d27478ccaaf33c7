"""`kbcheck eval GOLD [ROOT]`."""

from __future__ import annotations

import argparse

from kbcheck.cli.arguments import PASSED, add_fleet_flags, open_workspace, positive
from kbcheck.evaluation.evaluate import evaluate_fleet, load_gold
from kbcheck.fleet.locate import open_fleet
from kbcheck.index.fusion import DEFAULT_TOP
from kbcheck.report.eval_json import eval_json
from kbcheck.report.eval_text import eval_lines
from kbcheck.report.progress import track
from kbcheck.report.terminal import Terminal, show_notices


def add_gold_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("gold", metavar="GOLD", help="the file of questions and their answers")
    parser.add_argument(
        "root", metavar="ROOT", nargs="?", help="the fleet (default: the gold file's, else here)"
    )


def configure(parser: argparse.ArgumentParser) -> None:
    add_gold_arguments(parser)
    parser.add_argument("--format", choices=("text", "json"), default="text")
    parser.add_argument("--top", type=positive, default=DEFAULT_TOP, metavar="K", help="notes to retrieve")
    add_fleet_flags(parser)


def run(arguments: argparse.Namespace) -> int:
    with open_workspace(arguments.root or arguments.gold, arguments) as workspace:
        fleet = open_fleet(workspace, arguments.root, near=arguments.gold)
        evaluation = evaluate_fleet(fleet, load_gold(fleet, arguments.gold), arguments.top, track)
    show_notices(workspace.notices)
    if arguments.format == "json":
        Terminal().json(eval_json(evaluation))
    else:
        Terminal().show(eval_lines(evaluation))
    return PASSED
