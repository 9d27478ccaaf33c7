"""Split a line into keys, and say what the index makes of each."""

from __future__ import annotations

from kbcheck.note.model import DEAD, KEYWORD, PHRASE, SEARCH_FOR, Key
from kbcheck.note.words import words

_BULLETS = "-*+"
_WRAPPING = '`"*. \t\u00a0'


def make_key(
    text: str,
    stopwords: frozenset[str],
    line: int = 0,
    column: int = 0,
    end_column: int = 0,
    source: str = SEARCH_FOR,
) -> Key:
    left = words(text, stopwords)
    if len(left) > 1:
        kind = PHRASE
    elif left and len(text.split()) == 1:
        kind = KEYWORD
    else:
        kind = DEAD
    return Key(text, " ".join(left), kind, line, column, end_column, source)


def split_keys(text: str, start: int, line: int, stopwords: frozenset[str]) -> list[Key]:
    """The keys of `text[start:]`, placed in that text."""
    keys = []
    for piece in text[start:].replace(";", ",").split(","):
        unwrapped = piece.lstrip().lstrip(_BULLETS).lstrip(_WRAPPING)
        key = unwrapped.rstrip().rstrip(_WRAPPING)
        if key:
            column = start + len(piece) - len(unwrapped) + 1
            keys.append(make_key(key, stopwords, line, column, column + len(key)))
        start += len(piece) + 1
    return keys
