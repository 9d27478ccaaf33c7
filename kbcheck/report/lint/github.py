"""Findings as GitHub annotations. A step shows only ten of each level, so the worst come first."""

from __future__ import annotations

from kbcheck.linting.finding import ERROR, INFO, WARNING, LintFinding
from kbcheck.linting.request import LintResult
from kbcheck.report.github import annotation
from kbcheck.report.lint.concise import summary_line

_LEVELS = {ERROR: "error", WARNING: "warning", INFO: "notice"}


def lint_annotations(result: LintResult) -> str:
    worst_first = sorted(result.findings, key=lambda finding: list(_LEVELS).index(finding.severity))
    return "".join(f"{line}\n" for line in (*map(_annotation, worst_first), summary_line(result)))


def _annotation(finding: LintFinding) -> str:
    # The log shows the message alone, so it names the place too.
    place = f"{finding.repository_path}:{finding.line}:{finding.column}"
    return annotation(
        _LEVELS[finding.severity],
        f"{place}: {finding.code} {finding.message}\nhelp: {finding.advice}",
        title=f"{finding.code} {finding.name}",
        file=finding.repository_path,
        line=finding.line,
        column=finding.column,
        end_column=finding.end_column,
    )
