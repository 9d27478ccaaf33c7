"""`kbcheck check --hook FILE…` with no other flag, as pre-commit runs it. It needs no parser."""

from __future__ import annotations

from collections.abc import Sequence

from kbcheck.cli.arguments import FAILED, PASSED
from kbcheck.linting.run import LintRequest, LintResult, lint_paths
from kbcheck.linting.targets import HOOK, Source
from kbcheck.report.lint.concise import concise_lines
from kbcheck.report.terminal import Terminal, show_notices, track


def run(paths: Sequence[str]) -> int:
    result = lint_paths(LintRequest(tuple(paths), Source(HOOK)), track)
    show_notices(result.notices)
    show_as_text(result)
    return PASSED if result.passed else FAILED


def show_as_text(result: LintResult) -> None:
    if result.findings:
        from kbcheck.report.lint.text import show_findings

        show_findings(Terminal(), result)
    else:
        Terminal().show(concise_lines(result))
