"""K02: a live key that no longer says what was written once its stopwords are gone."""

from __future__ import annotations

from collections.abc import Iterator

from kbcheck.linting.rule import FleetView, NoteView, Options, Problem
from kbcheck.note.meaning import lost_negation, lost_qualifiers, may_lose_meaning
from kbcheck.note.model import DEAD, PHRASE, Key

# One rival makes the point, and a phrase that a thousand notes share must not load them all.
_RIVALS_READ = 100


def check(view: NoteView, options: Options) -> Iterator[Problem]:
    if not may_lose_meaning(" ".join([key.text for key in view.note.keys if key.text != key.term]), ""):
        return
    stopwords = view.whole.fleet.stopwords
    by_term: dict[str, dict[str, Key]] = {}
    for key in view.note.keys:
        if key.kind == DEAD or not may_lose_meaning(key.text, key.term):
            continue
        if negation := lost_negation(key.text, stopwords):
            message = f"`{key.text}` loses `{negation}` and is indexed as `{key.term}`, its opposite"
            yield Problem(
                key.span, message, "say it with a word that is kept, such as `without` or `proibido`", key
            )
        elif lost := lost_qualifiers(key.text, stopwords):
            by_term = by_term or _by_term(view.note.keys)
            for where, twin in _twins(view, key, by_term):
                if (other := lost_qualifiers(twin.text, stopwords)) != lost:
                    dropped = ", ".join(f"`{word}`" for word in sorted(lost ^ other))
                    message = f"`{key.text}` and `{twin.text}`{where} are both indexed as `{key.term}`"
                    yield Problem(
                        key.span, message, f"kb drops {dropped}; tell them apart with a word it keeps", key
                    )
                    break


def _by_term(keys: tuple[Key, ...]) -> dict[str, dict[str, Key]]:
    by_term: dict[str, dict[str, Key]] = {}
    for key in keys:
        if key.kind != DEAD:
            by_term.setdefault(key.term, {}).setdefault(key.text, key)
    return by_term


def _twins(view: NoteView, key: Key, by_term: dict[str, dict[str, Key]]) -> Iterator[tuple[str, Key]]:
    """Keys with the same term: in this note first, then in others."""
    yield from (("", twin) for twin in by_term[key.term].values())
    if key.kind == PHRASE:
        spellings = view.whole.shared(_spellings, key.term)
        yield from ((f" in {note_id}", twin) for note_id, twin in spellings if note_id != view.id)


def _spellings(whole: FleetView, phrase: str) -> list[tuple[str, Key]]:
    """One key, and its note, for each way in which the fleet writes the phrase."""
    found: dict[str, tuple[str, Key]] = {}
    for note_id in whole.index.notes_with_phrase(phrase)[:_RIVALS_READ]:
        for key in whole.fleet.note(note_id).keys:
            if key.term == phrase:
                found.setdefault(key.text, (note_id, key))
    return list(found.values())
