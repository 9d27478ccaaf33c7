"""`kbcheck --fix` and `--diff`."""

from __future__ import annotations

import argparse
import sys

from kbcheck.cli.fix_output import print_patch, unless_refused, with_notices
from kbcheck.cli.lint_flags import report_lint
from kbcheck.linting.request import LintRequest
from kbcheck.linting.run import lint_paths
from kbcheck.report.fixes.safe import fixed_lines
from kbcheck.report.terminal import Terminal, track
from kbcheck.suggest.edit.disk import write_changes
from kbcheck.suggest.fix import safe_fixes


def run(arguments: argparse.Namespace, request: LintRequest) -> int:
    result = lint_paths(request, track)
    notices: list[str] = []
    fixes = safe_fixes(request, result.findings, notices)
    changes = [change for fleet in fixes for change in fleet.files]
    written, refusals = ([], []) if arguments.diff else write_changes(changes)
    is_for_people = arguments.format in ("text", "concise") and not arguments.diff
    Terminal(sys.stdout if is_for_people else sys.stderr).show(fixed_lines(written, fixes, request.source))
    result = with_notices(lint_paths(request, track) if written else result, notices)
    if arguments.diff:
        return print_patch(changes, result)
    return unless_refused(report_lint(arguments, result), refusals)
