"""What `kb_suggest` says of a draft."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from kbcheck.drafts.draft import Draft
from kbcheck.drafts.verdict import gate_of_disk
from kbcheck.report.fixes.wording import effect_words, summary_of
from kbcheck.server.check_reply import gate_reply
from kbcheck.suggest.result import Effect

Json = dict[str, Any]

_MOST_QUESTIONS = 3


def suggest_reply(draft: Draft, note_id: str, proposed: Sequence[str], longest_text: int) -> Json:
    from kbcheck.suggest.note_keys import measure_keys

    proposed = [" ".join(key.split()) for key in proposed if key.strip()]
    plan = draft.suggestions(note_id, gate_of_disk)
    data = draft.text_in(plan, note_id)
    text = None if data is None else data.decode()
    mended = draft if data is None else Draft(draft.view, {draft.fleet.paths[note_id]: data})
    return {
        "path": note_id,
        "suggestions": [
            {
                "topic": one.topic,
                "summary": summary_of(one),
                "steps": [step._asdict() for step in one.steps],
                "effect": _effect(one.effect),
            }
            for one in plan.suggestions
        ],
        "text": text if text and len(text) <= longest_text else None,
        "passes_gate": gate_reply(mended)["passed"],
        "unhelped": [
            {"topic": one.topic, "subject": one.subject, "reason": one.reason} for one in plan.unhelped
        ],
        "proposed": [
            {"key": one.key, "sound": one.is_sound, "reason": one.reason, "effect": _effect(one.effect)}
            for one in (measure_keys(draft.fleet_view, note_id, proposed) if proposed else ())
        ],
    }


def _effect(effect: Effect) -> Json:
    gained = [*(outcome.row.question for outcome in effect.gained), *effect.probes_gained]
    lost = [*(outcome.row.question for outcome in effect.lost), *effect.probes_lost]
    return {
        "summary": effect_words(effect),
        "gained": len(gained),
        "lost": len(lost),
        "gained_questions": gained[:_MOST_QUESTIONS],
        "lost_questions": lost[:_MOST_QUESTIONS],
        "fails_gate": effect.fails_gate,
    }
