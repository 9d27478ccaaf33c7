"""Reciprocal rank fusion of the keyword and text rankings."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from kbcheck.fleet.layout import tie_order
from kbcheck.search.keywords import KeywordIndex, Words
from kbcheck.search.text import TextIndex, TextMatch

RRF_K = 60
DEFAULT_TOP = 5
KEYWORD_FILES_PER_RESULT = 4
TEXT_CHUNKS_PER_RESULT = 6


class Fused(NamedTuple):
    note_id: str
    score: float
    ranks: tuple[int | None, ...]  # in each list that was fused; None where it is not in that list


class Retrieval(NamedTuple):
    fused: list[Fused]  # `ranks` is (keyword, text)
    by_keyword: list[tuple[str, float]]
    by_text: list[TextMatch]

    @property
    def agreement(self) -> int:
        """2 if the text list holds the keyword top, else 1; 0 if no entry scored."""
        if not self.by_keyword:
            return 0
        return 2 if any(match.note_id == self.by_keyword[0][0] for match in self.by_text) else 1


def fuse(rankings: Sequence[Iterable[str]]) -> list[Fused]:
    """A note counts once per list, at its first place there. Places are not renumbered."""
    ranks: dict[str, list[int | None]] = {}
    for which, ranking in enumerate(rankings):
        for rank, note_id in enumerate(ranking, 1):
            places = ranks.setdefault(note_id, [None] * len(rankings))
            places[which] = places[which] or rank
    fused = [
        Fused(note_id, sum(1 / (RRF_K + rank) for rank in places if rank), tuple(places))
        for note_id, places in ranks.items()
    ]
    return sorted(fused, key=lambda found: (-found.score, tie_order(found.note_id)))


def retrieve(keywords: KeywordIndex, text: TextIndex, asked: Words, top: int = DEFAULT_TOP) -> Retrieval:
    by_keyword = keywords.rank(asked, KEYWORD_FILES_PER_RESULT * top)
    by_text = text.search(asked, TEXT_CHUNKS_PER_RESULT * top)
    fused = fuse([[note_id for note_id, _ in by_keyword], [match.note_id for match in by_text]])
    return Retrieval(fused[:top], by_keyword, by_text)


KEYWORD, FUSED, ENGINE = "keyword", "fused", "engine"
DEPTH = 100


def keyword_ranking(index: KeywordIndex, asked: Words, top: int) -> list[tuple[str, float]]:
    return index.rank(asked, max(top, DEPTH))


def fused_ranking(found: Retrieval) -> list[tuple[str, float]]:
    """Every note that took part in the fusion. It begins with `found.fused`."""
    lists = [note_id for note_id, _ in found.by_keyword], [match.note_id for match in found.by_text]
    return [(fused.note_id, fused.score) for fused in fuse(lists)]
