"""The constants and formulas of `kb`'s keyword ranking."""

from __future__ import annotations

import math

from kbcheck.index.terms import IN_KEYWORDS, IN_PURPOSE, IN_STEM, IN_TITLE

PHRASE_WEIGHT = 10
FIELD_WEIGHTS = {IN_KEYWORDS: 6, IN_TITLE: 3, IN_STEM: 3, IN_PURPOSE: 1}
FIELD_NAMES = {IN_KEYWORDS: "keyword", IN_TITLE: "title", IN_STEM: "file name", IN_PURPOSE: "purpose"}
# The weight of a word, by the bits of the fields that have it.
WORD_WEIGHTS = [sum(weight for bit, weight in FIELD_WEIGHTS.items() if bits & bit) for bits in range(16)]

# `kb` measured this floor on a fleet of this many entries, and scales it as a rare word's idf scales.
CALIBRATED_FLOOR = 17.5
CALIBRATED_ENTRIES = 226
FEWEST_ENTRIES_FOR_A_HIT = 2

HIT, GUESS, NOTHING = "hit", "guess", "nothing"

# Every addend is a multiple of this, so sums are exact: a tie is a tie in whatever order it was added up.
_GRAIN = 2.0**-30


def exact(value: float) -> float:
    return round(value / _GRAIN) * _GRAIN


def idf(entries: int, having: int) -> float:
    return exact(math.log(1 + entries / (1 + having)))


def floor_for(entries: int) -> float:
    return CALIBRATED_FLOOR * math.log(1 + entries / 2) / math.log(1 + CALIBRATED_ENTRIES / 2)


def verdict_for(score: float, floor: float, entries: int) -> str:
    if not score:
        return NOTHING
    return HIT if score >= floor and entries >= FEWEST_ENTRIES_FOR_A_HIT else GUESS
