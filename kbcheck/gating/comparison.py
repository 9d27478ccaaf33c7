"""Compare a control and a candidate question by question, and set drift apart from regressions."""

from __future__ import annotations

from collections.abc import Collection, Mapping
from functools import cached_property
from typing import NamedTuple

from kbcheck.config.settings import DEFAULT_TOLERANCE
from kbcheck.evaluation.grading import Grading, Outcome, grade
from kbcheck.gating.kinds import (
    DEMOTED,
    LOST,
    MISROUTED,
    ScoreOverlap,
    improvement_kind,
    paired_overlap,
    regression_kind,
)
from kbcheck.index.keywords import KeywordIndex

FLEET_SIZE, SWAP, TIE = "fleet-size", "swap", "tie"


class Shift(NamedTuple):
    """One question that got worse or better."""

    kind: str
    before: Outcome
    after: Outcome
    drift: str | None = None  # why the author could not have helped it


class Comparison(NamedTuple):
    regressions: list[Shift]
    drift: list[Shift]
    improvements: list[Shift]
    overlap: ScoreOverlap
    is_overlap_worse: bool
    is_overlap_drift: bool

    @property
    def is_worse(self) -> bool:
        return bool(self.regressions) or self.is_overlap_worse


def compare(
    control: Grading,
    candidate: Grading,
    touched: Collection[str],
    renames: Mapping[str, str] | None = None,
    tolerance: float = DEFAULT_TOLERANCE,
) -> Comparison:
    """Both gradings hold the same questions in the same order.

    `touched` has the ids, on either side, of the notes that post different terms, are new or are gone.
    A note that only moved is not touched; `renames` maps its old id to its new one.
    """
    judge = _DriftJudge(control, candidate, touched, renames or {})
    regressions: list[Shift] = []
    drift: list[Shift] = []
    improvements: list[Shift] = []
    for before, after in zip(control.outcomes, candidate.outcomes, strict=True):
        if before is after:
            continue
        if kind := regression_kind(before, after):
            reason = judge.reason(before, after)
            (drift if reason else regressions).append(Shift(kind, before, after, reason))
        elif kind := improvement_kind(before, after):
            improvements.append(Shift(kind, before, after))
    overlap = paired_overlap(control.outcomes, candidate.outcomes)
    is_worse = overlap.is_worse(tolerance)
    is_drift = is_worse and not judge.overlap_at_control_size().is_worse(tolerance)
    return Comparison(regressions, drift, improvements, overlap, is_worse and not is_drift, is_drift)


class _DriftJudge:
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

    def reason(self, before: Outcome, after: Outcome) -> str | None:
        after = after._replace(routing=self._at_control_size.route(after.asked))
        kind = regression_kind(before, after)
        if kind is None:
            return FLEET_SIZE
        old_top, new_top = before.routing.top, after.routing.top
        if kind == DEMOTED or before.asked != after.asked or old_top is None or new_top is None:
            return None
        if kind == MISROUTED and self._candidate.index.agents != self._control.index.agents:
            return None
        old_scores = self._control.index.scores(before.asked)
        new_scores = self._at_control_size.scores(after.asked)
        fallen, risen = self._renames.get(old_top, old_top), self._old_ids.get(new_top, new_top)
        if fallen == new_top:
            is_untouched = not any(note_id in self._touched for note_id in (*old_scores, *new_scores))
            return SWAP if kind == MISROUTED and is_untouched and not self._renames else None
        was_tied = old_scores.get(risen) == before.routing.score
        if (
            was_tied
            and new_scores.get(fallen) == after.routing.score
            and (fallen, risen) != (old_top, new_top)
        ):
            return TIE
        if kind == LOST and before.is_hit and new_scores.get(fallen, 0.0) < self._at_control_size.floor:
            return None  # it would be demoted even if nothing had overtaken it
        return None if any(note_id in self._touched for note_id in (old_top, new_top)) else SWAP
