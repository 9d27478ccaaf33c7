"""What would be answered at other floors."""

from __future__ import annotations

import math
from bisect import bisect_left
from collections.abc import Sequence
from typing import NamedTuple

from kbcheck.evaluation.grading import Outcome
from kbcheck.index.keywords import Routing

_STEPS_PER_POINT = 100  # floors are printed with two decimals, and are tried as they are printed


class Served(NamedTuple):
    """How many questions of each kind are a `hit` at one floor."""

    floor: float
    right: int
    wrong: int
    declines: int
    controls: int

    @property
    def off_topic(self) -> int:
        return self.declines + self.controls


class Sweep(NamedTuple):
    steps: list[Served]  # rising: each floor at which a count changes, and the current one
    current: Served
    answerable: int
    declines: int
    controls: int

    @property
    def totals(self) -> dict[str, int]:
        """What each count of a step is out of, for the kinds that have questions."""
        totals = self.answerable, self.answerable, self.declines, self.controls
        return {kind: total for kind, total in zip(Served._fields[1:], totals, strict=True) if total}

    @property
    def best(self) -> Served | None:
        """Where the share answered rightly most exceeds the share of off-topic questions answered.

        Of equals, the nearest to the current floor. None without both kinds of question.
        """
        off_topic = self.declines + self.controls
        if not self.answerable or not off_topic:
            return None
        return max(
            self.steps,
            key=lambda step: (
                step.right * off_topic - step.off_topic * self.answerable,
                -abs(step.floor - self.current.floor),
            ),
        )


def sweep_floors(outcomes: Sequence[Outcome], controls: Sequence[Routing], floor: float) -> Sweep:
    answerable = [outcome for outcome in outcomes if outcome.row.answers]
    groups = (
        [outcome.routing for outcome in answerable if outcome.is_right],
        [outcome.routing for outcome in answerable if not outcome.is_right],
        [outcome.routing for outcome in outcomes if not outcome.row.answers],
        controls,
    )
    rising = [sorted(routing.score for routing in group if routing.top is not None) for group in groups]

    def served(at: float) -> Served:
        return Served(at, *(len(scores) - bisect_left(scores, at) for scores in rising))

    # Just above each score is the lowest floor that turns its question away.
    above = {
        (math.floor(score * _STEPS_PER_POINT) + 1) / _STEPS_PER_POINT for scores in rising for score in scores
    }
    steps = [served(at) for at in sorted({0.0, floor, *above})]
    return Sweep(steps, served(floor), len(answerable), len(outcomes) - len(answerable), len(controls))
