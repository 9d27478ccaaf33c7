"""Whether two scorers differ by more than chance, judged on the questions where they disagree."""

from __future__ import annotations

import math


def mcnemar(wins: int, losses: int) -> float:
    """The exact two-sided p-value: how often fair coin flips split this unevenly, or more."""
    flips = wins + losses
    of_any_split = math.lgamma(flips + 1) - flips * math.log(2)
    tail = math.fsum(
        math.exp(of_any_split - math.lgamma(heads + 1) - math.lgamma(flips - heads + 1))
        for heads in range(min(wins, losses) + 1)
    )
    return min(1.0, 2 * tail)
