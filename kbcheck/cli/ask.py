"""The commands that ask the fleet: `route`, `show`, `misses`, `remember` and `index`."""

import argparse
import os
from collections.abc import Callable, Iterable
from contextlib import suppress
from functools import partial
from typing import Any, TypeVar

from kbcheck.ask.classifier import DEFAULT_SECONDS
from kbcheck.ask.lookup import count_index
from kbcheck.ask.memory import CliMemory
from kbcheck.ask.missed import review
from kbcheck.ask.results import Quote
from kbcheck.cli.options import add_fleet_flags, open_workspace, positive
from kbcheck.cli.search_options import add_model_flags, models_from
from kbcheck.errors import PASSED, UsageError
from kbcheck.fleet.locate import open_fleets
from kbcheck.report.answers import answer_lines, counts_lines, proposal_lines, quote_lines, review_lines
from kbcheck.report.formats import fit_to_show
from kbcheck.report.json import Json, answer_json, proposal_json, quote_json, review_json
from kbcheck.report.terminal import Line, Terminal, show_notices
from kbcheck.search.base import DEFAULT_TOP, FUSED
from kbcheck.search.methods import METHODS

_T = TypeVar("_T")


def add_root(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("root", metavar="ROOT", nargs="?", help="the fleet (default: the one here)")
    add_fleet_flags(parser)


def add_json_flag(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--format", choices=("text", "json"), default="text")
    parser.add_argument("--json", dest="format", action="store_const", const="json", help="--format json")


def add_question_flags(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--no-log", action="store_true", help="keep questions out of the miss log")
    parser.add_argument(
        "--classify", action="store_true", help="run the `classifier` of fleet.txt to choose the owner"
    )
    parser.add_argument(
        "--classifier-timeout",
        type=float,
        default=DEFAULT_SECONDS,
        metavar="SECONDS",
        help="after which keywords choose (default: %(default)g)",
    )


def question_options(arguments: argparse.Namespace) -> dict[str, Any]:
    return {"log_misses": not arguments.no_log, "classifier_timeout": arguments.classifier_timeout}


def open_memory(arguments: argparse.Namespace, **options: Any) -> CliMemory:
    return CliMemory(
        arguments.root,
        include_private=arguments.all,
        config=arguments.config,
        use_cache=not arguments.no_cache,
        **options,
    )


def _show(
    arguments: argparse.Namespace,
    memory: CliMemory,
    result: _T,
    as_json: Callable[[_T], Json],
    as_lines: Callable[[_T], Iterable[Line]],
) -> int:
    """Print the result in the format that was asked for, and return the exit code."""
    result = memory.look(lambda session: fit_to_show(result, [session.fleet]))
    if arguments.format == "json":
        Terminal().json(as_json(result))
    else:
        Terminal().show(as_lines(result))
    return PASSED


def configure_route(parser: argparse.ArgumentParser) -> None:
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


def route_command(arguments: argparse.Namespace) -> int:
    asking = {"top": arguments.top, "base": arguments.base, "classify": arguments.classify}
    models = models_from(arguments, may_download=arguments.method is not None)
    with open_memory(arguments, models=models, **question_options(arguments)) as memory:
        if arguments.method is None and arguments.format == "text":
            answer = memory.route(arguments.question, **asking)
        else:
            answer = memory.ask(arguments.question, method=arguments.method, **asking)
        show_notices(answer.notices)
        as_lines = partial(answer_lines, explain=arguments.explain, base=arguments.base)
        return _show(arguments, memory, answer, partial(answer_json, explain=arguments.explain), as_lines)


def configure_show(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "reference",
        metavar="HANDLE",
        help="a passage's handle, a unique prefix of one, or a note's id or path",
    )
    add_root(parser)
    add_json_flag(parser)


def show_command(arguments: argparse.Namespace) -> int:
    with open_memory(arguments) as memory:
        return _show(arguments, memory, _look_up(memory, arguments.reference), quote_json, quote_lines)


def _look_up(memory: CliMemory, reference: str) -> Quote:
    """Return what the fleet knows by this name, or else the note at this path from where the user stands."""
    try:
        return memory.show(reference)
    except UsageError:
        with suppress(UsageError):
            return memory.show(os.path.abspath(reference))
        raise


def configure_misses(parser: argparse.ArgumentParser) -> None:
    add_root(parser)
    parser.add_argument("--top", type=positive, metavar="K", help="list only the K most frequent")
    add_json_flag(parser)


def misses_command(arguments: argparse.Namespace) -> int:
    with open_memory(arguments) as memory:
        reviewed = memory.look(lambda session: review(session, arguments.top))
        return _show(arguments, memory, reviewed, review_json, review_lines)


def configure_remember(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("claim", metavar="CLAIM", help="one sentence, in quotes")
    add_root(parser)
    add_json_flag(parser)


def remember_command(arguments: argparse.Namespace) -> int:
    with open_memory(arguments) as memory:
        return _show(arguments, memory, memory.remember(arguments.claim), proposal_json, proposal_lines)


def configure_index(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("root", metavar="ROOT", nargs="?", default=".", help="the fleet (default: here)")
    parser.add_argument("--format", choices=("text", "json"), default="text")
    add_fleet_flags(parser)
    add_model_flags(parser)


def index_command(arguments: argparse.Namespace) -> int:
    with open_workspace(arguments.root, arguments) as workspace:
        fleets = [
            count_index(fleet, models_from(arguments)) for fleet in open_fleets(workspace, arguments.root)
        ]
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
