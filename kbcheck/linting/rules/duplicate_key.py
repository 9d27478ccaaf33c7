"""K01: a key that the note already has."""

from __future__ import annotations

from collections.abc import Iterator

from kbcheck.linting.rule import NoteView, Options, Problem
from kbcheck.note.model import DEAD, PHRASE, Key
from kbcheck.note.words import fold


def check(view: NoteView, options: Options) -> Iterator[Problem]:
    keys = view.note.keys
    if len({key.term for key in keys}) == len(keys):
        return
    seen: dict[tuple[str, str], Key] = {}
    for key in keys:
        first = seen.setdefault((key.source, key.term), key) if key.kind != DEAD else key
        if first is not key:
            same = "" if fold(first.text) == fold(key.text) else f" (both are indexed as `{key.term}`)"
            effect = "the phrase scores twice" if key.kind == PHRASE else "it adds nothing"
            message = f"`{key.text}` repeats `{first.text}`{same}, so {effect}"
            yield Problem(key.span, message, "remove it, or use its place for another way of asking", key)
