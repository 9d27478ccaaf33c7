"""K01: a key that the note already has."""

from __future__ import annotations

from collections.abc import Iterator

from kbcheck.linting.rule import NoteView, Options, Problem
from kbcheck.note.meaning import is_true_repeat
from kbcheck.note.model import DEAD, PHRASE, Key
from kbcheck.note.words import fold

# A key is compared with this many earlier keys of its term, at most.
_MOST_SENSES = 20
_ADVICE = "remove it, or write another way of asking; `kbcheck --fix` removes plain repeats"


def duplicate_key(view: NoteView, options: Options) -> Iterator[Problem]:
    keys, stopwords = view.note.keys, view.fleet_view.fleet.stopwords
    if len({key.term for key in keys}) == len(keys):
        return
    seen: dict[tuple[str, str], list[Key]] = {}
    for key in keys:
        if key.kind == DEAD:
            continue
        earlier = seen.setdefault((key.source, key.term), [])
        if first := next((one for one in earlier if is_true_repeat(key.text, one.text, stopwords)), None):
            same = "" if fold(first.text) == fold(key.text) else f" (both are indexed as `{key.term}`)"
            effect = "the phrase scores twice" if key.kind == PHRASE else "it adds nothing"
            repeats = "is already a key" if key.text == first.text else f"repeats `{first.text}`{same}"
            yield Problem(key.span, f"`{key.text}` {repeats}, so {effect}", _ADVICE, key)
        elif len(earlier) < _MOST_SENSES:
            earlier.append(key)
