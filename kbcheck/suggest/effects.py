"""What a change does to the gold rows or, with none, to the notes' own sentences."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from kbcheck.config.settings import GateSettings
from kbcheck.evaluation.grading import Grading, Outcome
from kbcheck.gating.comparison import Shift, compare
from kbcheck.gating.kinds import Overlap


class Effect(NamedTuple):
    gained: Sequence[Outcome] = ()  # the right note is now first or, of a row to decline, none is a hit
    lost: Sequence[Outcome] = ()  # the reverse
    regressions: Sequence[Shift] = ()  # by the gate's rules
    overlap: tuple[float, float] | None = None  # the inverted share before and after, where a score moved
    fails_gate: bool = False
    promoted: int = 0  # right before and after, and now a hit

    @property
    def net(self) -> int:
        return len(self.gained) - len(self.lost)


def is_good(outcome: Outcome) -> bool:
    return outcome.is_right if outcome.row.answers else not outcome.is_hit


def tally(pairs: Sequence[tuple[Outcome, Outcome]], overlap: Overlap) -> Effect:
    return Effect(
        [after for before, after in pairs if is_good(after) and not is_good(before)],
        [after for before, after in pairs if is_good(before) and not is_good(after)],
        overlap=(overlap.before.inverted_share, overlap.after.inverted_share),
        promoted=sum(old.is_right and new.is_right and new.is_hit and not old.is_hit for old, new in pairs),
    )


def gold_effect(before: Grading, after: Grading, touched: set[str], gate: GateSettings) -> Effect:
    """One of the two gradings comes from the other by `Grading.after`."""
    regraded = min(before.regraded, after.regraded, key=len)
    pairs = [(before.outcomes[at], after.outcomes[at]) for at in regraded]
    if all(old.routing == new.routing for old, new in pairs):
        return Effect()
    comparison = compare(before, after, touched, tolerance=gate.overlap_tolerance)
    drift = comparison.drift if gate.strict else []
    fails = comparison.is_worse or bool(drift)
    return tally(pairs, comparison.overlap)._replace(
        regressions=comparison.regressions + drift, fails_gate=fails
    )
