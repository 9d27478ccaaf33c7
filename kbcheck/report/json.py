"""The JSON of every command but the plain lint. Its fields are promised to programs.

Each public function passes its fields through `_data`, so the others may leave tuples and floats as they are.
"""

from collections.abc import Mapping, Sequence
from dataclasses import asdict
from typing import Any

from kbcheck.ask.compare import MethodComparison, MethodScore, Table
from kbcheck.ask.evaluate import EvaluatedQuestion, Evaluation, TieCount
from kbcheck.ask.grading import Outcome
from kbcheck.ask.missed import Review
from kbcheck.ask.results import Answer, Contender, Passage, Proposal, Quote, Result
from kbcheck.ask.summary import Separation, Sweep
from kbcheck.fix.edit import FileChange
from kbcheck.fix.result import (
    FAILING,
    GATE,
    LONG_PHRASE,
    MISSED,
    MORE_KEYS,
    PROPOSED,
    STRAY,
    EditImpact,
    Plan,
    Suggestion,
)
from kbcheck.fleet.gold import GoldRow
from kbcheck.fleet.layout import base_of, path_in_base
from kbcheck.fleet.records import digest
from kbcheck.gating.health import Health
from kbcheck.gating.judge import gold_ids
from kbcheck.gating.result import Compared, FleetResult, GateResult, Loss, NoteLoss, Side
from kbcheck.gating.trend import Point
from kbcheck.linting.rule import INFO, Fix
from kbcheck.linting.targets import LintResult
from kbcheck.note.model import Span
from kbcheck.report.fix import overlap_change, summary_of
from kbcheck.report.lint import fix_json, lint_json, lint_report
from kbcheck.report.losses import describe_note_loss
from kbcheck.report.model import Diagnostic, Place, Report
from kbcheck.search.keyword_index import Routing
from kbcheck.version import __version__

Json = dict[str, Any]

_DECIMALS = 6  # as many as `kb` prints
_MOST_QUOTED_PROBES = 5
# The suggestions that belong to no rule.
_REASONS = {
    GATE: "The smallest edit that makes the failing gate pass",
    FAILING: "A key or alias for gold questions that fail",
    MISSED: "A key or alias for a question in the miss log",
    STRAY: "A key that mostly draws wrong or off-topic questions",
    MORE_KEYS: "More keys from the note's own words, which measurably help",
    PROPOSED: "Keys from the proposer, which harm nothing that is measured",
    LONG_PHRASE: "Telling words in the place of phrases that nobody would type whole",
}


def _data(fields: Mapping[str, Any]) -> Json:
    return {name: _plain(value) for name, value in fields.items()}


def _plain(value: Any) -> Any:
    """Return the value with its floats rounded, its named tuples as objects and its other tuples as lists."""
    if isinstance(value, float):
        return round(value, _DECIMALS)
    if isinstance(value, Mapping):
        return _data(value)
    if hasattr(value, "_asdict"):
        return _data(value._asdict())
    return [*map(_plain, value)] if isinstance(value, list | tuple) else value


def _picked(source: object, *names: str) -> Json:
    """Return the attributes that keep their names in the JSON."""
    return {name: getattr(source, name) for name in names}


def gate_json(result: GateResult) -> Json:
    """Two runs on the same inputs differ only under `timings`."""
    fleets = result.fleets
    fields = {
        **_picked(result, "passed", "questions"),
        "compared_nothing": result.uncompared,
        "regressions": [*map(regression_json, result.regressions)],
        "warnings": [*map(regression_json, result.warnings)],
        "probes": result.probes,
        "notes": [
            {**effect._asdict(), "why": effect.why or None, "fleet": fleet.root}
            for fleet in fleets
            for effect in fleet.effects
        ],
        "improvements": [
            {
                "kind": gain.kind,
                **_graded(gain.after),
                "before": _routing(gain.before.routing),
                "fleet": fleet.root,
            }
            for fleet in fleets
            for gain in fleet.improvements
        ],
        "drift": [*map(regression_json, result.drift)],
        "excused": [*map(regression_json, result.excused)],
        "uncovered": result.uncovered,
        "new_rows": [_graded(outcome) for fleet in fleets for outcome in fleet.new_rows],
        "retargeted_rows": [
            {**_graded(now), "was": was.answers} for fleet in fleets for was, now in fleet.retargeted_rows
        ],
        "removed_rows": [_row(row) for fleet in fleets for row in fleet.removed_rows],
        "fleets": [*map(_gated_fleet, fleets)],
        **_picked(result, "notices", "records"),
        "control": _side(result.control, [fleet.control for fleet in fleets]),
        "candidate": _side(result.candidate, [fleet.candidate for fleet in fleets]),
        "version": __version__,
        "timings": {"seconds": result.seconds},
    }
    return _data(fields)


def regression_json(loss: Loss) -> Json:
    """Return the fields of both kinds of loss, with those of the other kind empty."""
    fields: Json = {
        **_picked(loss, "kind", "caused_by", "excuse", "fleet"),
        **dict.fromkeys(("question", "expected", "path", "line", "before", "after", "drift")),
        **dict.fromkeys(("note", "moved_to", "loss")),
        "examples": [],
        "scores": [],
        "causes": [
            {**_picked(cause, "path", "part", "change", "text"), **cause.span._asdict()}
            for cause in loss.causes
        ],
        "detail": loss.detail or None,
        "reason": loss.reason or None,
    }
    if isinstance(loss, NoteLoss):
        fields |= {
            "note": loss.subject,
            "moved_to": loss.home,
            "taken_by": loss.taker,
            **_picked(loss, "taken_from", "is_copy", "words"),
            "loss": loss.loss or None,
            "examples": [
                _picked(example, "question", "top", "score_before", "score_after")
                for example in loss.examples
            ],
            "detail": loss.detail or describe_note_loss(loss),
        }
        return _data(fields)
    if loss.before is not None and loss.after is not None:
        fields |= {**_graded(loss.after), "before": _routing(loss.before.routing)}
    scores = [
        {
            "note": sheet.note_id,
            "role": "answer" if sheet.is_answer else "rival",
            **_picked(sheet, "before", "after"),
        }
        for sheet in loss.sheets
    ]
    return _data(fields | {"scores": scores, "drift": loss.drift})


def _gated_fleet(fleet: FleetResult) -> Json:
    overlap = fleet.overlap
    return {
        **_picked(fleet, "root", "search", "passed", "questions"),
        "compared_nothing": fleet.uncompared,
        "strict": fleet.thresholds.strict,
        "floor": {"before": fleet.floor_before, "after": fleet.floor_after},
        "overlap": overlap and {"before": _separation(overlap.before), "after": _separation(overlap.after)},
        "metrics": [
            {**_picked(metric, "name", "before", "after", "tolerance"), "worse": metric.is_worse}
            for metric in fleet.metrics
        ],
        "renames": dict(sorted(fleet.renames.items())),
    }


def _side(side: Side, fleets: Sequence[Compared]) -> Json:
    each = [*map(_hashes, fleets)]
    hashes = {name: digest(*(fleet[name] for fleet in each)) for name in ("corpus", "gold", "settings")}
    return {**_picked(side, "source", "commit"), "hashes": hashes}


def _hashes(side: Compared) -> dict[str, str]:
    fleet = side.fleet
    notes = "\0".join([*fleet.content_ids, *fleet.content_ids.values()])
    reading, gate = fleet.settings.reading, fleet.settings.gate
    limits = gate._replace(allow=dict(sorted(gate.allow.items())), metrics=dict(sorted(gate.metrics.items())))
    return {
        "corpus": digest(notes, [alias[:2] for alias in fleet.aliases], sorted(fleet.agents)),
        "gold": digest(gold_ids(side.gold)),
        "settings": digest(
            reading.keys_from, sorted(reading.stopwords), tuple(limits), *reading.split_at_spaces
        ),
    }


def _graded(outcome: Outcome) -> Json:
    return {**_row(outcome.row), "after": _routing(outcome.routing)}


def _row(row: GoldRow) -> Json:
    return {"question": row.question, "expected": row.answers, "path": row.path, "line": row.line}


def _routing(routing: Routing) -> Json:
    return {"keyword_top": routing.top, **_picked(routing, "score", "margin", "verdict", "agent")}


def _separation(separation: Separation) -> Json:
    hits, misses = ([scores[0], scores[-1]] if scores else None for scores in separation)
    ranges = {"hit_range": hits, "miss_range": misses}
    return {"separation": separation.status, **ranges, "inverted_share": separation.inverted_share}


def eval_json(evaluation: Evaluation, with_sweep: bool = False) -> Json:
    summary, (notes, unasked) = evaluation.summary, evaluation.coverage
    fields = {
        "questions": [*map(_evaluated, evaluation.questions)],
        **_picked(evaluation, "entries", "agents", "floor", "skipped"),
        "file": {
            "answerable": summary.answerable,
            "fused": evaluation.fused_right,
            "keyword": summary.keyword_right,
        },
        "agent": {
            "ownable": summary.ownable,
            "routes": summary.agent_routed,
            "keyword": summary.agent_right,
            "fused": evaluation.fused_agent_right,
            "fixed_agent": summary.fixed_agent,
            "fixed": summary.fixed_right,
        },
        "gate": {
            **_picked(summary, "demoted", "flagged", "refused", "hedged", "answered"),
            "nothing": summary.unanswered,
            **_separation(summary.separation),
        },
        **_picked(evaluation, "top", "method", "engine"),
        "metrics": evaluation.metrics(),
        "ties": {name: _ties(count, name) for name, count in evaluation.ties().items()},
        "coverage": {
            "notes": notes,
            "unasked": unasked,
            "unasked_share": len(unasked) / notes if notes else None,
        },
        "controls": [{"question": prompt, **_routing(routing)} for prompt, routing in evaluation.controls],
        "sweep": _sweep(evaluation.sweep()) if with_sweep else None,
        "timings": _picked(evaluation, "keyword_seconds", "fused_seconds"),
    }
    return _data(fields)


def _evaluated(question: EvaluatedQuestion) -> Json:
    row = question.outcome.row
    return {
        "question": row.question,
        "expected": row.answers,
        "gold": row.path,
        "line": row.line,
        **_routing(question.outcome.routing),
        "fused_top": question.fused[0] if question.fused else None,
        "agreement": question.agreement,
        "ranks": {name: min(question.placing(name).ranks, default=None) for name in question.rankings},
    }


def _ties(count: TieCount, ranking: str) -> Json:
    hanging = [
        {
            **_picked(question.outcome.row, "question", "line"),
            "top": question.rankings[ranking][0],
            "reversed_top": question.ties[ranking].reversed_top,
            "right": question.placing(ranking).is_right_first,
        }
        for question in (*count.lucky, *count.unlucky)
    ]
    return {**_picked(count, "tops", "tied", "share"), "hanging": hanging}


def _sweep(sweep: Sweep) -> Json:
    return {**_picked(sweep, "answerable", "declines", "controls", "current", "best"), "floors": sweep.steps}


def compare_json(trial: MethodComparison) -> Json:
    return {
        **_compared(trial.whole),
        "sample": trial.sampled and _compared(trial.sampled),
        "not_run": [{"method": method, "reason": reason} for method, reason in trial.not_run.items()],
        "model": trial.embedder,
        **_picked(trial, "skipped", "reranker", "engine"),
    }


def _compared(table: Table) -> Json:
    return {**_picked(table, "answerable", "declines"), "arms": [*map(_arm, table.scores)]}


def _arm(score: MethodScore) -> Json:
    fields = {
        **_picked(score, "method", "right_first"),
        **score.metrics,
        **_picked(
            score,
            "inverted_share",
            "threshold",
            "served",
            "declines_answered",
            "seconds_per_question",
            "wins",
            "losses",
        ),
    }
    return {**_data(fields), "p_value": score.p_value}  # rounding could make it 0


def health_json(health: Health) -> Json:
    points = [_point(point, health.gold_rows) for point in health.history or []]
    fields = {
        **_picked(health, "search", "findable"),
        "gold": {"rows": health.gold_rows, "right": health.gold_right},
        "notes": [
            _picked(note, "note", "path", "findable", "lost", "gold_rows", "gold_right", "misses")
            for note in health.notes
        ],
        "duplicates": [{"notes": [note.path for note in group]} for group in health.duplicates],
        "stale": [_picked(note, "path", "key_support") for note in health.stale],
        "ask_next": [_picked(note, "path", "contested", "misses") for note in health.ask_next],
        "history": None if health.history is None else points,
        "notices": health.notices,
    }
    return _data(fields)


def _point(point: Point, gold_rows: int) -> Json:
    return {
        "commit": point.commit.id,
        **_picked(point.commit, "date", "subject"),
        "commits": point.commit.covers,
        "gold": point.gold_right / gold_rows if gold_rows else None,
        **_picked(point, "findable", "harder"),
    }


def answer_json(answer: Answer, explain: bool = False, passages: bool = True) -> Json:
    """Return `kb`'s fields under `kb`'s names, and then ours."""
    fields = {
        **_picked(answer, "question", "verdict"),
        "gate": {
            "served": answer.served,
            "ranked_by_text_only": not answer.served and bool(answer.results),
            "floor": answer.floor,
        },
        "confidence": {"agreement": answer.agreement, "keyword_score": answer.score, "margin": answer.margin},
        "agent": _agent(answer.contenders),
        "keyword_top": answer.keyword_top,
        "indexed": _picked(answer, "entries", "agents", "aliases"),
        "skipped": answer.skipped,
        # In `kb` this warns of an index left empty until `kb index` runs. Ours is never left so.
        "index_was_rebuilt": False,
        "suggestions": answer.suggestions,
        "miss": answer.loss
        and {"question": answer.question, "looked_like": answer.suggestions, **asdict(answer.loss)},
        "results": [_result(result, explain, passages) for result in answer.results],
        "owner": answer.owner,
        "classifier": answer.classification and asdict(answer.classification),
        **_picked(answer, "method", "methods", "notices"),
    }
    return _data(fields)


def proposal_json(proposal: Proposal) -> Json:
    evidence = [
        {
            **_place(item.passage.note_id),
            **_passage(item.passage),
            **_picked(item, "share", "shared", "missing"),
        }
        for item in proposal.evidence
    ]
    return _data({**_picked(proposal, "claim", "action", "share", "reason"), "evidence": evidence})


def quote_json(quote: Quote) -> Json:
    return _data({**_place(quote.note_id), **_picked(quote, "handle", "heading_path", "text")})


def review_json(review: Review) -> Json:
    misses = [
        {
            **_picked(miss, "question", "first", "last"),
            "count": miss.times,
            "answered": is_answered,
            "verdict": routing.verdict,
            "keyword_top": routing.top,
            "nearest": [{**_place(near.note_id), **_picked(near, "words", "keys")} for near in nearest],
        }
        for miss, routing, is_answered, nearest in review.misses
    ]
    return _data({**_picked(review, "log", "total"), "misses": misses})


def _agent(contenders: Sequence[Contender]) -> Json | None:
    if not contenders:
        return None
    best, *others = contenders
    return {
        "name": best.agent,
        "score": best.score,
        "files": len(best.by_species),
        "margin": best.score / others[0].score if others else None,
        "contenders": len(contenders),
        "totals": [_picked(contender, "agent", "score") for contender in contenders],
    }


def _result(result: Result, explain: bool, passages: bool) -> Json:
    fields = _place(result.note_id) | _picked(
        result, "title", "purpose", "score", "keyword_score", "why", "matched", "memory"
    )
    if passages:
        fields["passages"] = [*map(_passage, result.passages)]
    if explain:
        fields["terms"] = [*map(asdict, result.terms)]
    return fields


def _place(note_id: str) -> Json:
    return {"base": base_of(note_id), "path": path_in_base(note_id)}


def _passage(passage: Passage) -> Json:
    return {name: value for name, value in asdict(passage).items() if name != "note_id"}


def suggestions_json(
    result: LintResult, plans: Sequence[Plan], written: Sequence[FileChange] | None, with_statistics: bool
) -> Json:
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
            **_data(_picked(plan, "root", "languages", "gold_rows", "sentences", "kept_back")),
            "effect": _effect(plan.effect, plan),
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
        _REASONS.get(suggestion.topic, suggestion.steps[0].origin),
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


def _effect(effect: EditImpact, plan: Plan) -> Json:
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
