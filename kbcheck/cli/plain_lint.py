"""`kbcheck PATH…` and `kbcheck check --hook FILE…` with no other flag. They need no parser."""

from __future__ import annotations

import sys
from collections.abc import Sequence

from kbcheck.cli.arguments import FAILED, PASSED
from kbcheck.linting.run import LintRequest, LintResult, lint_paths
from kbcheck.linting.targets import DISK, HOOK, Source
from kbcheck.progress import untracked
from kbcheck.report.lint.concise import concise_lines
from kbcheck.report.terminal import Terminal, show_notices, track


def run(paths: Sequence[str], is_hook: bool) -> int:
    result = lint_in_view(LintRequest(tuple(paths), Source(HOOK if is_hook else DISK)))
    show_notices(result.notices)
    show_as_text(result)
    return PASSED if result.passed else FAILED


def lint_in_view(request: LintRequest) -> LintResult:
    """With a progress bar, if someone is watching."""
    return lint_paths(request, track if Terminal(sys.stderr).is_terminal else untracked)


def show_as_text(result: LintResult) -> None:
    if result.findings:
        from kbcheck.report.lint.text import show_findings

        show_findings(Terminal(), result)
    else:
        Terminal().show(concise_lines(result))
