"""The fleet's index with the moves taken so far."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from kbcheck.fleet.aliases import Alias
from kbcheck.index.keywords import KeywordIndex, Words
from kbcheck.index.postings import Posting, Postings
from kbcheck.index.terms import LINK_PREFIX
from kbcheck.note.model import PHRASE, Note
from kbcheck.suggest.moves import Move, with_moves

Matches = list[tuple[str, str]]


class DraftChange(NamedTuple):
    """Some moves laid over an index."""

    index: KeywordIndex  # type: ignore[assignment]  # tuples have a method of this name
    notes: dict[str, Note]
    words: list[str]  # whose postings differ
    phrases: list[str]  # added or removed, and what sets off a new alias


def change_of(index: KeywordIndex, moves: Sequence[Move], size: int | None) -> DraftChange:
    notes: dict[str, Note] = {}
    for move in moves:
        if not move.alias:
            note = notes.get(move.note_id) or index.note(move.note_id) or Note()
            notes[move.note_id] = with_moves(note, [move], index.stopwords)
    return change_to(index, notes, [move.alias for move in moves if move.alias], size)


def change_to(
    index: KeywordIndex, notes: dict[str, Note], aliases: Sequence[Alias], size: int | None
) -> DraftChange:
    after = index.what_if(notes, aliases=(*index.aliases.aliases, *aliases) if aliases else None, size=size)
    phrases = [" ".join(alias.trigger) for alias in aliases]
    for note_id, note in notes.items():
        differing = set(note.keys).symmetric_difference((index.note(note_id) or Note()).keys)
        phrases += [key.term for key in differing if key.kind == PHRASE]
    return DraftChange(after, notes, changed_words(after), phrases)


def changed_words(index: KeywordIndex) -> list[str]:
    """Those whose postings differ from its parent's, without anchors and links."""
    return sorted(
        term for term in index.changed_terms if " " not in term and not term.startswith(LINK_PREFIX)
    )


class Draft:
    """Unlike a pile of what-ifs, this costs no more after ten thousand changes than after one."""

    def __init__(self, start: KeywordIndex, size: int) -> None:
        self._start = start
        self._postings = _Revised(start.postings)
        self._notes: dict[str, Note] = {}
        self.index = self._index(start, size)

    def note(self, note_id: str) -> Note:
        return self._notes.get(note_id) or self._start.note(note_id) or Note()

    def take(self, change: DraftChange) -> None:
        self._postings.revise(change)
        self._notes.update(change.notes)
        self.index = self._index(change.index, self.index.size)

    def _index(self, like: KeywordIndex, size: int) -> KeywordIndex:
        return KeywordIndex(self._postings, self.note, like.aliases, like.stopwords, like.agents, size)


class Remembering(KeywordIndex):
    """A change's index that looks up a question's phrases again only if the change has one of them."""

    def __init__(self, index: KeywordIndex, changed: Sequence[str], matches: dict[Words, Matches]) -> None:
        super().__init__(index.postings, index.note, index.aliases, index.stopwords, index.agents, index.size)
        self._changed = changed
        self._matches = matches

    def phrases_in(self, asked: Words) -> Matches:
        if self._changed and any(map(" ".join(asked).__contains__, self._changed)):
            return super().phrases_in(asked)
        matches = self._matches.get(asked)
        if matches is None:
            matches = self._matches[asked] = super().phrases_in(asked)
        return matches


class _Revised:
    def __init__(self, under: Postings) -> None:
        self._under = under
        self._postings: dict[str, Posting] = {}
        self._is_entry: dict[str, bool] = {}
        self.entry_count = under.entry_count

    def revise(self, change: DraftChange) -> None:
        postings = change.index.postings
        self._postings.update({term: postings.get(term) for term in change.index.changed_terms})
        self._is_entry.update({note_id: bool(note.keys) for note_id, note in change.notes.items()})
        self.entry_count = postings.entry_count

    def is_entry(self, note_id: str) -> bool:
        return self._is_entry[note_id] if note_id in self._is_entry else self._under.is_entry(note_id)

    def get(self, term: str) -> Posting:
        posting = self._postings.get(term)
        if posting is None:
            posting = self._postings[term] = self._under.get(term)
        return posting
