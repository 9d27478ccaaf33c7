"""`kbcheck --stdin-filename PATH`."""

from __future__ import annotations

import argparse
import os
import sys

from kbcheck.cli.arguments import FAILED, PASSED
from kbcheck.cli.fix_flags import wants_fixes
from kbcheck.cli.lint_flags import report_lint, request_from
from kbcheck.errors import UsageError
from kbcheck.limits import MAX_FILE_BYTES
from kbcheck.linting.request import LintRequest
from kbcheck.linting.run import lint_paths
from kbcheck.report.lint.concise import concise_lines
from kbcheck.report.terminal import Terminal, show_notices

_NOT_WITH_STDIN = ("staged", "hook", "write_baseline", "prune_baseline", "fix_suggest", "apply", "diff")


def run(arguments: argparse.Namespace) -> int:
    path = arguments.stdin_filename
    # Editors' presets often add `-` to mean stdin.
    if any(named != "-" for named in arguments.paths):
        raise UsageError("--stdin-filename names the one file to check, so give no other path")
    for name in _NOT_WITH_STDIN:
        if getattr(arguments, name):
            raise UsageError(f"--{name.replace('_', '-')} works on saved files, not with --stdin-filename")
    if not os.path.basename(path) or os.path.isdir(path):
        raise UsageError(f"--stdin-filename needs the name of a file, not `{path}`")
    if sys.stdin is None:
        raise UsageError("--stdin-filename reads the note from stdin, which is closed")
    data = sys.stdin.buffer.read(MAX_FILE_BYTES + 1)
    if len(data) > MAX_FILE_BYTES:
        raise UsageError(f"the text on stdin is over the limit of {MAX_FILE_BYTES >> 20} MiB")
    request = _holding(request_from(arguments)._replace(paths=(path,)), data)
    return _fix(request, data) if wants_fixes(arguments) else report_lint(arguments, lint_paths(request))


def _holding(request: LintRequest, data: bytes) -> LintRequest:
    return request._replace(source=request.source._replace(draft=data))


def _fix(request: LintRequest, data: bytes) -> int:
    """Print the text with its safe fixes made, as a formatter does. What is left goes to stderr."""
    from kbcheck.suggest.fix import safe_fixes

    result = lint_paths(request)
    for fixes in safe_fixes(request, result.findings, result.notices):
        data = fixes.files[0].new
        result = lint_paths(_holding(request, data))
    sys.stdout.buffer.write(data)
    show_notices(result.notices)
    if result.findings:
        Terminal(sys.stderr).show(concise_lines(result))
    return PASSED if result.passed else FAILED
