"""Suggestions and fixes for a program: JSON, SARIF and patches."""

from __future__ import annotations

import base64
import hashlib
import os
import re
import string
import zlib
from collections.abc import Iterator, Sequence
from difflib import diff_bytes, unified_diff
from typing import Any

from kbcheck.files.git import Repository, find_repository_root
from kbcheck.fix.edit import FileChange
from kbcheck.fix.result import EditImpact, Plan, Suggestion
from kbcheck.linting.rule import INFO, Fix
from kbcheck.linting.targets import LintResult
from kbcheck.note.model import Span
from kbcheck.report.fix import REASONS, overlap_change, summary_of
from kbcheck.report.lint import fix_json, lint_json, lint_report
from kbcheck.report.model import Diagnostic, Place, Report
from kbcheck.report.terminal import Terminal, show_notices

_MOST_QUOTED_PROBES = 5


def suggestions_json(
    result: LintResult, plans: Sequence[Plan], written: Sequence[FileChange] | None, with_statistics: bool
) -> dict[str, Any]:
    data = lint_json(_with_fixes(result, plans) if written is None else result, with_statistics)
    data["suggestions"] = [
        {
            "topic": offer.topic,
            "path": offer.edits[0].path,
            "note": offer.note_id,
            **fix_json(_fix(offer, plan)),
        }
        for plan in plans
        for offer in plan.suggestions
    ]
    data["fleets"] = [
        {
            "root": plan.root,
            "languages": list(plan.languages),
            "gold_rows": plan.gold_rows,
            "sentences": plan.sentences,
            "effect": _effect(plan.effect, plan),
            "kept_back": plan.kept_back and plan.kept_back._asdict(),
        }
        for plan in plans
    ]
    data["unhelped"] = [
        {"topic": entry.topic, "path": entry.path or None, "subject": entry.subject, "reason": entry.reason}
        for plan in plans
        for entry in plan.unhelped
    ]
    return {**data, "written": [change.path for change in written or ()]}


def suggestions_report(result: LintResult, plans: Sequence[Plan]) -> Report:
    """Return the findings with their fixes, and a diagnostic for each suggestion that mends no finding."""
    report = lint_report(_with_fixes(result, plans))
    loose = [_diagnostic(offer, plan) for plan in plans for offer in plan.suggestions if not offer.findings]
    return report._replace(diagnostics=[*report.diagnostics, *loose])


def _diagnostic(suggestion: Suggestion, plan: Plan) -> Diagnostic:
    edit, summary = suggestion.edits[0], summary_of(suggestion)
    return Diagnostic(
        suggestion.topic,
        INFO,
        Place(edit.path, edit.repository_path, Span(edit.line, edit.column, edit.column)),
        REASONS.get(suggestion.topic, suggestion.steps[0].origin).rstrip("."),
        summary,
        identity=(suggestion.topic, summary),
        fix=_fix(suggestion, plan),
    )


def _with_fixes(result: LintResult, plans: Sequence[Plan]) -> LintResult:
    fixes = {
        finding: _fix(offer, plan)
        for plan in plans
        for offer in plan.suggestions
        for finding in offer.findings
    }
    return result._replace(findings=[finding._replace(fix=fixes.get(finding)) for finding in result.findings])


def _fix(suggestion: Suggestion, plan: Plan) -> Fix:
    details = {
        "steps": [step._asdict() for step in suggestion.steps],
        "questions": list(suggestion.questions),
        "effect": _effect(suggestion.effect, plan),
        "needs_others": suggestion.needs_others,
    }
    return Fix(summary_of(suggestion), suggestion.edits, details)


def _effect(effect: EditImpact, plan: Plan) -> dict[str, Any]:
    gained, lost = ([outcome.row.question for outcome in side] for side in (effect.gained, effect.lost))
    counts = len(gained), len(lost)
    if not plan.gold_rows:
        counts = len(effect.probes_gained), len(effect.probes_lost)
        gained, lost = (
            list(side[:_MOST_QUOTED_PROBES]) for side in (effect.probes_gained, effect.probes_lost)
        )
    return {
        "measured_on": "gold" if plan.gold_rows else "sentences",
        "gained": counts[0],
        "lost": counts[1],
        "gained_questions": gained,
        "lost_questions": lost,
        "probes": {
            "asked": effect.probes,
            "gained": len(effect.probes_gained),
            "lost": len(effect.probes_lost),
        },
        "regressions": [{"kind": loss.kind, "question": loss.subject} for loss in effect.regressions],
        "overlap_change": round(overlap_change(effect), 6),
        "fails_gate": effect.fails_gate,
    }


_NO_FILE = b"/dev/null"
# NULs, as in UTF-16; and what a CI log or a terminal would act on.
_NOT_FOR_A_LOG = rb"(?m)[\0\x1b]|(?:^|\r)[ \t]*::|##(?:vso)?\["
_LINE_LENGTHS = string.ascii_uppercase + string.ascii_lowercase
_STYLES = {"+": "green", "-": "red", "@": "cyan"}


def show_patch(terminal: Terminal, changes: Sequence[FileChange]) -> None:
    """A change whose text was hidden is left out, with a notice."""
    hidden = [change.path for change in changes if change.old == change.new]
    show_notices(f"{path} is private or encrypted, so its patch is not shown here" for path in hidden)
    patch = b"".join(patch_of(change) for change in changes if change.path not in hidden)
    if terminal.is_terminal:
        lines = [line.removesuffix("\r") for line in patch.decode("utf-8", "replace").split("\n")[:-1]]
        terminal.show([(line, _STYLES.get(line[:1], ""))] for line in lines)
    else:
        terminal.stream.flush()
        terminal.stream.buffer.write(patch)
        terminal.stream.buffer.flush()


def patch_of(change: FileChange) -> bytes:
    old_name, new_name = (_quoted(f"{side}/{change.patch_path}") for side in "ab")
    header = b"diff --git %b %b\n" % (old_name, new_name) + (
        b"new file mode 100644\n" if change.old is None else b""
    )
    hunks = list(diff_bytes(unified_diff, _lines(change.old or b""), _lines(change.new)))[2:]
    if any(re.search(_NOT_FOR_A_LOG, line[1:]) for line in hunks):
        return header + b"".join(_binary(change))
    names = b"--- %b\n+++ %b\n" % (_NO_FILE if change.old is None else _ended(old_name), _ended(new_name))
    ended = (line if line.endswith(b"\n") else line + b"\n\\ No newline at end of file\n" for line in hunks)
    return header + names + b"".join(ended)


def _lines(data: bytes) -> list[bytes]:
    """Return the lines as git splits them, at LF alone."""
    return re.findall(rb"[^\n]*\n|[^\n]+", data)


def _quoted(path: str) -> bytes:
    name = os.fsencode(path)
    escaped = re.sub(rb'[^ -~]|["\\]|(?<=#)#', lambda match: b"\\%03o" % match[0][0], name)
    return name if escaped == name else b'"%b"' % escaped


def _ended(name: bytes) -> bytes:
    return name + b"\t" if b" " in name else name


def _binary(change: FileChange) -> Iterator[bytes]:
    root = find_repository_root(os.path.dirname(change.absolute))
    algorithm = Repository(root).run("rev-parse", "--show-object-format").decode().strip() if root else "sha1"

    def object_id(data: bytes) -> bytes:
        return (
            hashlib.new(algorithm, b"blob %d\0%b" % (len(data), data), usedforsecurity=False)
            .hexdigest()
            .encode()
        )

    new_id = object_id(change.new)
    old_id = b"0" * len(new_id) if change.old is None else object_id(change.old)
    yield b"index %b..%b\nGIT binary patch\n" % (old_id, new_id)
    for data in (change.new, change.old or b""):  # the second lets `git apply -R` undo it
        yield b"literal %d\n" % len(data)
        packed = zlib.compress(data)
        for start in range(0, len(packed), len(_LINE_LENGTHS)):
            piece = packed[start : start + len(_LINE_LENGTHS)]
            yield _LINE_LENGTHS[len(piece) - 1].encode() + base64.b85encode(piece, pad=True) + b"\n"
        yield b"\n"
