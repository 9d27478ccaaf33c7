"""`kbcheck serve [ROOT]`."""

from __future__ import annotations

import argparse

from kbcheck.cli.arguments import PASSED
from kbcheck.cli.asking import add_question_flags, add_root, open_memory, question_options
from kbcheck.errors import UsageError


def configure(parser: argparse.ArgumentParser) -> None:
    add_root(parser)
    add_question_flags(parser)


def run(arguments: argparse.Namespace) -> int:
    try:
        from kbcheck.server.stdio import build_server
    except ImportError as error:
        raise UsageError(f"serve needs the extra `mcp`: pip install 'kbcheck[mcp]' ({error})") from None
    with open_memory(arguments, **question_options(arguments)) as memory:
        build_server(memory, arguments.classify).run("stdio")
    return PASSED
