"""`kbcheck compare GOLD [ROOT]`."""

from __future__ import annotations

import argparse

from kbcheck.cli.arguments import COULD_NOT_RUN, PASSED, add_fleet_flags, open_workspace, positive
from kbcheck.cli.engine_flags import add_engine_flags, engine_from
from kbcheck.cli.eval import add_gold_arguments
from kbcheck.cli.model_flags import add_model_flags, models_from
from kbcheck.comparing.trial import run_trial
from kbcheck.evaluation.evaluate import load_gold
from kbcheck.fleet.locate import open_fleet
from kbcheck.report.compare import compare_json, compare_lines
from kbcheck.report.terminal import Terminal, show_notices
from kbcheck.scorers.methods import METHODS


def configure(parser: argparse.ArgumentParser) -> None:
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
    parser.add_argument("--download", action="store_true", help="fetch the models that are not here yet")
    add_fleet_flags(parser)
    add_model_flags(parser)
    add_engine_flags(parser)


def run(arguments: argparse.Namespace) -> int:
    models = models_from(arguments)
    if not arguments.download and not arguments.methods:
        # To name a model or a method is to ask for the download.
        unnamed = {models.embedder, models.reranker} - {arguments.model, arguments.reranker}
        models = models._replace(withheld=frozenset(unnamed))
    with open_workspace(arguments.root or arguments.gold, arguments) as workspace:
        fleet = open_fleet(workspace, arguments.root, near=arguments.gold)
        gold = load_gold(fleet, arguments.gold)
        trial = run_trial(
            fleet, gold, arguments.methods or METHODS, models, engine_from(arguments), arguments.sample
        )
    show_notices(workspace.notices)
    if arguments.format == "json":
        Terminal().json(compare_json(trial))
    else:
        Terminal().show(compare_lines(trial))
    return COULD_NOT_RUN if arguments.methods and trial.not_run else PASSED


def _methods(text: str) -> list[str]:
    names = text.lower().replace(",", " ").split()
    for name in names or [text]:
        if name not in METHODS:
            raise argparse.ArgumentTypeError(f"there is no method `{name}`; choose from {', '.join(METHODS)}")
    return names
