"""A note's keyword score, term by term."""

from __future__ import annotations

from collections import Counter
from typing import NamedTuple

from kbcheck.index.arithmetic import FIELD_NAMES, PHRASE_WEIGHT, WORD_WEIGHTS
from kbcheck.index.keywords import KeywordIndex, Words
from kbcheck.index.terms import anchors_in
from kbcheck.note.model import PHRASE


class ScoreTerm(NamedTuple):
    """`points` is idf × weight × times. The terms of a note add up to its score."""

    term: str
    fields: tuple[str, ...]  # ("phrase",), or where the word stands: keyword, title, file name, purpose
    idf: float  # of a phrase, the mean of its words'
    weight: int
    times: int
    points: float


def explain(index: KeywordIndex, asked: Words, note_id: str) -> list[ScoreTerm]:
    """Phrases first, then words in the question's order."""
    terms = []
    joined = " ".join(asked)
    listed = (index.postings.get(anchor).get(note_id) for anchor in anchors_in(asked))
    phrases = Counter(phrase for lines in listed if lines for phrase in lines.split("\n") if phrase in joined)
    for phrase, times in sorted(phrases.items()):
        points = index.phrase_points(phrase)
        terms.append(
            ScoreTerm(phrase, (PHRASE,), points / PHRASE_WEIGHT, PHRASE_WEIGHT, times, points * times)
        )
    for word, times in Counter(asked).items():
        if bits := index.postings.get(word).get(note_id):
            fields = tuple(name for bit, name in FIELD_NAMES.items() if bits & bit)
            idf, weight = index.idf(word), WORD_WEIGHTS[bits]
            terms.append(ScoreTerm(word, fields, idf, weight, times, idf * weight * times))
    return terms
