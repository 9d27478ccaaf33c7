"""Findings for a program: JSON and SARIF."""

from __future__ import annotations

import hashlib
import os
import re
from collections import Counter
from pathlib import PurePath
from typing import Any
from urllib.parse import quote

from kbcheck.files.paths import composed
from kbcheck.linting.registry import RULES, read_page
from kbcheck.linting.rule import ERROR, INFO, WARNING, Edit, Fix, LintFinding, Rule
from kbcheck.linting.targets import LintResult
from kbcheck.report.lint import count_by_rule
from kbcheck.version import __version__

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


MAX_SARIF_RESULTS = 25_000  # GitHub refuses a run with more

_LEVELS = {ERROR: "error", WARNING: "warning", INFO: "note"}


def lint_sarif(result: LintResult) -> dict[str, Any]:
    worst_first = sorted(result.findings, key=lambda finding: list(_LEVELS).index(finding.severity))
    places = {rule.code: at for at, rule in enumerate(RULES)}
    seen: Counter[tuple[str, ...]] = Counter()
    results = []
    for finding in worst_first[:MAX_SARIF_RESULTS]:
        identity = (composed(finding.repository_path), *finding.identity)
        seen[identity] += 1
        digest = hashlib.sha256("\0".join(identity).encode("utf-8", "replace")).hexdigest()[:32]
        results.append(_result(finding, places[finding.code], f"{digest}:{seen[identity]}"))
    driver = {"name": "kbcheck", "version": __version__, "rules": list(map(_rule, RULES))}
    return {
        "$schema": "https://json.schemastore.org/sarif-2.1.0.json",
        "version": "2.1.0",
        "runs": [{"tool": {"driver": driver}, "columnKind": "unicodeCodePoints", "results": results}],
    }


def _rule(rule: Rule) -> dict[str, Any]:
    page = read_page(rule)
    help_text = _without_links(page.text)
    return {
        "id": rule.code,
        "name": rule.name,
        "shortDescription": {"text": _without_links(page.summary)},
        "fullDescription": {"text": _without_links(page.why)},
        "help": {"text": help_text, "markdown": help_text},
        "defaultConfiguration": {
            "level": _LEVELS[rule.severity],
            "enabled": rule.is_default and rule.severity != INFO,
        },
    }


def _without_links(page: str) -> str:
    """Return a rule's page without its links into kbcheck's repository, which lead nowhere from another."""
    page = re.sub(r"(?m)^Source: .*\n?", "", page)
    # Code is matched first, so that the links in a page's examples stay.
    code_or_link = r"(?s)(?P<code>```.*?```|`[^`]*`)|\[(?P<label>[^\]]*)\]\((?!https://)[^)]*\)"
    return re.sub(code_or_link, lambda match: match["code"] or match["label"], page)


def _result(finding: LintFinding, rule_index: int, fingerprint: str) -> dict[str, Any]:
    region = {"startLine": finding.line, "startColumn": finding.column, "endColumn": finding.end_column}
    location = {"artifactLocation": _artifact(finding.repository_path), "region": region}
    result = {
        "ruleId": finding.code,
        "ruleIndex": rule_index,
        "level": _LEVELS[finding.severity],
        "message": _message(f"{finding.message}. Help: {finding.advice}"),
        "locations": [{"physicalLocation": location}],
        # GitHub's upload adds `primaryLocationLineHash` itself, and warns of each one that is not its own.
        "partialFingerprints": {"kbcheck/v1": fingerprint},
    }
    return (
        result if finding.fix is None or not finding.fix.edits else {**result, "fixes": [_fix(finding.fix)]}
    )


def _message(text: str) -> dict[str, str]:
    """In SARIF, `[text](target)` is a link even in plain text, unless its brackets are escaped."""
    return {"text": text.replace("[", "\\[").replace("]", "\\]") if "](" in text else text}


def _artifact(path: str) -> dict[str, str]:
    if os.path.isabs(path):
        return {"uri": PurePath(path).as_uri()}
    return {"uri": quote(path, errors="surrogateescape")}


def _fix(fix: Fix) -> dict[str, Any]:
    by_path: dict[str, list[Edit]] = {}
    for edit in fix.edits:
        by_path.setdefault(edit.repository_path, []).append(edit)
    changes = [
        {"artifactLocation": _artifact(path), "replacements": list(map(_replacement, edits))}
        for path, edits in by_path.items()
    ]
    return {"description": _message(fix.summary), "artifactChanges": changes, "properties": dict(fix.details)}


def _replacement(edit: Edit) -> dict[str, Any]:
    start = {"startLine": edit.line, "startColumn": edit.column}
    region = {**start, "endLine": edit.end_line, "endColumn": edit.end_column}
    return {"deletedRegion": region, "insertedContent": {"text": edit.replacement}}
