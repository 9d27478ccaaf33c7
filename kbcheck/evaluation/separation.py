"""How well scores tell a right top note from a wrong one."""

from __future__ import annotations

from bisect import bisect_right
from collections.abc import Iterable
from typing import NamedTuple

from kbcheck.evaluation.grading import Outcome

SEPARATES, OVERLAPS = "SEPARATES", "OVERLAPS"


class Separation(NamedTuple):
    """The top scores of answerable rows, rising. A `nothing` is a miss with a score of 0."""

    hits: list[float]
    misses: list[float]

    @property
    def status(self) -> str | None:
        if not self.hits or not self.misses:
            return None
        return SEPARATES if self.hits[0] > self.misses[-1] else OVERLAPS

    @property
    def inverted_share(self) -> float:
        """The fraction of (hit, miss) pairs in which the miss scores at least as high."""
        pairs = len(self.hits) * len(self.misses)
        return sum(bisect_right(self.hits, miss) for miss in self.misses) / pairs if pairs else 0.0


def separation_of(outcomes: Iterable[Outcome]) -> Separation:
    hits: list[float] = []
    misses: list[float] = []
    for row, _, routing in outcomes:
        if row.answers:
            (hits if routing.top in row.answers else misses).append(routing.score)
    return Separation(sorted(hits), sorted(misses))
