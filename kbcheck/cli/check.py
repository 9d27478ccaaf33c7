"""`kbcheck [PATH…]`."""

from __future__ import annotations

import argparse

from kbcheck.cli.arguments import FAILED, PASSED, add_fleet_flags
from kbcheck.cli.fix_flags import add_fix_flags, run_fixes, wants_fixes
from kbcheck.linting.run import lint_paths
from kbcheck.linting.targets import DISK, HOOK, STAGED, Source
from kbcheck.report.findings_json import lint_json
from kbcheck.report.findings_text import show_findings
from kbcheck.report.progress import track
from kbcheck.report.terminal import Terminal, show_notices


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("paths", nargs="*", metavar="PATH", help="notes, bases or fleets (default: here)")
    parser.add_argument("--format", choices=("text", "json"), default="text")
    parser.add_argument("--staged", action="store_true", help="check what is staged, not the working tree")
    parser.add_argument("--hook", action="store_true", help="run as pre-commit's hook")
    add_fleet_flags(parser)
    add_fix_flags(parser)


def run(arguments: argparse.Namespace) -> int:
    if wants_fixes(arguments):
        return run_fixes(arguments)
    kind = HOOK if arguments.hook else STAGED if arguments.staged else DISK
    source = Source(kind, arguments.all, not arguments.no_cache, arguments.config)
    result = lint_paths(arguments.paths or ([] if kind == HOOK else ["."]), source, track)
    show_notices(result.notices)
    if arguments.format == "json":
        Terminal().json(lint_json(result))
    else:
        show_findings(Terminal(), result)
    return PASSED if result.passed else FAILED
