"""Terms to notes: in memory, or as a few notes laid over other postings."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple, Protocol

from kbcheck.index.terms import Terms, terms_of
from kbcheck.note.model import Note

Posting = Mapping[str, Any]  # by note id

NO_NOTES: Posting = {}
_MAX_DEPTH = 12


class Posted(NamedTuple):
    is_entry: bool
    terms: Terms


def posted(note_id: str, note: Note, stopwords: frozenset[str]) -> Posted:
    return Posted(bool(note.keys), terms_of(note_id, note, stopwords))


class Postings(Protocol):
    @property
    def entry_count(self) -> int: ...

    def is_entry(self, note_id: str) -> bool: ...

    def get(self, term: str) -> Posting:
        """The notes that have the term. The caller must not change the result."""


class MemoryPostings:
    def __init__(self, notes: Iterable[tuple[str, Posted]]) -> None:
        self._entries: set[str] = set()
        self._postings: dict[str, dict[str, Any]] = {}
        postings = self._postings
        for note_id, (is_entry, terms) in notes:
            if is_entry:
                self._entries.add(note_id)
            for term, value in terms.items():
                if term in postings:
                    postings[term][note_id] = value
                else:
                    postings[term] = {note_id: value}

    @property
    def entry_count(self) -> int:
        return len(self._entries)

    def is_entry(self, note_id: str) -> bool:
        return note_id in self._entries

    def get(self, term: str) -> Posting:
        return self._postings.get(term, NO_NOTES)


class OverlayPostings:
    """Other postings with some notes replaced, added or (where None) removed, for the cost of those notes."""

    def __init__(self, under: Postings, changes: Mapping[str, Posted | None]) -> None:
        self._depth: int = under._depth + 1 if isinstance(under, OverlayPostings) else 1
        if self._depth > _MAX_DEPTH:
            while isinstance(under, OverlayPostings):
                changes = {**under._changes, **changes}
                under = under._under
            self._depth = 1
        self._under: Postings = under
        self._changes: Mapping[str, Posted | None] = changes
        self._hidden = set(changes)
        self._added = MemoryPostings((note_id, new) for note_id, new in changes.items() if new)
        self._merged: dict[str, Posting] = {}
        self.entry_count = under.entry_count - sum(map(under.is_entry, changes)) + self._added.entry_count

    def is_entry(self, note_id: str) -> bool:
        return (self._added if note_id in self._hidden else self._under).is_entry(note_id)

    def get(self, term: str) -> Posting:
        posting = self._merged.get(term)
        if posting is None:
            posting, added = self._under.get(term), self._added.get(term)
            if added or (posting and not posting.keys().isdisjoint(self._hidden)):
                merged = dict(posting)
                for note_id in posting.keys() & self._hidden:
                    del merged[note_id]
                merged.update(added)
                posting = merged
            if posting:  # most terms that are asked for are anchors that no note has
                self._merged[term] = posting
        return posting
