"""Merge the lists of several searches by rank (reciprocal rank fusion)."""

from __future__ import annotations

from collections.abc import Iterable, Sequence

from kbcheck.fleet.fleet import Fleet
from kbcheck.fleet.layout import tie_order
from kbcheck.search.base import BuiltInSearch, Match, Query

KEYWORD, FUSED, ENGINE = "keyword", "fused", "engine"

RRF_K = 60
DEFAULT_TOP = 5
# For a reading list of k notes, `kb` fuses this many times k of each kind.
KEYWORD_FILES_PER_RESULT = 4
TEXT_CHUNKS_PER_RESULT = 6
DEPTH = 100  # of a list that is graded


class Fused(BuiltInSearch):
    def __init__(self, name: str, parts: Sequence[BuiltInSearch], depths: Sequence[int]) -> None:
        """Each part gives as many of its best entries as its depth says, whatever limit is asked for."""
        super().__init__(name, parts[0].fleet)
        self.parts = parts
        self._depths = depths
        self.shortfall = next((part.shortfall for part in parts if part.shortfall), None)

    def lists(self, query: Query) -> list[Sequence[Match]]:
        """Return the entries that each part gives to the fusion."""
        return [
            part.entries(query, depth)[:depth] for part, depth in zip(self.parts, self._depths, strict=True)
        ]

    def entries(self, query: Query, notes: int) -> list[Match]:
        return fuse(self.lists(query))

    def after(self, fleet: Fleet) -> Fused:
        return Fused(self.name, [part.after(fleet) for part in self.parts], self._depths)


def fuse(lists: Sequence[Iterable[Match]]) -> list[Match]:
    """Return the notes, best first. Each counts once per list, at its first place, and places keep gaps."""
    ranks: dict[str, list[int | None]] = {}
    passages: dict[str, list[tuple[int, int]]] = {}
    for which, entries in enumerate(lists):
        for rank, entry in enumerate(entries, 1):
            places = ranks.setdefault(entry.note, [None] * len(lists))
            places[which] = places[which] or rank
            passages.setdefault(entry.note, []).extend((rank, passage) for passage in entry.passages)
    fused = [
        Match(
            note,
            score=sum(1 / (RRF_K + rank) for rank in places if rank),
            passages=tuple(dict.fromkeys(passage for _, passage in sorted(passages[note]))),
            ranks=tuple(places),
        )
        for note, places in ranks.items()
    ]
    return sorted(fused, key=lambda match: (-match.score, tie_order(match.note)))


def agreement_of(fused: Sequence[Match]) -> int:
    """Return 2 if the text list holds the keyword top, else 1, and 0 if no key matched."""
    for match in fused:
        by_keys, by_text = match.ranks
        if by_keys == 1:
            return 2 if by_text else 1
    return 0
