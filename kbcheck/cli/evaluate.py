"""`kbcheck eval` and `kbcheck compare`."""

import argparse
import os
from collections.abc import Iterator
from contextlib import contextmanager

from kbcheck.ask.compare import compare_methods
from kbcheck.ask.evaluate import Evaluation, evaluate_fleet, load_controls, load_gold
from kbcheck.cli.options import add_fleet_flags, open_workspace, positive
from kbcheck.cli.search_options import (
    add_engine_flags,
    add_model_flags,
    add_search_flags,
    engine_from,
    models_from,
    search_from,
)
from kbcheck.errors import COULD_NOT_RUN, PASSED
from kbcheck.files.writing import write_file
from kbcheck.fleet.fleet import Fleet
from kbcheck.fleet.gold import Gold
from kbcheck.fleet.locate import open_fleet
from kbcheck.report.evaluation import compare_lines, eval_lines, trec_files
from kbcheck.report.formats import fit_to_show
from kbcheck.report.json import compare_json, eval_json
from kbcheck.report.terminal import Terminal, show_notices, track
from kbcheck.search.base import DEFAULT_TOP
from kbcheck.search.methods import METHODS


def add_gold_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "gold", metavar="GOLD", nargs="?", help="the file of questions (default: the gold that the gate uses)"
    )
    parser.add_argument(
        "root", metavar="ROOT", nargs="?", help="the fleet (default: the gold file's, else here)"
    )


@contextmanager
def _fleet_and_gold(arguments: argparse.Namespace) -> Iterator[tuple[Fleet, Gold]]:
    gold, root = arguments.gold, arguments.root
    if root is None and gold is not None and os.path.isdir(gold):
        gold, root = None, gold
    with open_workspace(root or gold or ".", arguments) as workspace:
        fleet = open_fleet(workspace, root, near=gold or ".")
        yield fleet, load_gold(fleet, gold)
    show_notices(workspace.notices)


def configure_eval(parser: argparse.ArgumentParser) -> None:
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
    add_search_flags(parser)


def eval_command(arguments: argparse.Namespace) -> int:
    evaluation = _evaluate(arguments)
    if arguments.trec is not None:
        _export(evaluation, arguments.trec)
    with_sweep = arguments.sweep or bool(evaluation.controls)
    if arguments.format == "json":
        Terminal().json(eval_json(evaluation, with_sweep))
    elif arguments.format == "html":
        from kbcheck.report.html_pages import eval_page

        Terminal().document(eval_page(evaluation))
    else:
        Terminal().show(eval_lines(evaluation, with_sweep, arguments.ties))
    return PASSED


def _evaluate(arguments: argparse.Namespace) -> Evaluation:
    choice = search_from(arguments, is_for_one_state=True)
    with _fleet_and_gold(arguments) as (fleet, gold):
        controls = [] if arguments.control is None else load_controls(arguments.control, fleet.workspace)
        evaluation = evaluate_fleet(fleet, gold, arguments.top, track, controls, choice)
        return fit_to_show(evaluation, [fleet], arguments.format)


def _export(evaluation: Evaluation, directory: str) -> None:
    for name, lines in trec_files(evaluation):
        write_file(os.path.join(directory, name), "".join(lines).encode())


def configure_compare(parser: argparse.ArgumentParser) -> None:
    add_gold_arguments(parser)
    parser.add_argument("--format", choices=("text", "json"), default="text")
    parser.add_argument(
        "--methods",
        type=_methods,
        action="extend",
        metavar="A,B",
        help=f"run only these beside keyword: {', '.join(METHODS[1:])}",
    )
    parser.add_argument(
        "--sample",
        type=positive,
        metavar="N",
        help="ask the reranker and the engine only N rows, the same each run",
    )
    add_fleet_flags(parser)
    add_model_flags(parser)
    add_engine_flags(parser)


def compare_command(arguments: argparse.Namespace) -> int:
    models = models_from(arguments, may_download=bool(arguments.methods))
    engine = engine_from(arguments, is_for_one_state=True)
    with _fleet_and_gold(arguments) as (fleet, gold):
        comparison = compare_methods(
            fleet, gold, arguments.methods or METHODS, models, engine, arguments.sample
        )
    if arguments.format == "json":
        Terminal().json(compare_json(comparison))
    else:
        Terminal().show(compare_lines(comparison))
    return COULD_NOT_RUN if arguments.methods and comparison.not_run else PASSED


def _methods(text: str) -> list[str]:
    names = text.lower().replace(",", " ").split()
    for name in names or [text]:
        if name not in METHODS:
            raise argparse.ArgumentTypeError(f"there is no method `{name}`; choose from {', '.join(METHODS)}")
    return names
