"""K14: a key in a script that is written without spaces, which no sentence can match."""

from __future__ import annotations

from collections.abc import Iterator

from kbcheck.linting.rule import NoteView, Options, Problem
from kbcheck.note.model import DEAD, Key, Note

# Thai and Lao, Tibetan, Burmese, Khmer, then kana and Han. Korean has spaces.
_UNSPACED = ((0xE00, 0x109F), (0x1780, 0x17FF), (0x3040, 0x30FF), (0x3400, 0x9FFF), (0x20000, 0x323AF))


def unspaced_key(view: NoteView, options: Options) -> Iterator[Problem]:
    for key in unspaced_keys(view.note):
        yield Problem(
            key.span,
            f"`{key.text}` matches only when asked alone or between spaces, never inside a sentence",
            "put spaces between the words of a question, or add keys in a language that has spaces",
            key,
        )


def unspaced_keys(note: Note) -> list[Key]:
    return [
        key
        for key in note.keys
        if not key.term.isascii()
        and key.kind != DEAD
        and any(first <= ord(letter) <= last for letter in key.term for first, last in _UNSPACED)
    ]
