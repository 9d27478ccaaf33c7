"""What "worse" and "better" mean for one question, and for the set."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from kbcheck.evaluation.grading import Outcome
from kbcheck.evaluation.separation import OVERLAPS, SEPARATES, Separation, separation_of

LOST, DEMOTED, MISROUTED, BAITED, OVERLAP = KINDS = "lost", "demoted", "misrouted", "baited", "overlap"
# These are found outside the question-by-question comparison, and have no allowance.
NO_GOLD, METRIC, TAKEOVER = "no-gold", "metric", "takeover"
WEAKENED, STRANDED = NOTE_KINDS = "weakened", "stranded"
ALL_KINDS = (*KINDS, NO_GOLD, METRIC, TAKEOVER, *NOTE_KINDS)
GAINED, PROMOTED, REROUTED, UNBAITED = "gained", "promoted", "rerouted", "unbaited"

_REVERSED = {LOST: GAINED, DEMOTED: PROMOTED, MISROUTED: REROUTED, BAITED: UNBAITED}


def regression_kind(before: Outcome, after: Outcome) -> str | None:
    """The first kind that fits."""
    if before.is_right and not after.is_right:
        return LOST
    if before.is_right and before.is_hit and not after.is_hit:
        return DEMOTED
    if before.has_right_agent and not after.has_right_agent:
        return MISROUTED
    if after.is_confidently_wrong and not before.is_confidently_wrong:
        return BAITED
    return None


def improvement_kind(before: Outcome, after: Outcome) -> str | None:
    return _REVERSED.get(regression_kind(after, before) or "")


class ScoreOverlap(NamedTuple):
    """Hit and miss scores on each side, over the questions that are right on both or wrong on both."""

    before: Separation
    after: Separation

    @property
    def rise(self) -> float:
        return self.after.inverted_share - self.before.inverted_share

    def is_worse(self, tolerance: float) -> bool:
        return (self.before.status, self.after.status) == (SEPARATES, OVERLAPS) or self.rise > tolerance


def paired_overlap(before: Sequence[Outcome], after: Sequence[Outcome]) -> ScoreOverlap:
    pairs = [(old, new) for old, new in zip(before, after, strict=True) if old.is_right == new.is_right]
    return ScoreOverlap(separation_of(old for old, _ in pairs), separation_of(new for _, new in pairs))
