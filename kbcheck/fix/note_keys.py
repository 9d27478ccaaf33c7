"""Suggestions and measurements for one note, which need not be saved. For editors and agents."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from kbcheck.fix.result import MORE_KEYS, EditImpact, Move, Plan, SuggestOptions
from kbcheck.fix.trials import ImpactMeter, MoveTrials, Wordings, found_by, usable_gold
from kbcheck.gating.run import OpenGate
from kbcheck.linting.linter import lint_files
from kbcheck.linting.rule import LintContext


class KeyReport(NamedTuple):
    key: str
    is_sound: bool
    reason: str  # what it does, or why it should not be added
    effect: EditImpact


def suggest_for_note(view: LintContext, note_id: str, gate: OpenGate | None = None) -> Plan:
    """Reads neither git nor the miss log. If the fleet fails `gate`, that is mended first."""
    from kbcheck.fix.plan import plan_fleet

    options = SuggestOptions()
    findings = lint_files(view, [view.fleet.paths[note_id]], options.lint)
    return plan_fleet(view, [note_id], findings, options, gate)


def measure_keys(view: LintContext, note_id: str, keys: Sequence[str]) -> list[KeyReport]:
    """Each key is measured with the sound ones before it added."""
    from kbcheck.fix.candidates import is_everyday

    fleet = view.fleet
    if not fleet.can_have_keys(note_id):
        return [
            KeyReport(key, False, "this file is never searched by its keys", EditImpact()) for key in keys
        ]
    index = view.index.what_if(size=view.index.size + (not fleet.note(note_id).keys))
    effects = ImpactMeter(fleet, index, usable_gold(fleet))
    trials = MoveTrials(fleet, effects.grading, Wordings(index, fleet.paths))
    reports = []
    for key in keys:
        trial = trials.attempt(Move(note_id, None, key, MORE_KEYS, ""), in_full=True)
        effect = effects.with_probes(trials.gold_effect(trial), trials.draft.index, trial.after, [note_id])
        objection = (
            "a comma or semicolon would make two keys of it" * any(mark in key for mark in ",;")
            or trial.objection
            or "an everyday word draws off-topic questions; pair it with another" * is_everyday(key)
            or "it loses more questions than it gains" * effect.is_loss
        )
        winner = found_by(trial.after, trial.after.expand(key))
        does = (
            "it finds this note"
            if winner == note_id
            else f"it counts for this note, but alone finds {winner}"
        )
        reports.append(KeyReport(key, not objection, objection or does, effect))
        if not objection:
            trials.take(trial)
    return reports
