"""The gate as GitHub annotations, one on each blamed line. Only ten of a level show, so the worst lead."""

from __future__ import annotations

from collections.abc import Sequence

from kbcheck.gating.kinds import TAKEOVER
from kbcheck.gating.result import GateRegression, GateResult
from kbcheck.note.model import FILE_START
from kbcheck.report.gate.wording import (
    DRIFTS,
    MEANINGS,
    advice_for,
    backticked,
    by_cause,
    count_kinds,
    describe_cause,
    describe_outcome,
)
from kbcheck.report.github import annotation
from kbcheck.report.terminal import printable

_QUESTIONS = 5


def gate_annotations(result: GateResult) -> str:
    failing = result.regressions
    takeovers = [] if any(found.kind == TAKEOVER for found in failing) else result.takeovers
    drift = [found for fleet in result.fleets if not fleet.thresholds.strict for found in fleet.drift]
    levels = (("error", failing), ("warning", takeovers), ("notice", drift))
    return "".join(f"{_annotate(level, group)}\n" for level, found in levels for group in by_cause(found))


def _annotate(level: str, group: Sequence[GateRegression]) -> str:
    lines = [_describe(found) for found in group[:_QUESTIONS]]
    lines += [f"And {len(group) - _QUESTIONS:,} more."] * (len(group) > _QUESTIONS)
    title = f"kbcheck gate: {count_kinds(group)}"
    if not group[0].causes:
        return annotation(level, "\n".join(map(printable, lines)), title=title)
    cause = group[0].causes[0]
    what = describe_cause(cause)
    line, column, end_column = cause.span
    return annotation(
        level,
        "\n".join(map(printable, [f"{what[0].upper()}{what[1:]}.", *lines, advice_for(cause)])),
        title=title,
        file=cause.path,
        line=line,
        column=None if cause.span == FILE_START else column,
        end_column=end_column if end_column > column else None,
    )


def _describe(found: GateRegression) -> str:
    why = DRIFTS.get(found.drift or "") or found.detail or MEANINGS[found.kind]
    if found.before is None or found.after is None:
        return f"{found.kind}: {why}."
    before, after = (describe_outcome(side, found.kind) for side in (found.before, found.after))
    return f"{found.kind}: {backticked(found.after.row.question)}: {why}. Before: {before}. After: {after}."
