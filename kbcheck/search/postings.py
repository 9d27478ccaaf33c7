"""Terms to notes, and scoring that takes no step for each note that has a common term."""

from collections.abc import Iterable, Mapping, Sequence
from functools import cache
from itertools import combinations
from typing import Any, NamedTuple, Protocol

from kbcheck.fleet.layout import base_of, species_of, tie_order
from kbcheck.note.model import Note
from kbcheck.search.terms import Terms, terms_of

Posting = Mapping[str, Any]  # by note id

NO_NOTES: Posting = {}
_MAX_DEPTH = 12  # a longer chain of overlays is folded into one

Points = Mapping[str, float]  # by note

# A term that this many entries have is common.
COMMON_FROM = 100


class Posted(NamedTuple):
    """What one note adds to an index."""

    is_entry: bool
    terms: Terms


def posted(note_id: str, note: Note, stopwords: frozenset[str]) -> Posted:
    return Posted(bool(note.keys), terms_of(note_id, note, stopwords))


class Postings(Protocol):
    @property
    def entry_count(self) -> int: ...

    def is_entry(self, note_id: str) -> bool: ...

    def get(self, term: str) -> Posting:
        """Return the notes that have the term. The caller must not change the result."""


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


class RevisedPostings:
    """Other postings that change in place. Unlike overlays, ten thousand changes cost no more than one."""

    def __init__(self, under: Postings) -> None:
        self._under = under
        self._postings: dict[str, Posting] = {}
        self._is_entry: dict[str, bool] = {}
        self.entry_count = under.entry_count

    def revise(self, overlay: Postings, terms: Iterable[str], note_id: str) -> None:
        """Take in an overlay on these postings, which changes these terms of one note."""
        self._postings.update({term: overlay.get(term) for term in terms})
        self._is_entry[note_id] = overlay.is_entry(note_id)
        self.entry_count = overlay.entry_count

    def is_entry(self, note_id: str) -> bool:
        return self._is_entry[note_id] if note_id in self._is_entry else self._under.is_entry(note_id)

    def get(self, term: str) -> Posting:
        posting = self._postings.get(term)
        return self._under.get(term) if posting is None else posting


@cache
def _group_of(note_id: str) -> tuple[str, str]:
    return base_of(note_id), species_of(note_id)


def best_by_group(rising: Sequence[str]) -> dict[tuple[str, str], str]:
    """Return the best note of each species in each base, from notes given worst first."""
    return dict(zip(map(_group_of, rising), rising, strict=True))  # later notes overwrite earlier ones


class CommonTerms:
    """Scores the terms that very many notes have, without a step for each of those notes.

    A note that has only such terms of a question cannot pass their leading notes. Those are found once
    for each set of terms, however many questions have that set.
    """

    def __init__(self, points: Mapping[str, Points]) -> None:
        """The owner of `points` adds each term to it before it asks about that term."""
        self._points = points
        self._leaders: dict[tuple[str, ...], list[str]] = {}

    def add_to(self, scores: dict[str, float], terms: Sequence[str]) -> dict[str, float]:
        """Return whole scores for enough notes to know the best two, and each base's best in each species.

        `scores` holds all that the question's other terms give.
        """
        scores = dict.fromkeys(self._leaders_of(tuple(sorted(terms))), 0.0) | scores
        self._add(scores, terms)
        return scores

    def _leaders_of(self, terms: tuple[str, ...]) -> list[str]:
        if terms not in self._leaders:
            if len(terms) == 1:
                scores = self._points[terms[0]]
            else:
                # A note that has just one of the terms cannot pass that term's leaders.
                notes = {note_id for term in terms for note_id in self._leaders_of((term,))}
                for term, other in combinations(set(terms), 2):
                    notes |= self._points[term].keys() & self._points[other].keys()
                scores = sums = dict.fromkeys(notes, 0.0)
                self._add(sums, terms)
            self._leaders[terms] = _leaders_among(scores)
        return self._leaders[terms]

    def _add(self, scores: dict[str, float], terms: Sequence[str]) -> None:
        for points in map(self._points.__getitem__, terms):
            for note_id in scores.keys() & points.keys():
                scores[note_id] += points[note_id]


def _leaders_among(scores: Points) -> list[str]:
    """Return the best two, and the best of each base in each species. Ties go as in a ranking."""
    # Within one base, ids sort as ties do. The second sort keeps that order among equal scores.
    rising = sorted(sorted(scores, reverse=True), key=scores.__getitem__)
    bests = list(best_by_group(rising).values())
    # The runner-up is the best of another group, or the second of the first note's own.
    first = min(bests, key=lambda note_id: (-scores[note_id], tie_order(note_id)))
    group = _group_of(first)
    rest = (note_id for note_id in reversed(rising) if note_id != first and _group_of(note_id) == group)
    return [*bests, next(rest, first)]
