"""From a note's probes to how much easier or harder it is to find."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from kbcheck.gating.probes.questions import KEY, Probe

# Chosen with benchmarks/probes.py, as are the weights below. Cutting half a note's keys comes to about 0.3.
CLEAR_LOSS = 0.15
LESSER_LOSS = 0.075

_KEYS_SHARE = 0.6  # of a note's loss; its title and text make up the rest
_FREE_KEYS = 1.0  # one lost key means little
_DOUBT = 2.0  # probes added to what a note had, so that a share of very few is never large
_GAIN_WORTH = 0.5  # those who asked in the old words are not the ones whom new words help


class Standing(NamedTuple):
    """How a right answer scores on a probe, beside the best of the other notes."""

    score: float
    rival: str | None
    rival_score: float

    @property
    def is_found(self) -> bool:
        return self.score > self.rival_score

    def safety(self, floor: float) -> float:
        """From 0 to 1. A real question has more words, which overturn a low score or a narrow lead."""
        own, rival = self.score**2, self.rival_score**2
        return (own - rival) / (own + rival + (floor / 2) ** 2) if self.is_found else 0.0


class AskedProbe(NamedTuple):
    probe: Probe
    answers: tuple[str, ...]  # in the candidate; none if the change dropped the probe's text
    fairness: float  # from 0 to 1: how far it should still find them
    before: Standing
    after: Standing

    def fall(self, floor: float) -> float:
        return (self.before.safety(floor) - self.after.safety(floor)) * self.fairness


class Tally(NamedTuple):
    """Of a note's probes, with those of the keys and the title that it was given."""

    made: int
    fair: int  # the change did not drop their text
    found_before: int
    found_after: int


def tally_of(asked: Sequence[AskedProbe]) -> Tally:
    fair = [one for one in asked if one.answers]
    before, after = sum(one.before.is_found for one in fair), sum(one.after.is_found for one in fair)
    return Tally(len(asked), len(fair), before, after)


class NoteShift(NamedTuple):
    note_id: str  # in the control
    new_id: str | None  # None for a note that left the fleet
    kind: str  # what a loss would be called: WEAKENED or STRANDED
    homes: tuple[str, ...]  # the notes of the candidate that have its text
    loss: float  # the share that it lost of what it had, from 0 to 1
    tally: Tally
    asked: Sequence[AskedProbe]  # the control's probes; kept only to explain a loss

    @property
    def is_clear_loss(self) -> bool:
        # To rename, merge or split a note is to give up words of its name. Bringing the keys along is enough.
        is_rehoused = self.homes != (self.note_id,)
        return self.loss >= CLEAR_LOSS and not (is_rehoused and self._keeps_its_keys)

    @property
    def _keeps_its_keys(self) -> bool:
        keys = [one for one in self.asked if one.probe.source == KEY and one.before.is_found and one.answers]
        return sum(not one.after.is_found for one in keys) <= CLEAR_LOSS * len(keys)

    @property
    def is_loss(self) -> bool:
        return self.loss >= LESSER_LOSS


def loss_of(asked: Sequence[AskedProbe], floor: float, has_keys: bool) -> float:
    found = [one for one in asked if one.before.is_found]
    is_silent = not has_keys and not any(one.after.score for one in asked if one.answers)
    if is_silent and 2 * sum(one.fairness for one in found) > len(found):
        return 1.0  # however little it had, it is out of the index and its text is not
    keys = [one for one in asked if one.probe.source == KEY]
    others = [one for one in asked if one.probe.source != KEY]
    lost_keys = sum(max(one.fall(floor), 0.0) for one in keys) - _FREE_KEYS
    lost_others = sum(max(fall := one.fall(floor), _GAIN_WORTH * fall) for one in others)
    return _KEYS_SHARE * _share(lost_keys, keys, floor) + (1 - _KEYS_SHARE) * _share(
        lost_others, others, floor
    )


def is_mostly_moved(asked: Sequence[AskedProbe], new_id: str | None, floor: float) -> bool:
    """Whether most of what was lost was lost on text that is now in another note."""
    return sum(max(one.fall(floor), 0.0) * (-1 if new_id in one.answers else 1) for one in asked) > 0


def _share(lost: float, asked: Sequence[AskedProbe], floor: float) -> float:
    return max(lost, 0.0) / (sum(one.before.safety(floor) for one in asked) + _DOUBT)
