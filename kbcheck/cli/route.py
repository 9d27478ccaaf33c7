"""`kbcheck route QUESTION [ROOT]`."""

from __future__ import annotations

import argparse

from kbcheck.cli.arguments import PASSED, positive
from kbcheck.cli.asking import add_json_flag, add_question_flags, add_root, open_memory, question_options
from kbcheck.cli.model_flags import add_model_flags, models_from
from kbcheck.index.fusion import DEFAULT_TOP
from kbcheck.report.ask.json import answer_json
from kbcheck.report.ask.text import answer_lines
from kbcheck.report.terminal import Terminal, show_notices
from kbcheck.scorers.methods import FUSED, METHODS


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("question", metavar="QUESTION", help="in quotes")
    add_root(parser)
    listing = parser.add_mutually_exclusive_group()
    listing.add_argument(
        "--hybrid",
        dest="method",
        action="store_const",
        const=FUSED,
        help="search the text too, and show passages (--method fused; the default with --json)",
    )
    listing.add_argument(
        "--method", choices=METHODS, metavar="NAME", help=f"rank the reading list by {', '.join(METHODS)}"
    )
    parser.add_argument("--top", type=positive, default=DEFAULT_TOP, metavar="K", help="notes to list")
    parser.add_argument("--in", dest="base", metavar="BASE", help="answer from this base only")
    parser.add_argument("--explain", action="store_true", help="show each keyword score term by term")
    add_json_flag(parser)
    add_question_flags(parser)
    add_model_flags(parser)


def run(arguments: argparse.Namespace) -> int:
    method = arguments.method or (FUSED if arguments.format == "json" else None)
    asking = {"top": arguments.top, "base": arguments.base, "classify": arguments.classify}
    with open_memory(arguments, models=models_from(arguments), **question_options(arguments)) as memory:
        if method is None:
            answer = memory.route(arguments.question, **asking)
        else:
            answer = memory.ask(arguments.question, method=method, **asking)
    show_notices(answer.notices)
    if arguments.format == "json":
        Terminal().json(answer_json(answer, arguments.explain))
    else:
        Terminal().show(answer_lines(answer, arguments.explain, arguments.base))
    return PASSED
