"""GitHub Actions annotations. A step shows only ten of each level, so the worst come first."""

from __future__ import annotations

from collections.abc import Sequence

from kbcheck.gating.result import Cause, GateResult, NoteLoss, QuestionLoss
from kbcheck.gating.secrecy import without_secret_words
from kbcheck.linting.rule import ERROR, INFO, WARNING, LintFinding
from kbcheck.linting.targets import LintResult
from kbcheck.note.model import FILE_START
from kbcheck.report.gate import (
    DRIFTS,
    MEANINGS,
    advice_for,
    backticked,
    by_cause,
    by_path,
    cause_groups,
    count_kinds,
    describe_cause,
    describe_example,
    describe_note_finding,
    describe_outcome,
)
from kbcheck.report.lint import summary_line
from kbcheck.report.terminal import printable

_IN_MESSAGE = str.maketrans({"%": "%25", "\r": "%0D", "\n": "%0A"})
_IN_PROPERTY = _IN_MESSAGE | str.maketrans({":": "%3A", ",": "%2C"})


def annotation(
    level: str,
    message: str,
    *,
    title: str | None = None,
    file: str | None = None,
    line: int | None = None,
    column: int | None = None,
    end_column: int | None = None,
) -> str:
    """One workflow command, with no line end. Write it with `Terminal.document`: `show` would disarm it.

    `level` is error, warning or notice, and `file` is a path from the repository's root.
    """
    properties = {"file": file, "line": line, "col": column, "endColumn": end_column, "title": title}
    written = ",".join(
        f"{name}={_escaped(str(value), _IN_PROPERTY)}" for name, value in properties.items() if value
    )
    return f"::{level}{' ' * bool(written)}{written}::{_escaped(message, _IN_MESSAGE)}"


def _escaped(text: str, table: dict[int, str]) -> str:
    return printable(text.translate(table))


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


_QUESTIONS = 5


def gate_annotations(result: GateResult) -> str:
    result = without_secret_words(result)
    drift = [found for fleet in result.fleets if not fleet.thresholds.strict for found in fleet.drift]
    lines = []
    for level, findings in (
        ("error", result.regressions),
        ("warning", result.warnings),
        ("notice", drift),
    ):
        lines += [
            _annotate(level, group) for group in by_cause(f for f in findings if isinstance(f, QuestionLoss))
        ]
        lines += [_annotate_note(level, found) for found in findings if isinstance(found, NoteLoss)]
    return "".join(f"{line}\n" for line in lines)


def _annotate_note(level: str, found: NoteLoss) -> str:
    name = by_path(found)
    groups = cause_groups(found, name=name)[:1]
    lines = [
        describe_note_finding(found, name) + "".join(f": {group.sentence}" for group in groups) + ".",
        *(f"{describe_example(example, found, backticked, name)}." for example in found.examples),
        *(group.advice for group in groups),
    ]
    return _placed(level, f"kbcheck gate: {found.kind}", lines, groups[0].first if groups else None)


def _annotate(level: str, group: Sequence[QuestionLoss]) -> str:
    lines = [_describe(found) for found in group[:_QUESTIONS]]
    lines += [f"And {len(group) - _QUESTIONS:,} more."] * (len(group) > _QUESTIONS)
    title = f"kbcheck gate: {count_kinds(group)}"
    if not group[0].causes:
        return _placed(level, title, lines, None)
    cause = group[0].causes[0]
    what = describe_cause(cause)
    return _placed(level, title, [f"{what[0].upper()}{what[1:]}.", *lines, advice_for(cause)], cause)


def _placed(level: str, title: str, lines: Sequence[str], cause: Cause | None) -> str:
    message = "\n".join(map(printable, lines))
    if cause is None:
        return annotation(level, message, title=title)
    line, column, end_column = cause.span
    return annotation(
        level,
        message,
        title=title,
        file=cause.path,
        line=line,
        column=None if cause.span == FILE_START else column,
        end_column=end_column if end_column > column else None,
    )


def _describe(found: QuestionLoss) -> str:
    why = (found.drift and DRIFTS[found.drift]) or found.detail or MEANINGS[found.kind]
    if found.before is None or found.after is None:
        return f"{found.kind}: {why}."
    before, after = (describe_outcome(side, found.kind) for side in (found.before, found.after))
    return f"{found.kind}: {backticked(found.after.row.question)}: {why}. Before: {before}. After: {after}."
