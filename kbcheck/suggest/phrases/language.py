"""Which language a text is in, and how common a word is in it. The figures are wordfreq's."""

from __future__ import annotations

import math
from collections.abc import Collection, Iterable
from functools import cache

import wordfreq

from kbcheck.note.words import fold
from kbcheck.suggest.phrases.grammar import FUNCTION_WORDS

ENGLISH, PORTUGUESE = "en", "pt"

_SMALL = "small"  # the lists of the words met once in a million or more
_PER_BILLION = 1e9
_USUAL = (ENGLISH, PORTUGUESE, "es", "fr", "de", "it", "ca")
# Each list takes a moment to load, so these are tried only on a text that is in none of the usual ones.
_OTHER_LATIN = ("nl", "sv", "pl", "tr", "id")
_OTHER_SCRIPTS = ("ru", "uk", "bg", "el", "ar", "fa", "he", "hi", "bn", "ko")
_COMMONEST = 100
_FEWEST_SIGNS = 3
_FEWEST_WORDS_TO_LOOK_FURTHER = 15
_CLEAR_SHARE = 0.1  # of a text's first distinct words, among a language's commonest


@cache
def frequencies(code: str) -> dict[str, float]:
    """Each word's share of running text."""
    return wordfreq.get_frequency_dict(code, _SMALL)


def zipf(word: str, codes: Iterable[str]) -> float:
    """Log10 of the uses in a billion words, where it is commonest: 6 for `time`, 4 for `backup`, or 0."""
    folded = fold(word)
    frequency = max(_folded_frequencies(code).get(folded, 0.0) for code in codes)
    return math.log10(frequency * _PER_BILLION) if frequency else 0.0


@cache
def function_words(code: str) -> frozenset[str]:
    """For a language whose grammar is not listed, its commonest words stand in."""
    return FUNCTION_WORDS if code in (ENGLISH, PORTUGUESE) else FUNCTION_WORDS | _commonest(code)


def language_of(tokens: Collection[str]) -> str | None:
    """From a text's distinct folded tokens; None where they give no sign."""

    def signs(code: str) -> int:
        return len(_commonest(code).intersection(tokens))

    clear = max(_FEWEST_SIGNS, _CLEAR_SHARE * len(tokens))
    if signs(ENGLISH) >= 2 * clear:  # spares loading the other lists
        return ENGLISH
    best = max(_USUAL, key=signs)
    if signs(best) < clear and len(tokens) >= _FEWEST_WORDS_TO_LOOK_FURTHER:
        is_latin = 2 * sum(map(str.isascii, tokens)) > len(tokens)
        if 2 * sum(token in frequencies(best) for token in tokens) < len(tokens):
            best = max((best, *(_OTHER_LATIN if is_latin else _OTHER_SCRIPTS)), key=signs)
    return best if signs(best) >= _FEWEST_SIGNS else None


@cache
def _folded_frequencies(code: str) -> dict[str, float]:
    """The index folds accents, and people leave them out, so `versao` is as common as `versão`."""
    if code == ENGLISH:
        return frequencies(code)
    return {fold(word): frequency for word, frequency in reversed(frequencies(code).items())}


@cache
def _commonest(code: str) -> frozenset[str]:
    listed = wordfreq.top_n_list(code, _COMMONEST, _SMALL)
    if code not in (ENGLISH, PORTUGUESE):
        wordfreq.get_frequency_list.cache_clear()  # some megabytes each, and most are never used again
    return frozenset(fold(word) for word in listed if word.isalpha())
