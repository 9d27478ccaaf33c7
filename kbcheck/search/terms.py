"""The formulas of `kb`'s keyword ranking, and what a note posts to the index."""

import math
from collections.abc import Sequence
from itertools import pairwise
from typing import Any, Final, Literal

from kbcheck.files.paths import composed
from kbcheck.fleet.layout import stem_of, without_suffix
from kbcheck.note.model import KEYWORD, PHRASE, Note
from kbcheck.note.words import fold, words

# A term is one of:
# - a word, posted with the bits of the fields that have it;
# - an anchor, the letters on each side of a phrase's first space, posted with the phrases, a line each.
#   A phrase matches by substring, so a match always spans the gap between two of the question's words;
# - `[[name`, posted by every note that links to that name.
IN_KEYWORDS, IN_TITLE, IN_STEM, IN_PURPOSE = 1, 2, 4, 8
LINK_PREFIX = "[["

_ANCHOR_LETTERS = 3
_ASCII_CUTS, _ALL_CUTS = (
    ([slice(-size, None) for size in sizes], [slice(size) for size in sizes])
    for sizes in (range(2, _ANCHOR_LETTERS + 1), range(1, _ANCHOR_LETTERS + 1))
)

Terms = dict[str, Any]

PHRASE_WEIGHT = 10
FIELD_WEIGHTS = {IN_KEYWORDS: 6, IN_TITLE: 3, IN_STEM: 3, IN_PURPOSE: 1}
FIELD_NAMES = {IN_KEYWORDS: "keyword", IN_TITLE: "title", IN_STEM: "file name", IN_PURPOSE: "purpose"}
# The weight of a word, by the bits of the fields that have it.
WORD_WEIGHTS = [sum(weight for bit, weight in FIELD_WEIGHTS.items() if bits & bit) for bits in range(16)]

# `kb` measured this floor on a fleet of this many entries, and scales it as a rare word's idf scales.
CALIBRATED_FLOOR = 17.5
CALIBRATED_ENTRIES = 226
FEWEST_ENTRIES_FOR_A_HIT = 2

Verdict = Literal["hit", "guess", "nothing"]
HIT: Final = "hit"
GUESS: Final = "guess"
NOTHING: Final = "nothing"

# Every addend is a multiple of this, so sums are exact: a tie is a tie in whatever order it was added up.
_GRAIN = 2.0**-30


def terms_of(note_id: str, note: Note, stopwords: frozenset[str]) -> Terms:
    terms: Terms = {link_term(link.target): 1 for link in note.links if link.target}
    terms.update((link_term(link.path), 1) for link in note.file_links)
    if not note.keys:
        return terms
    for key in note.keys:
        if key.kind == KEYWORD:
            terms[key.term] = IN_KEYWORDS
        elif key.kind == PHRASE:
            anchor = anchor_of(key.term)
            terms[anchor] = f"{terms[anchor]}\n{key.term}" if anchor in terms else key.term
    fields = (
        (note.title_words, IN_TITLE),
        (words(stem_of(note_id), stopwords), IN_STEM),
        (note.purpose_words, IN_PURPOSE),
    )
    for field_words, bit in fields:
        for word in field_words:
            terms[word] = terms.get(word, 0) | bit
    return terms


def link_term(target: str) -> str:
    """Return the one term for all ways to write a link to a file of this name."""
    name = without_suffix(fold(composed(target).rpartition("/")[2]))
    return LINK_PREFIX + "_".join(name.split())


def is_anchor(term: str) -> bool:
    return " " in term


def anchor_of(phrase: str) -> str:
    first, second = phrase.split(" ", 2)[:2]
    return f"{first[-_ANCHOR_LETTERS:]} {second[:_ANCHOR_LETTERS]}"


def anchors_in(asked: Sequence[str]) -> set[str]:
    """Return the anchor of every phrase that could be a substring of these words."""
    anchors = set()
    for before, after in pairwise(asked):
        # Only outside ASCII can a word be a single character.
        ends, starts = _ASCII_CUTS if before.isascii() and after.isascii() else _ALL_CUTS
        for end in ends:
            for start in starts:
                anchors.add(f"{before[end]} {after[start]}")
    return anchors


def exact(value: float) -> float:
    return round(value / _GRAIN) * _GRAIN


def idf(entries: int, having: int) -> float:
    return exact(math.log(1 + entries / (1 + having)))


def floor_for(entries: int) -> float:
    return CALIBRATED_FLOOR * math.log(1 + entries / 2) / math.log(1 + CALIBRATED_ENTRIES / 2)


def verdict_for(score: float, floor: float, entries: int) -> Verdict:
    if not score:
        return NOTHING
    return HIT if score >= floor and entries >= FEWEST_ENTRIES_FOR_A_HIT else GUESS
