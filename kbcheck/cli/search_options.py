"""The flags that choose models and an outside engine. Only the command line can name a program."""

from __future__ import annotations

import argparse

from kbcheck.cli.options import positive
from kbcheck.report.terminal import show_notices, track
from kbcheck.search.external import DEFAULT_TIMEOUT_SECONDS, Engine
from kbcheck.search.models import DEFAULT_EMBED_SECONDS, DEFAULT_EMBEDDER, DEFAULT_RERANKER, Models


def add_engine_flags(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group("an outside retriever")
    group.add_argument(
        "--engine",
        metavar="COMMAND",
        help="a command that prints `route --json`, such as 'kb route --json'. The question and the fleet's "
        "directory are added at its end, or put in place of {question} and {root}",
    )
    group.add_argument(
        "--engine-timeout",
        type=positive,
        default=DEFAULT_TIMEOUT_SECONDS,
        metavar="N",
        help="seconds to wait for each answer (default: %(default)s)",
    )


def engine_from(arguments: argparse.Namespace) -> Engine | None:
    return None if arguments.engine is None else Engine(arguments.engine, arguments.engine_timeout)


def add_model_flags(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group("models (each a folder, or a name on the Hugging Face hub)")
    group.add_argument("--model", help=f"the embedding model (default: {DEFAULT_EMBEDDER})")
    group.add_argument("--reranker", metavar="MODEL", help=f"the cross-encoder (default: {DEFAULT_RERANKER})")
    group.add_argument(
        "--embed-seconds",
        type=lambda text: 0 if text == "0" else positive(text),
        default=DEFAULT_EMBED_SECONDS,
        metavar="N",
        help="time to spend on passages that have no vector yet (default: %(default)s)",
    )


def models_from(arguments: argparse.Namespace) -> Models:
    return Models(
        arguments.model or DEFAULT_EMBEDDER,
        arguments.reranker or DEFAULT_RERANKER,
        arguments.embed_seconds,
        announce=lambda message: show_notices([message]),
        track=track,
    )
