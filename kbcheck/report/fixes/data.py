"""Suggestions for a program: JSON and SARIF."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from kbcheck.linting.finding import INFO, Fix, LintFinding
from kbcheck.linting.request import LintResult
from kbcheck.report.fixes.wording import REASONS, summary_of
from kbcheck.report.lint.json import fix_json, lint_json
from kbcheck.suggest.result import Effect, FileChange, Plan, Suggestion

_MOST_QUOTED_PROBES = 5


def suggestions_json(
    result: LintResult, plans: Sequence[Plan], written: Sequence[FileChange] | None, with_statistics: bool
) -> dict[str, Any]:
    data = lint_json(_with_fixes(result, plans) if written is None else result, with_statistics)
    data["suggestions"] = [
        {"topic": one.topic, "path": one.edits[0].path, "note": one.note_id, **fix_json(_fix(one, plan))}
        for plan in plans
        for one in plan.suggestions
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
        {"topic": one.topic, "path": one.path or None, "subject": one.subject, "reason": one.reason}
        for plan in plans
        for one in plan.unhelped
    ]
    return {**data, "written": [change.path for change in written or ()]}


def suggestions_sarif(result: LintResult, plans: Sequence[Plan]) -> dict[str, Any]:
    """A suggestion that mends no finding is a result of its own, under a rule named for its reason."""
    from kbcheck.linting.registry import RULES
    from kbcheck.report.lint.sarif import MAX_SARIF_RESULTS, lint_sarif

    sarif = lint_sarif(_with_fixes(result, plans))
    run, rules = sarif["runs"][0], sarif["runs"][0]["tool"]["driver"]["rules"]
    loose = [(one, plan) for plan in plans for one in plan.suggestions if not one.findings]
    places = {rule["id"]: at for at, rule in enumerate(rules)}
    for topic in dict.fromkeys(one.topic for one, _ in loose if one.topic not in places):
        places[topic], text = len(rules), {"text": REASONS.get(topic, topic)}
        rules.append(
            {"id": topic, "name": topic, "shortDescription": text, "fullDescription": text, "help": text}
        )
    stand_ins = [_stand_in(one, plan, RULES[0].code) for one, plan in loose]
    results = lint_sarif(result._replace(findings=stand_ins))["runs"][0]["results"]
    for (one, _), written in zip(loose, results[: MAX_SARIF_RESULTS - len(run["results"])], strict=False):
        run["results"].append({**written, "ruleId": one.topic, "ruleIndex": places[one.topic]})
    return sarif


def _stand_in(suggestion: Suggestion, plan: Plan, code: str) -> LintFinding:
    edit, summary = suggestion.edits[0], summary_of(suggestion)
    message = REASONS.get(suggestion.topic, suggestion.steps[0].origin).rstrip(".")
    place = edit.path, edit.line, edit.column, edit.column
    return LintFinding(
        code,
        suggestion.topic,
        INFO,
        *place,
        message,
        summary,
        edit.repository_path,
        subject=summary,
        fix=_fix(suggestion, plan),
    )


def _with_fixes(result: LintResult, plans: Sequence[Plan]) -> LintResult:
    fixes = {
        finding: _fix(one, plan) for plan in plans for one in plan.suggestions for finding in one.findings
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


def _effect(effect: Effect, plan: Plan) -> dict[str, Any]:
    gained, lost = ([one.row.question for one in side] for side in (effect.gained, effect.lost))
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
        "regressions": [{"kind": one.kind, "question": one.after.row.question} for one in effect.regressions],
        "overlap_change": round(effect.overlap[1] - effect.overlap[0], 6) if effect.overlap else 0.0,
        "fails_gate": effect.fails_gate,
    }
