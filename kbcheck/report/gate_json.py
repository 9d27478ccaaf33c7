"""The gate for a program. Two runs on the same inputs differ only under `timings`."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from kbcheck.ask.grading import Outcome
from kbcheck.fleet.gold import GoldRow
from kbcheck.gating.records import digest
from kbcheck.gating.result import (
    Cause,
    FleetResult,
    GateRegression,
    GateResult,
    Hashes,
    NoteOutcome,
    ProbeExample,
    ScoreSheet,
    Side,
)
from kbcheck.gating.secrecy import without_secret_words
from kbcheck.report.evaluation_data import rounded, routing_json, separation_json
from kbcheck.report.gate import describe_note_finding
from kbcheck.search.keywords import ScoreTerm
from kbcheck.version import __version__

Json = dict[str, Any]


def gate_json(result: GateResult) -> Json:
    result = without_secret_words(result)
    fleets = result.fleets
    return {
        "passed": result.passed,
        "questions": result.questions,
        "compared_nothing": result.uncompared,
        "regressions": [regression_json(found) for found in result.regressions],
        "warnings": [regression_json(found) for found in result.warnings],
        "probes": result.probes,
        "notes": [_effect(effect, fleet.root) for fleet in fleets for effect in fleet.effects],
        "improvements": [
            {"kind": shift.kind, **_shift(shift.before, shift.after), "fleet": fleet.root}
            for fleet in fleets
            for shift in fleet.improvements
        ],
        "drift": [regression_json(found) for found in result.drift],
        "excused": [regression_json(found) for found in result.excused],
        "takeovers": [regression_json(found) for found in result.takeovers],
        "uncovered": result.uncovered,
        "new_rows": [_graded(outcome) for fleet in fleets for outcome in fleet.new_rows],
        "retargeted_rows": [
            {**_graded(now), "was": list(was.answers)}
            for fleet in fleets
            for was, now in fleet.retargeted_rows
        ],
        "removed_rows": [_row(row) for fleet in fleets for row in fleet.removed_rows],
        "fleets": [_fleet(fleet) for fleet in fleets],
        "notices": list(result.notices),
        "records": list(result.records),
        "control": _side(result.control, [fleet.hashes[0] for fleet in fleets]),
        "candidate": _side(result.candidate, [fleet.hashes[1] for fleet in fleets]),
        "version": __version__,
        "timings": {"seconds": result.seconds},
    }


def _side(side: Side, hashes: Sequence[Hashes]) -> Json:
    digests = {name: digest(*(getattr(fleet, name) for fleet in hashes)) for name in Hashes._fields}
    return {"source": side.source, "commit": side.commit, "hashes": digests}


def _fleet(fleet: FleetResult) -> Json:
    overlap = fleet.overlap
    return {
        "root": fleet.root,
        "passed": fleet.passed,
        "questions": fleet.questions,
        "compared_nothing": fleet.uncompared,
        "strict": fleet.thresholds.strict,
        "floor": {"before": rounded(fleet.floor_before), "after": rounded(fleet.floor_after)},
        "overlap": overlap
        and {"before": separation_json(overlap.before), "after": separation_json(overlap.after)},
        "metrics": [
            {
                "name": metric.name,
                "before": rounded(metric.before),
                "after": rounded(metric.after),
                "tolerance": metric.tolerance,
                "worse": metric.is_worse,
            }
            for metric in fleet.metrics
        ],
        "renames": dict(sorted(fleet.renames.items())),
    }


def regression_json(found: GateRegression) -> Json:
    shift: Json = dict.fromkeys(("question", "expected", "path", "line", "before", "after"))
    if found.before is not None and found.after is not None:
        shift = _shift(found.before, found.after)
    return {
        "kind": found.kind,
        **shift,
        "note": found.subject if found.note else None,
        "moved_to": found.home,
        "loss": rounded(found.loss) if found.loss else None,
        "examples": [_example(example) for example in found.examples],
        "caused_by": found.caused_by,
        "causes": [_cause(cause) for cause in found.causes],
        "scores": [_sheet(sheet) for sheet in found.sheets],
        "detail": found.detail or (describe_note_finding(found) if found.note else None),
        "drift": found.drift,
        "excuse": found.excuse,
        "reason": found.reason or None,
        "fleet": found.fleet,
    }


def _example(example: ProbeExample) -> Json:
    return {
        "question": example.question,
        "top": example.top,
        "score_before": rounded(example.score_before),
        "score_after": rounded(example.score_after),
    }


def _effect(effect: NoteOutcome, root: str) -> Json:
    return {**effect._asdict(), "why": effect.why or None, "fleet": root}


def _shift(before: Outcome, after: Outcome) -> Json:
    return {**_row(after.row), "before": routing_json(before.routing), "after": routing_json(after.routing)}


def _graded(outcome: Outcome) -> Json:
    return {**_row(outcome.row), "after": routing_json(outcome.routing)}


def _row(row: GoldRow) -> Json:
    return {"question": row.question, "expected": list(row.answers), "path": row.path, "line": row.line}


def _cause(cause: Cause) -> Json:
    return {
        "path": cause.path,
        **cause.span._asdict(),
        "part": cause.part,
        "change": cause.change,
        "text": cause.text,
    }


def _sheet(sheet: ScoreSheet) -> Json:
    return {
        "note": sheet.note_id,
        "role": "answer" if sheet.is_answer else "rival",
        "before": [_term(term) for term in sheet.before],
        "after": [_term(term) for term in sheet.after],
    }


def _term(term: ScoreTerm) -> Json:
    return {
        **term._asdict(),
        "fields": list(term.fields),
        "idf": rounded(term.idf),
        "points": rounded(term.points),
    }
