"""W07: a dead key is in neither the keyword index nor the phrase index."""

from __future__ import annotations

from collections.abc import Iterator

from kbcheck.linting.rule import NoteView, Options, Problem
from kbcheck.note.meaning import lost_negation, lost_qualifiers
from kbcheck.note.model import DEAD, Key


def check(view: NoteView, options: Options) -> Iterator[Problem]:
    if not view.is_exempt:
        for key in view.note.keys:
            if key.kind == DEAD:
                yield Problem(key.span, *_describe(key, view.whole.fleet.stopwords), key)


def _describe(key: Key, stopwords: frozenset[str]) -> tuple[str, str]:
    dead = f"`{key.text}` can never match"
    if not key.term:
        advice = "stopwords, symbols and single letters are dropped; spell it out, or remove it"
        return f"{dead}: no word is left of it", advice
    if negation := lost_negation(key.text, stopwords):
        return (
            f"{dead}: without `{negation}` only `{key.term}` is left, which is its opposite",
            "negate it with a word that is kept, such as `without` or `proibido`; do not just shorten it",
        )
    message = f"{dead}: only `{key.term}` is left, and a phrase needs two words"
    if lost_qualifiers(key.text, stopwords):
        return message, "what was dropped is a stopword that carries meaning; say it with a word that is kept"
    return message, "use that one word by itself if it says the same, or add a word that is not a stopword"
