"""What a word is. Every scorer, rule and suggestion goes through this module."""

from __future__ import annotations

import re
import unicodedata

from kbcheck.note.stopwords import STOPWORDS

_ASCII_TOKENS = bytes(
    ord(chr(code).lower()) if code < 128 and chr(code).isalnum() else ord(" ") for code in range(256)
)
# Accents fold on Latin and Greek letters only; elsewhere a mark spells the word.
_ACCENTED = "(?<=[a-z\u00df-\u02af\u0370-\u03ff\u1e00-\u1fff])[\u0300-\u036f]+"

# Normalising sorts each run of marks in quadratic time. No script stacks this many.
_LONG_RUN = 64
_PILE_OF_MARKS = rf"([^\w\x00-\x7f]{{{_LONG_RUN}}})[^\w\x00-\x7f]+"


class _Separators(dict[int, int]):
    """A `str.translate` table that turns all but letters, digits and spelling marks into spaces."""

    def __missing__(self, code: int) -> int:
        character = chr(code)
        is_selector = 0xFE00 <= code <= 0xFE0F or code >= 0xE0100
        is_mark = unicodedata.category(character) in ("Mn", "Mc") and not is_selector
        self[code] = code if character.isalnum() or is_mark else ord(" ")
        return self[code]


_SEPARATORS = _Separators()


def fold(text: str) -> str:
    """Text with case and accents set aside, the same whether it came composed or decomposed."""
    if text.isascii():
        return text.lower()
    if len(text) > _LONG_RUN:
        text = re.sub(_PILE_OF_MARKS, r"\1 ", text)
    decomposed = unicodedata.normalize("NFD", unicodedata.normalize("NFD", text).casefold())
    return unicodedata.normalize("NFC", re.sub(_ACCENTED, "", decomposed))


def tokens(text: str) -> list[str]:
    """The folded runs of letters and digits, with stopwords and single characters still in."""
    if not text.isascii():
        text = fold(text)
        if not text.isascii():
            return [run for run in text.translate(_SEPARATORS).split() if any(map(str.isalnum, run))]
    return text.encode().translate(_ASCII_TOKENS).decode().split()


def words(text: str, stopwords: frozenset[str] = STOPWORDS) -> tuple[str, ...]:
    """The words that the index keeps, in order, repeats included."""
    return tuple(
        [token for token in tokens(text) if token not in stopwords and (len(token) > 1 or token > "\x7f")]
    )
