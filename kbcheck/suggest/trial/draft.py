"""The fleet's index with the moves taken so far."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence

from kbcheck.index.keywords import KeywordIndex
from kbcheck.index.postings import Posting, Postings
from kbcheck.note.model import Note
from kbcheck.suggest.moves import Move, with_moves


def moved_notes(index: KeywordIndex, moves: Iterable[Move]) -> dict[str, Note]:
    """The notes whose keys the moves change, as they would be."""
    by_note: dict[str, list[Move]] = {}
    for move in moves:
        if move.old or move.new:
            by_note.setdefault(move.note_id, []).append(move)
    return {one: with_moves(index.note(one) or Note(), own, index.stopwords) for one, own in by_note.items()}


def index_with(
    index: KeywordIndex, moves: Sequence[Move], notes: Mapping[str, Note] | None = None
) -> KeywordIndex:
    """N stands still, as the gate holds it, so the moves cost only the questions that they reach."""
    added = [move.alias for move in moves if move.alias]
    aliases = (*index.aliases.aliases, *added) if added else None
    return index.what_if(notes or moved_notes(index, moves), aliases=aliases, size=index.size)


class DraftIndex:
    """Unlike a pile of what-ifs, this costs no more after ten thousand moves than after one.

    Taking a move spoils every index that the draft gave before.
    """

    def __init__(self, start: KeywordIndex) -> None:
        self._start = start
        self._postings = _Revised(start.postings)
        self._notes: dict[str, Note] = {}
        self.index = self._index(start)

    def note(self, note_id: str) -> Note:
        return self._notes.get(note_id) or self._start.note(note_id) or Note()

    def take(self, note_id: str, after: KeywordIndex) -> None:
        """`after` is a what-if on `self.index` that changes at most this note and the aliases."""
        note = self._notes[note_id] = after.note(note_id) or Note()
        self._postings.revise(after, note_id, bool(note.keys))
        self.index = self._index(after)

    def _index(self, like: KeywordIndex) -> KeywordIndex:
        return KeywordIndex(self._postings, self.note, like.aliases, like.stopwords, like.agents, like.size)


class _Revised:
    def __init__(self, under: Postings) -> None:
        self._under = under
        self._postings: dict[str, Posting] = {}
        self._is_entry: dict[str, bool] = {}
        self.entry_count = under.entry_count

    def revise(self, after: KeywordIndex, note_id: str, is_entry: bool) -> None:
        self._postings.update({term: after.postings.get(term) for term in after.changed_terms})
        self._is_entry[note_id] = is_entry
        self.entry_count = after.postings.entry_count

    def is_entry(self, note_id: str) -> bool:
        return self._is_entry[note_id] if note_id in self._is_entry else self._under.is_entry(note_id)

    def get(self, term: str) -> Posting:
        posting = self._postings.get(term)
        return self._under.get(term) if posting is None else posting
