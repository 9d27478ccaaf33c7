"""The flags that choose a search, its models or an outside engine. No file can name a program."""

import argparse

from kbcheck.cli.options import positive
from kbcheck.errors import UsageError
from kbcheck.report.terminal import show_notices, track
from kbcheck.search.external import SECONDS_PER_BATCH, SECONDS_PER_QUESTION, Engine
from kbcheck.search.methods import METHODS, SearchChoice
from kbcheck.search.models import (
    DEFAULT_EMBED_SECONDS,
    DEFAULT_EMBEDDER,
    DEFAULT_RERANKER,
    DOWNLOADED_MODELS,
    Models,
)


def add_search_flags(parser: argparse.ArgumentParser) -> None:
    """Add the flags that choose the one search that a command judges."""
    parser.add_argument(
        "--method",
        choices=METHODS,
        metavar="NAME",
        help=f"judge this search, whatever the config's `search` says: {', '.join(METHODS)}",
    )
    add_engine_flags(parser)
    add_model_flags(parser)


def search_from(arguments: argparse.Namespace, is_for_one_state: bool = False) -> SearchChoice:
    if arguments.method is not None and arguments.engine is not None:
        raise UsageError("give --method or --engine, not both")
    return SearchChoice(arguments.method, models_from(arguments), engine_from(arguments, is_for_one_state))


def add_engine_flags(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group("an outside search engine")
    group.add_argument(
        "--engine",
        metavar="COMMAND",
        help="a command that searches the notes in {root}. With {questions}, a file of questions, it runs "
        "once and prints a line of JSON for each. With {question}, it runs for each question",
    )
    group.add_argument(
        "--engine-timeout",
        type=positive,
        metavar="N",
        help=f"seconds to wait for each run (default: {SECONDS_PER_QUESTION}, "
        f"or {SECONDS_PER_BATCH} with {{questions}})",
    )


def engine_from(arguments: argparse.Namespace, is_for_one_state: bool) -> Engine | None:
    if arguments.engine is None:
        return None
    return Engine(arguments.engine, arguments.engine_timeout, is_for_one_state)


def add_model_flags(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group("models (each a folder, or a name on the Hugging Face hub)")
    group.add_argument("--model", help=f"the embedding model (default: {DEFAULT_EMBEDDER})")
    group.add_argument("--reranker", metavar="MODEL", help=f"the cross-encoder (default: {DEFAULT_RERANKER})")
    group.add_argument("--download", action="store_true", help="fetch the models that are not here yet")
    group.add_argument(
        "--embed-seconds",
        type=lambda text: 0 if text == "0" else positive(text),
        default=DEFAULT_EMBED_SECONDS,
        metavar="N",
        help="time to spend on passages that have no vector yet (default: %(default)s)",
    )


def models_from(arguments: argparse.Namespace, may_download: bool = False) -> Models:
    """Return the models to use. To name one is to ask for its download."""
    withheld = DOWNLOADED_MODELS.withheld - {arguments.model, arguments.reranker}
    return Models(
        arguments.model or DEFAULT_EMBEDDER,
        arguments.reranker or DEFAULT_RERANKER,
        arguments.embed_seconds,
        withheld=frozenset() if may_download or arguments.download else withheld,
        announce=lambda message: show_notices([message]),
        track=track,
    )
