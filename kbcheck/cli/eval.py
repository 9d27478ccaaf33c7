"""`kbcheck eval GOLD [ROOT]`."""

from __future__ import annotations

import argparse
import os

from kbcheck.cli.arguments import PASSED, add_fleet_flags, open_workspace, positive
from kbcheck.cli.engine_flags import add_engine_flags, engine_from
from kbcheck.evaluation.controls import load_controls
from kbcheck.evaluation.evaluate import Evaluation, evaluate_fleet, load_gold
from kbcheck.evaluation.external.evaluate import evaluate_engine
from kbcheck.files.writing import write_file
from kbcheck.fleet.locate import open_fleet
from kbcheck.index.fusion import DEFAULT_TOP
from kbcheck.report.eval.json import eval_json
from kbcheck.report.eval.text import eval_lines
from kbcheck.report.eval.trec import trec_files
from kbcheck.report.terminal import Terminal, show_notices, track


def add_gold_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("gold", metavar="GOLD", help="the file of questions and their answers")
    parser.add_argument(
        "root", metavar="ROOT", nargs="?", help="the fleet (default: the gold file's, else here)"
    )


def configure(parser: argparse.ArgumentParser) -> None:
    add_gold_arguments(parser)
    parser.add_argument("--format", choices=("text", "json", "html"), default="text")
    parser.add_argument(
        "--top",
        type=positive,
        default=DEFAULT_TOP,
        metavar="K",
        help="notes to retrieve (default: %(default)s)",
    )
    parser.add_argument(
        "--sweep",
        action="store_true",
        help="show what a higher or lower floor (the score that is trusted) would answer",
    )
    parser.add_argument("--control", metavar="FILE", help="add this file's off-topic questions to --sweep")
    parser.add_argument("--ties", action="store_true", help="list every answer that a tie in score decided")
    parser.add_argument("--trec", metavar="DIR", help="write TREC qrels and run files there")
    add_fleet_flags(parser)
    add_engine_flags(parser)


def run(arguments: argparse.Namespace) -> int:
    evaluation = _evaluate(arguments)
    if arguments.trec is not None:
        _export(evaluation, arguments.trec)
    with_sweep = arguments.sweep or bool(evaluation.controls)
    if arguments.format == "json":
        Terminal().json(eval_json(evaluation, with_sweep))
    elif arguments.format == "html":
        from kbcheck.report.eval.html import eval_html

        Terminal().document(eval_html(evaluation, os.path.basename(arguments.gold)))
    else:
        Terminal().show(eval_lines(evaluation, with_sweep, arguments.ties))
    return PASSED


def _evaluate(arguments: argparse.Namespace) -> Evaluation:
    controls = [] if arguments.control is None else load_controls(arguments.control)
    engine = engine_from(arguments)
    with open_workspace(arguments.root or arguments.gold, arguments) as workspace:
        fleet = open_fleet(workspace, arguments.root, near=arguments.gold)
        gold = load_gold(fleet, arguments.gold)
        if engine is None:
            evaluation = evaluate_fleet(fleet, gold, arguments.top, track, controls)
        else:
            evaluation = evaluate_engine(fleet, gold, engine, arguments.top, track, controls)
    show_notices(workspace.notices)
    return evaluation


def _export(evaluation: Evaluation, directory: str) -> None:
    for name, lines in trec_files(evaluation):
        write_file(os.path.join(directory, name), "".join(lines).encode())
