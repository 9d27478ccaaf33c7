"""The gate for a program. Two runs on the same inputs differ only under `timings`."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, NamedTuple

from kbcheck.ask.grading import Outcome
from kbcheck.fleet.gold import GoldRow
from kbcheck.fleet.records import digest
from kbcheck.gating.judge import gold_ids
from kbcheck.gating.result import (
    Cause,
    Compared,
    FleetResult,
    GateResult,
    Loss,
    NoteLoss,
    NoteOutcome,
    ProbeExample,
    ScoreSheet,
    Side,
)
from kbcheck.report.evaluation_data import rounded, routing_json, separation_json
from kbcheck.report.losses import describe_note_loss
from kbcheck.search.keywords import ScoreTerm
from kbcheck.version import __version__

Json = dict[str, Any]


def gate_json(result: GateResult) -> Json:
    fleets = result.fleets
    return {
        "passed": result.passed,
        "questions": result.questions,
        "compared_nothing": result.uncompared,
        "regressions": [regression_json(loss) for loss in result.regressions],
        "warnings": [regression_json(loss) for loss in result.warnings],
        "probes": result.probes,
        "notes": [_effect(effect, fleet.root) for fleet in fleets for effect in fleet.effects],
        "improvements": [
            {"kind": shift.kind, **_shift(shift.before, shift.after), "fleet": fleet.root}
            for fleet in fleets
            for shift in fleet.improvements
        ],
        "drift": [regression_json(loss) for loss in result.drift],
        "excused": [regression_json(loss) for loss in result.excused],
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
        "control": _side(result.control, [_hashes(fleet.control) for fleet in fleets]),
        "candidate": _side(result.candidate, [_hashes(fleet.candidate) for fleet in fleets]),
        "version": __version__,
        "timings": {"seconds": result.seconds},
    }


class Hashes(NamedTuple):
    corpus: str
    gold: str
    settings: str


def _hashes(side: Compared) -> Hashes:
    fleet = side.fleet
    notes = "\0".join([*fleet.content_ids, *fleet.content_ids.values()])
    reading, gate = fleet.settings.reading, fleet.settings.gate
    thresholds = gate._replace(
        allow=dict(sorted(gate.allow.items())), metrics=dict(sorted(gate.metrics.items()))
    )
    return Hashes(
        corpus=digest(notes, [alias[:2] for alias in fleet.aliases], sorted(fleet.agents)),
        gold=digest(gold_ids(side.gold)),
        settings=digest(
            reading.keys_from, sorted(reading.stopwords), tuple(thresholds), *reading.split_at_spaces
        ),
    )


def _side(side: Side, hashes: Sequence[Hashes]) -> Json:
    digests = {name: digest(*(getattr(fleet, name) for fleet in hashes)) for name in Hashes._fields}
    return {"source": side.source, "commit": side.commit, "hashes": digests}


def _fleet(fleet: FleetResult) -> Json:
    overlap = fleet.overlap
    return {
        "root": fleet.root,
        "search": fleet.search,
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


def regression_json(loss: Loss) -> Json:
    """Return every field for both kinds of loss, with those of the other kind empty."""
    fields: Json = {
        "kind": loss.kind,
        **dict.fromkeys(
            ("question", "expected", "path", "line", "before", "after", "note", "moved_to", "loss")
        ),
        "examples": [],
        "caused_by": loss.caused_by,
        "causes": [_cause(cause) for cause in loss.causes],
        "scores": [],
        "detail": loss.detail or None,
        "drift": None,
        "excuse": loss.excuse,
        "reason": loss.reason or None,
        "fleet": loss.fleet,
    }
    if isinstance(loss, NoteLoss):
        return fields | {
            "note": loss.subject,
            "moved_to": loss.home,
            "taken_by": loss.taker,
            "taken_from": list(loss.taken_from),
            "is_copy": loss.is_copy,
            "words": list(loss.words),
            "loss": rounded(loss.loss) if loss.loss else None,
            "examples": [_example(example) for example in loss.examples],
            "detail": loss.detail or describe_note_loss(loss),
        }
    if loss.before is not None and loss.after is not None:
        fields |= _shift(loss.before, loss.after)
    return fields | {"scores": [_sheet(sheet) for sheet in loss.sheets], "drift": loss.drift}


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
