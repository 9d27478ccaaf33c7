"""From a note's probes to how much easier or harder it is to find."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from kbcheck.gating.probes.questions import Probe

CLEAR_LOSS = 0.35
LESSER_LOSS = 0.25


class Standing(NamedTuple):
    """How a right answer scores on a probe, beside the best of the other notes."""

    score: float
    rival: str | None
    rival_score: float

    @property
    def lead(self) -> float:
        return self.score - self.rival_score


class AskedProbe(NamedTuple):
    probe: Probe
    answers: tuple[str, ...]  # in the candidate; none if the change dropped the probe's text
    fairness: float
    before: Standing
    after: Standing


class NoteShift(NamedTuple):
    note_id: str  # in the control
    new_id: str | None  # None for a note that left the fleet
    loss: float  # the share of its probes that no longer find it, from 0 to 1
    asked: Sequence[AskedProbe]

    @property
    def is_clear_loss(self) -> bool:
        return self.loss >= CLEAR_LOSS

    @property
    def is_loss(self) -> bool:
        return self.loss >= LESSER_LOSS


def weigh(note_id: str, new_id: str | None, asked: Sequence[AskedProbe], floor: float) -> NoteShift:
    found = [one for one in asked if one.before.lead > 0]
    lost = sum(one.fairness for one in found if one.after.lead <= 0)
    return NoteShift(note_id, new_id, lost / (len(found) + 2), asked)
