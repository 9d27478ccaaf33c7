"""Which languages a fleet is written in, and how common a word is in them."""

from __future__ import annotations

import gzip
import math
import os
import unicodedata
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from functools import cache
from importlib.util import find_spec
from itertools import chain, islice

import msgpack

from kbcheck.errors import KbcheckError
from kbcheck.note.words import fold, tokens
from kbcheck.suggest.phrases.grammar import FUNCTION_WORDS

_SMALL = "small"  # the lists of the words met once in a million or more
_SUFFIX = ".msgpack.gz"
_HEADER = {"format": "cB", "version": 1}
_BANDS_PER_TENFOLD = 100


@cache
def listed_languages() -> list[str]:
    names = (name for name in os.listdir(_directory()) if name.startswith(f"{_SMALL}_"))
    return sorted(name.removeprefix(f"{_SMALL}_").removesuffix(_SUFFIX) for name in names)


def commonest(code: str, count: int) -> list[str]:
    return list(islice(chain.from_iterable(_bands(code)), count))


@cache
def frequencies(code: str) -> dict[str, float]:
    """Each word's share of running text."""
    found: dict[str, float] = {}
    for number, band in enumerate(_bands(code)):
        found.update(dict.fromkeys(band, 10 ** (-number / _BANDS_PER_TENFOLD)))
    return found


def _bands(code: str) -> Iterator[list[str]]:
    """A header, then a list of words for each step down in frequency, as `wordfreq.read_cBpack` says."""
    path = os.path.join(_directory(), f"{_SMALL}_{code}{_SUFFIX}")
    with gzip.open(path) as file:
        unpacker = msgpack.Unpacker(file, read_size=1 << 14)
        unpacker.read_array_header()
        if unpacker.unpack() != _HEADER:
            raise KbcheckError(f"{path} is in a format that kbcheck does not know; install wordfreq 3")
        yield from unpacker


@cache
def _directory() -> str:
    spec = find_spec("wordfreq")
    if spec is None or spec.origin is None:
        raise KbcheckError("suggestions need the wordfreq package; install kbcheck with its dependencies")
    return os.path.join(os.path.dirname(spec.origin), "data")


ENGLISH, PORTUGUESE, SPANISH = "en", "pt", "es"

# Zipf values: under the first, a word is a term of art; from the last on, anyone says it about anything.
TECHNICAL_ZIPF, SPECIAL_ZIPF, COMMON_ZIPF, EVERYDAY_ZIPF = 3.0, 3.7, 4.6, 5.3

_TRIED_FIRST = (ENGLISH, PORTUGUESE, SPANISH, "fr", "de", "it")
_SIGNATURE_WORDS = 100
_LEAST_SHARE = 0.1
_MOST_UNPLACED = 0.4
# To tell one note's language: its distinct words, and how many are among a language's commonest.
_FEWEST_WORDS, _FEWEST_SIGNS, _FAMILIAR_SHARE, _CLEAR_LEAD = 15, 6, 0.25, 1.5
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


def other_language(text: str, known: Sequence[str]) -> str | None:
    """The language of a text that is plainly in none of the known ones."""
    found = set(tokens(text))

    def signs(code: str) -> int:
        return len(found & _signature(code))

    familiar = max(map(signs, known))
    if len(found) < _FEWEST_WORDS or familiar >= _FAMILIAR_SHARE * len(found):
        return None
    best = max((*_TRIED_FIRST, *listed_languages()), key=signs)
    return best if signs(best) >= max(_FEWEST_SIGNS, _CLEAR_LEAD * familiar) else None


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

    def oddness(self, word: str) -> float:
        """From 1 for a special word, to 0 or less for an everyday one."""
        return (EVERYDAY_ZIPF - max(self.zipf(word), SPECIAL_ZIPF)) / (EVERYDAY_ZIPF - SPECIAL_ZIPF)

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


def _listed_form(word: str) -> str:
    return word.lower() if word.isascii() else unicodedata.normalize("NFC", word).casefold()
