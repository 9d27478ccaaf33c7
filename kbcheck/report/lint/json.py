"""Findings for a program."""

from __future__ import annotations

from typing import Any

from kbcheck.linting.finding import Fix, LintFinding
from kbcheck.linting.request import LintResult
from kbcheck.report.lint.concise import count_by_rule

_FINDING_FIELDS = (
    "code",
    "name",
    "severity",
    "path",
    "line",
    "column",
    "end_column",
    "message",
    "advice",
    "key",
)
_COUNT_FIELDS = ("code", "name", "severity", "count")
_EDIT_FIELDS = ("path", "line", "column", "end_line", "end_column", "replacement")


def lint_json(result: LintResult, with_statistics: bool = False) -> dict[str, Any]:
    findings = [finding_json(finding) for finding in result.findings]
    data = {
        "findings": findings,
        "passed": result.passed,
        "notes_checked": result.notes_checked,
        "baselined": result.baselined,
        "notices": result.notices,
    }
    if with_statistics:
        data["statistics"] = [dict(zip(_COUNT_FIELDS, row, strict=True)) for row in count_by_rule(result)]
    return data


def finding_json(finding: LintFinding) -> dict[str, Any]:
    data = {name: getattr(finding, name) for name in _FINDING_FIELDS}
    return data if finding.fix is None else {**data, "fix": fix_json(finding.fix)}


def fix_json(fix: Fix) -> dict[str, Any]:
    edits = [{name: getattr(edit, name) for name in _EDIT_FIELDS} for edit in fix.edits]
    return {"summary": fix.summary, "edits": edits, **fix.details}
