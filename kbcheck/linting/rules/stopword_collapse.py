"""K02: a live key that no longer says what was written once its stopwords are gone."""

from __future__ import annotations

from collections.abc import Iterable, Iterator

from kbcheck.linting.rule import FleetView, NoteView, Options, Problem
from kbcheck.note.meaning import lost_negation, lost_qualifiers, may_lose_meaning
from kbcheck.note.model import DEAD, PHRASE, Key

_Senses = dict[frozenset[str], tuple[str, Key]]  # a key of one term, and its note, for each set of lost words


def check(view: NoteView, options: Options) -> Iterator[Problem]:
    keys = view.note.keys
    if not may_lose_meaning(" ".join([key.text for key in keys if key.text != key.term]), ""):
        return
    stopwords = view.fleet_view.fleet.stopwords
    own: dict[str, _Senses] = {}
    for key in keys:
        if key.kind == DEAD or not may_lose_meaning(key.text, key.term):
            continue
        if negation := lost_negation(key.text, stopwords):
            message = f"`{key.text}` loses `{negation}` and is indexed as `{key.term}`, its opposite"
            advice = "say it with a word that is kept, such as `without` or `proibido`"
            yield Problem(key.span, message, advice, key)
        elif lost := lost_qualifiers(key.text, stopwords):
            own = own or _senses(((view.id, other) for other in keys), stopwords)
            senses = own[key.term]
            if len(senses) == 1 and key.kind == PHRASE:
                senses = view.fleet_view.shared(_senses_in_fleet, key.term)
            if other := next(((words, *twin) for words, twin in senses.items() if words != lost), None):
                other_lost, note_id, twin = other
                where = "" if note_id == view.id else f" in {note_id}"
                dropped = ", ".join(f"`{word}`" for word in sorted(lost ^ other_lost))
                message = f"`{key.text}` and `{twin.text}`{where} are both indexed as `{key.term}`"
                yield Problem(
                    key.span, message, f"kb drops {dropped}; tell them apart with a word it keeps", key
                )


def _senses(keys: Iterable[tuple[str, Key]], stopwords: frozenset[str]) -> dict[str, _Senses]:
    by_term: dict[str, _Senses] = {}
    for note_id, key in keys:
        if key.kind != DEAD:
            by_term.setdefault(key.term, {}).setdefault(lost_qualifiers(key.text, stopwords), (note_id, key))
    return by_term


def _senses_in_fleet(fleet_view: FleetView, phrase: str) -> _Senses:
    """Two senses give every key a twin, so no more notes are read after that."""
    senses: _Senses = {}
    for note_id in fleet_view.index.notes_with_phrase(phrase):
        keys = ((note_id, key) for key in fleet_view.fleet.note(note_id).keys if key.term == phrase)
        senses = _senses(keys, fleet_view.fleet.stopwords)[phrase] | senses
        if len(senses) > 1:
            break
    return senses
