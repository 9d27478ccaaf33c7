"""`kbcheck lsp`."""

from __future__ import annotations

import argparse
import os

from kbcheck.cli.arguments import PASSED, add_fleet_flags
from kbcheck.errors import UsageError
from kbcheck.extras import install_hint
from kbcheck.linting.targets import DISK, Source


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--info", action="store_true", help="run the info rules too")
    parser.add_argument("--stdio", action="store_true", help="changes nothing; some clients always pass it")
    add_fleet_flags(parser)


def run(arguments: argparse.Namespace) -> int:
    try:
        from kbcheck.lsp.server import serve
    except ImportError as error:
        raise UsageError(
            f"the language server needs the extra `lsp` ({error}); run {install_hint('lsp')}"
        ) from None
    config = arguments.config and os.path.abspath(arguments.config)
    serve(Source(DISK, arguments.all, not arguments.no_cache, config), arguments.info)
    return PASSED
