"""Score a question without a step for each note that has its common words and phrases.

A note that has only common terms of a question cannot pass the leading notes of those terms. These
are found once for each set of common terms, however many questions have that set.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from functools import cache
from itertools import combinations

from kbcheck.fleet.ids import base_of, species_of, tie_order

Points = Mapping[str, float]  # by note

# A term that this many entries have is common.
COMMON_FROM = 100


@cache
def _group_of(note_id: str) -> tuple[str, str]:
    return base_of(note_id), species_of(note_id)


def best_by_group(rising: Sequence[str]) -> dict[tuple[str, str], str]:
    """The best note of each species in each base, from notes given worst first."""
    return dict(zip(map(_group_of, rising), rising, strict=True))  # later notes overwrite earlier ones


class CommonTerms:
    def __init__(self, points: Mapping[str, Points]) -> None:
        """`points` has every term by the time that it is asked for."""
        self._points = points
        self._leaders: dict[tuple[str, ...], list[str]] = {}

    def add_to(self, scores: dict[str, float], terms: Sequence[str]) -> dict[str, float]:
        """Whole scores for enough notes to know the best two, and each base's best in each species.

        `scores` holds all that the question's other terms give.
        """
        scores = dict.fromkeys(self._leaders_of(tuple(sorted(terms))), 0.0) | scores
        self._add(scores, terms)
        return scores

    def _leaders_of(self, terms: tuple[str, ...]) -> list[str]:
        if terms not in self._leaders:
            if len(terms) == 1:
                scores = self._points[terms[0]]
            else:
                # A note that has just one of the terms cannot pass that term's leaders.
                notes = {note_id for term in terms for note_id in self._leaders_of((term,))}
                for one, other in combinations(set(terms), 2):
                    notes |= self._points[one].keys() & self._points[other].keys()
                scores = sums = dict.fromkeys(notes, 0.0)
                self._add(sums, terms)
            self._leaders[terms] = _leaders_among(scores)
        return self._leaders[terms]

    def _add(self, scores: dict[str, float], terms: Sequence[str]) -> None:
        for points in map(self._points.__getitem__, terms):
            for note_id in scores.keys() & points.keys():
                scores[note_id] += points[note_id]


def _leaders_among(scores: Points) -> list[str]:
    """The best two, and the best of each base in each species. Ties go as they do in a ranking."""
    # Within one base, ids sort as ties do. The second sort keeps that order among equal scores.
    rising = sorted(sorted(scores, reverse=True), key=scores.__getitem__)
    bests = list(best_by_group(rising).values())
    # The runner-up is the best of another group, or the second of the first note's own.
    first = min(bests, key=lambda note_id: (-scores[note_id], tie_order(note_id)))
    group = _group_of(first)
    rest = (note_id for note_id in reversed(rising) if note_id != first and _group_of(note_id) == group)
    return [*bests, next(rest, first)]
