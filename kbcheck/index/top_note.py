"""The first note for each of very many questions, however many notes share their words and phrases."""

from __future__ import annotations

from collections import Counter

from kbcheck.index.keywords import COMMON_FROM, KeywordIndex, Words, best_first
from kbcheck.index.terms import anchors_in

_Points = dict[str, float]  # by note


class TopNoteLookup:
    """The same as `index.rank(asked, 1)`. What many notes have is added up once, for all the questions."""

    def __init__(self, index: KeywordIndex) -> None:
        self._index = index
        self._shapes: dict[str, set[tuple[int, int]]] = {}
        self._phrase_points: dict[str, _Points] = {}
        self._champions: dict[tuple[str, ...], str] = {}

    def of(self, asked: Words) -> tuple[str, float] | None:
        terms = [*asked, *self._phrases_in(asked)]
        parts = [self._points(term) for term in terms]
        contenders = {note_id for points in parts if len(points) < COMMON_FROM for note_id in points}
        # A note that has only common terms cannot pass their champion.
        if common := sorted(term for term in terms if len(self._points(term)) >= COMMON_FROM):
            contenders.add(self._champion(tuple(common)))
        return _best(contenders, parts) if contenders else None

    def _champion(self, terms: tuple[str, ...]) -> str:
        if terms not in self._champions:
            parts = [self._points(term) for term in terms]
            self._champions[terms], _ = _best({note_id for points in parts for note_id in points}, parts)
        return self._champions[terms]

    def _points(self, term: str) -> _Points:
        if " " not in term:
            return self._index.word_points(term)
        if term not in self._phrase_points:
            holders, worth = Counter(self._index.listings_of(term)), self._index.phrase_points(term)
            self._phrase_points[term] = {note_id: worth * times for note_id, times in holders.items()}
        return self._phrase_points[term]

    def _phrases_in(self, asked: Words) -> set[str]:
        """Cut the question to each shape that an anchor's phrases have, since shapes are few."""
        joined = " ".join(asked)
        found: set[str] = set()
        gaps = [at for at, character in enumerate(joined) if character == " "]
        for anchor in anchors_in(asked):
            phrases = self._index.phrases_at(anchor)
            if anchor not in self._shapes:
                self._shapes[anchor] = {(phrase.index(" "), len(phrase)) for phrase in phrases}
            cuts = (
                joined[gap - before : gap - before + length]
                for before, length in self._shapes[anchor]
                for gap in gaps
                if gap >= before
            )
            found.update(filter(phrases.__contains__, cuts))
        return found


def _best(contenders: set[str], parts: list[_Points]) -> tuple[str, float]:
    scores = dict.fromkeys(contenders, 0.0)
    for points in parts:
        for note_id in scores.keys() & points.keys():
            scores[note_id] += points[note_id]
    return best_first(scores, 1)[0]
