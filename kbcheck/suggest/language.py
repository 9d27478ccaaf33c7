"""Which languages a fleet is written in, and how common a word is in them."""

from __future__ import annotations

import math
import unicodedata
from collections import Counter
from collections.abc import Iterable, Sequence
from functools import cache

from kbcheck.note.words import fold, tokens
from kbcheck.suggest.grammar import FUNCTION_WORDS
from kbcheck.suggest.wordlists import commonest, frequencies, listed_languages, words_down_to

ENGLISH, PORTUGUESE, SPANISH = "en", "pt", "es"

_TRIED_FIRST = (ENGLISH, PORTUGUESE, SPANISH, "fr", "de", "it")
_LEAST_COMPOUND_ZIPF = 2.3  # below it are typos and handles, such as `gameover`
_SIGNATURE_WORDS = 100
_LEAST_SHARE = 0.1
_MOST_UNPLACED = 0.4
_PER_BILLION = 1e9


@cache
def _signature(code: str) -> frozenset[str]:
    return frozenset(fold(word) for word in commonest(code, _SIGNATURE_WORDS) if word.isalpha())


def _votes(samples: Sequence[set[str]], codes: Iterable[str]) -> Counter[str]:
    signatures = {code: _signature(code) for code in codes}
    votes: Counter[str] = Counter()
    for sample in samples:
        best = max(signatures, key=lambda code: len(sample & signatures[code]))
        if len(sample & signatures[best]) > max(1, len(sample) / 10):
            votes[best] += 1
    return votes


def detect_languages(texts: Iterable[str]) -> tuple[str, ...]:
    """The languages of at least a tenth of these texts, commonest first. With no sign, `kb`'s own two."""
    samples = [sample for text in texts if len(sample := set(tokens(text))) > 3]
    votes = _votes(samples, _TRIED_FIRST)
    if len(samples) > 3 and votes.total() < (1 - _MOST_UNPLACED) * len(samples):
        votes = _votes(samples, (*_TRIED_FIRST, *listed_languages()))
    found = tuple(code for code, count in votes.most_common() if count >= _LEAST_SHARE * votes.total())
    return found or (ENGLISH, PORTUGUESE)


class Languages:
    def __init__(self, codes: Sequence[str]) -> None:
        self.codes = tuple(codes)
        self._tables = [frequencies(code) for code in codes]
        # For a language whose grammar is not listed, its commonest words stand in.
        others = [_signature(code) for code in codes if code not in (ENGLISH, PORTUGUESE)]
        self.function_words = FUNCTION_WORDS.union(*others)

    def frequency(self, word: str) -> float:
        """The word's share of running text, in the fleet's language that uses it most. Accents count."""
        word = _listed_form(word)
        return max(table.get(word, 0.0) for table in self._tables)

    def zipf(self, word: str) -> float:
        """Log10 of the uses in a billion words: 6 for `time`, 4 for `backup`, 0 for a word not listed."""
        frequency = self.frequency(word)
        return math.log10(frequency * _PER_BILLION) if frequency else 0.0

    def of_sentence(self, words: Iterable[str]) -> str:
        """One of the fleet's own."""
        return self.codes[0] if len(self.codes) == 1 else _likeliest(self.codes, words)

    def of(self, words: Iterable[str]) -> str:
        """The language that these words are likeliest in."""
        return _likeliest(tuple(dict.fromkeys((*self.codes, ENGLISH, PORTUGUESE))), words)


def _likeliest(codes: Sequence[str], words: Iterable[str]) -> str:
    listed = [_listed_form(word) for word in words]
    return max(codes, key=lambda code: sum(math.log(frequencies(code).get(word, 1e-8)) for word in listed))


def is_word_in(code: str, word: str) -> bool:
    return _listed_form(word) in frequencies(code)


def is_english_compound(word: str) -> bool:
    """Many, such as `carryover`, are too rare for the small list."""
    return is_word_in(ENGLISH, word) or _listed_form(word) in words_down_to(ENGLISH, _LEAST_COMPOUND_ZIPF)


def _listed_form(word: str) -> str:
    return word.lower() if word.isascii() else unicodedata.normalize("NFC", word).casefold()
