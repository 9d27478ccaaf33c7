"""A report as SARIF 2.1.0, for code scanning."""

import hashlib
import os
import re
from collections import Counter
from pathlib import PurePath
from typing import Any
from urllib.parse import quote

from kbcheck.files.paths import composed
from kbcheck.linting.rule import ERROR, INFO, WARNING, Edit, Fix, Rule
from kbcheck.linting.rules import RULES, read_page
from kbcheck.report.model import Diagnostic, Place, Report
from kbcheck.version import __version__

MAX_SARIF_RESULTS = 25_000  # GitHub refuses a run with more

_LEVELS = {ERROR: "error", WARNING: "warning", INFO: "note"}


def sarif(report: Report) -> dict[str, Any]:
    """Return the log. A diagnostic that no rule made gets a rule named for its code."""
    worst_first = sorted(report.diagnostics, key=lambda diagnostic: list(_LEVELS).index(diagnostic.severity))
    rules = {rule.code: _rule(rule) for rule in RULES}
    seen: Counter[tuple[str, ...]] = Counter()
    results = []
    for diagnostic in worst_first[:MAX_SARIF_RESULTS]:
        code, place, text = diagnostic.code, diagnostic.place, {"text": diagnostic.message}
        assert place is not None
        descriptions = dict.fromkeys(("shortDescription", "fullDescription", "help"), text)
        rules.setdefault(code, {"id": code, "name": code, **descriptions})
        identity = (composed(place.repository_path), *diagnostic.identity)
        seen[identity] += 1
        digest = hashlib.sha256("\0".join(identity).encode("utf-8", "replace")).hexdigest()[:32]
        results.append(_result(diagnostic, place, list(rules).index(code), f"{digest}:{seen[identity]}"))
    driver = {"name": "kbcheck", "version": __version__, "rules": list(rules.values())}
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


def _result(diagnostic: Diagnostic, place: Place, rule_index: int, fingerprint: str) -> dict[str, Any]:
    region = dict(zip(("startLine", "startColumn", "endColumn"), place.span, strict=True))
    location = {"artifactLocation": _artifact(place.repository_path), "region": region}
    result = {
        "ruleId": diagnostic.code,
        "ruleIndex": rule_index,
        "level": _LEVELS[diagnostic.severity],
        "message": _message(f"{diagnostic.message}. Help: {diagnostic.advice}"),
        "locations": [{"physicalLocation": location}],
        # GitHub's upload adds `primaryLocationLineHash` itself, and warns of each one that is not its own.
        "partialFingerprints": {"kbcheck/v1": fingerprint},
    }
    if diagnostic.fix and diagnostic.fix.edits:
        result["fixes"] = [_fix(diagnostic.fix)]
    return result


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
