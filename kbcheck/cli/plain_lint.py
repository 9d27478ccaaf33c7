"""`kbcheck PATH…` and `kbcheck check --hook FILE…` with no other flag. They need no parser."""

from __future__ import annotations

import sys

from kbcheck.linting.run import LintRequest, LintResult, lint_paths
from kbcheck.progress import untracked
from kbcheck.report.lint.concise import concise_lines
from kbcheck.report.terminal import Terminal, track


def lint_in_view(request: LintRequest) -> LintResult:
    """With a progress bar, if someone is watching."""
    return lint_paths(request, track if Terminal(sys.stderr).is_terminal else untracked)


def show_as_text(result: LintResult) -> None:
    if result.findings:
        from kbcheck.report.lint.text import show_findings

        show_findings(Terminal(), result)
    else:
        Terminal().show(concise_lines(result))
