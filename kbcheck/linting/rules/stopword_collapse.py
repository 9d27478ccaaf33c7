"""K02: keys that were written to differ and are indexed as one, or a key that loses its negation."""

from __future__ import annotations

from collections.abc import Iterator

from kbcheck.linting.rule import FleetView, NoteView, Options, Problem
from kbcheck.note.meaning import is_true_repeat, lost_negation, lost_parts, may_be_negated
from kbcheck.note.model import DEAD, PHRASE, Key
from kbcheck.note.words import fold

_Spellings = dict[str, tuple[str, Key]]  # the keys of one term, each with its note, by their folded text

# A key is compared with this many other spellings of its term, at most.
_MOST_SPELLINGS = 50


def stopword_collapse(view: NoteView, options: Options) -> Iterator[Problem]:
    stopwords = view.fleet_view.fleet.stopwords
    keys = view.note.keys
    losing = [
        key for key in keys if key.text != key.term and key.kind != DEAD and lost_parts(key.text, stopwords)
    ]
    if not losing:
        return
    own: dict[str, _Spellings] = {}
    for key in keys:
        if key.kind != DEAD:
            _add(own.setdefault(key.term, {}), view.id, key)
    neighbours = " ".join([key.text for key in keys])
    for key in losing:
        problem = _collapse(view, key, own[key.term])
        problem = problem or _collapse(view, key, view.fleet_view.shared(_spellings_in_fleet, key.term))
        if not problem and may_be_negated(key.text, stopwords):
            problem = _negation(view, key, neighbours)
        if problem:
            yield problem


def _collapse(view: NoteView, key: Key, spellings: _Spellings) -> Problem | None:
    stopwords = view.fleet_view.fleet.stopwords
    lost = lost_parts(key.text, stopwords)
    for note_id, twin in spellings.values():
        twin_lost = lost_parts(twin.text, stopwords)
        # Many notes share a word. That `e5-small` joins another note's plain `e5` surprises nobody.
        is_shared_word = note_id != view.id and key.kind != PHRASE and not twin_lost
        if not is_shared_word and not is_true_repeat(key.text, twin.text, stopwords):
            where = "" if note_id == view.id else f" in {note_id}"
            dropped = " and ".join(f"`{part}`" for part in sorted({*lost} ^ {*twin_lost} or {*lost}))
            return Problem(
                key.span,
                f"`{key.text}` and `{twin.text}`{where} are both indexed as `{key.term}`",
                f"the search drops {dropped}, so say the difference with a word that it keeps",
                key,
            )
    return None


def _negation(view: NoteView, key: Key, neighbours: str) -> Problem | None:
    index, fleet = view.fleet_view.index, view.fleet_view.fleet
    winner, _ = index.top_note(index.aliases.expand(tuple(key.words))) or (view.id, 0.0)
    # Where the winner has the same key, the negation is not why this note lost.
    works = winner == view.id or any(other.term == key.term for other in fleet.note(winner).keys)
    if works and not view.wants_info:
        return None
    negation = lost_negation(key.text, fleet.stopwords, neighbours)
    if negation is None:
        return None
    effect = "so it also matches the opposite question" if works else f"which leads to {winner}"
    return Problem(
        key.span,
        f"`{key.text}` loses `{negation}` and is indexed as `{key.term}`, {effect}",
        "say it with a word that the search keeps, such as `without`, `missing` or `falta`",
        key,
        is_info=works,
    )


def _add(spellings: _Spellings, note_id: str, key: Key) -> None:
    if len(spellings) < _MOST_SPELLINGS:
        spellings.setdefault(fold(key.text), (note_id, key))


def _spellings_in_fleet(fleet_view: FleetView, term: str) -> _Spellings:
    from kbcheck.index.terms import IN_KEYWORDS

    spellings: _Spellings = {}
    index = fleet_view.index
    if " " in term:
        holders = index.notes_with_phrase(term)
    else:
        holders = sorted(
            note_id for note_id, fields in index.postings.get(term).items() if fields & IN_KEYWORDS
        )
    for note_id in holders:
        for key in fleet_view.fleet.note(note_id).keys:
            if key.term == term and key.kind != DEAD:
                _add(spellings, note_id, key)
    return spellings
