"""What "worse" means for a gold question, and when the author could not have helped it."""

from __future__ import annotations

from collections.abc import Collection, Mapping, Sequence
from functools import cached_property

from kbcheck.ask.grading import Grading, Outcome, grade
from kbcheck.ask.summary import separation_of
from kbcheck.gating.result import Drift, Gain, Kind, ScoreOverlap
from kbcheck.search.keywords import KeywordIndex

_REVERSED = {
    Kind.LOST: Gain.GAINED,
    Kind.DEMOTED: Gain.PROMOTED,
    Kind.MISROUTED: Gain.REROUTED,
    Kind.BAITED: Gain.UNBAITED,
}


def regression_kind(before: Outcome, after: Outcome) -> Kind | None:
    """Return the gravest way in which the question got worse, if it did."""
    if before.is_right and not after.is_right:
        return Kind.LOST
    if before.is_right and before.is_hit and not after.is_hit:
        return Kind.DEMOTED
    if before.has_right_agent and not after.has_right_agent:
        return Kind.MISROUTED
    if after.is_confidently_wrong and not before.is_confidently_wrong:
        return Kind.BAITED
    return None


def improvement_kind(before: Outcome, after: Outcome) -> Gain | None:
    kind = regression_kind(after, before)
    return None if kind is None else _REVERSED[kind]


def narrows_lead(before: Outcome, after: Outcome) -> bool:
    """Return whether a hit fell or a miss rose. Nothing else can make their scores overlap more."""
    if not before.row.answers or before.is_right != after.is_right:
        return False
    rise = after.routing.score - before.routing.score
    return rise < 0 if after.is_right else rise > 0


def paired_overlap(before: Sequence[Outcome], after: Sequence[Outcome]) -> ScoreOverlap:
    pairs = [(old, new) for old, new in zip(before, after, strict=True) if old.is_right == new.is_right]
    return ScoreOverlap(separation_of(old for old, _ in pairs), separation_of(new for _, new in pairs))


class DriftJudge:
    """Tells the losses that a change brought about from those that any change would have."""

    def __init__(
        self, control: Grading, candidate: Grading, touched: Collection[str], renames: Mapping[str, str]
    ) -> None:
        self._control = control
        self._candidate = candidate
        self._touched = touched
        self._renames = renames
        self._old_ids = {new: old for old, new in renames.items()}

    @cached_property
    def _at_control_size(self) -> KeywordIndex:
        """Any new entry moves every idf and the floor. This is the candidate without that effect."""
        index, size = self._candidate.index, self._control.index.size
        return index if index.size == size else index.what_if(size=size)

    def overlap_at_control_size(self) -> ScoreOverlap:
        outcomes = self._candidate.outcomes
        if self._at_control_size is not self._candidate.index:
            outcomes = grade(self._at_control_size, [outcome.row for outcome in outcomes]).outcomes
        return paired_overlap(self._control.outcomes, outcomes)

    def reason(self, before: Outcome, after: Outcome) -> Drift | None:
        after = after._replace(routing=self._at_control_size.route(after.asked))
        kind = regression_kind(before, after)
        if kind is None:
            return Drift.FLEET_SIZE
        old_top, new_top = before.routing.top, after.routing.top
        if kind == Kind.DEMOTED or before.asked != after.asked or old_top is None or new_top is None:
            return None
        if kind == Kind.MISROUTED and self._candidate.index.agents != self._control.index.agents:
            return None
        old_scores = self._control.index.scores(before.asked)
        new_scores = self._at_control_size.scores(after.asked)
        fallen, risen = self._renames.get(old_top, old_top), self._old_ids.get(new_top, new_top)
        if fallen == new_top:
            is_untouched = not any(note_id in self._touched for note_id in (*old_scores, *new_scores))
            return Drift.SWAP if kind == Kind.MISROUTED and is_untouched and not self._renames else None
        was_tied = old_scores.get(risen) == before.routing.score
        if (
            was_tied
            and new_scores.get(fallen) == after.routing.score
            and (fallen, risen) != (old_top, new_top)
        ):
            return Drift.TIE
        if kind == Kind.LOST and before.is_hit and new_scores.get(fallen, 0.0) < self._at_control_size.floor:
            return None  # it would be demoted even if nothing had overtaken it
        return None if any(note_id in self._touched for note_id in (old_top, new_top)) else Drift.SWAP
