"""`kbcheck [PATH…]`."""

from __future__ import annotations

import argparse

from kbcheck.cli.fix_flags import add_fix_flags, run_fixes, wants_fixes
from kbcheck.cli.lint_flags import add_lint_flags, report_lint, request_from
from kbcheck.linting.run import lint_paths
from kbcheck.report.progress import track


def configure(parser: argparse.ArgumentParser) -> None:
    add_lint_flags(parser)
    add_fix_flags(parser)


def run(arguments: argparse.Namespace) -> int:
    if wants_fixes(arguments):
        return run_fixes(arguments)
    return report_lint(arguments, lint_paths(request_from(arguments), track))
