"""Postings in the cache, so that a run looks up a few terms instead of loading the fleet.

The file holds the postings of one recent state of the fleet. Any snapshot is that state plus an
overlay of the notes that differ; the file catches up only when the overlay grows large.
"""

from __future__ import annotations

import sqlite3
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress

from kbcheck.cache.directory import FAULTS, connect, discard, is_damage
from kbcheck.index.postings import MemoryPostings, OverlayPostings, Posted, Posting, Postings
from kbcheck.index.shards import SCHEMA, StoredPostings

OVERLAY_LIMIT = 24

Post = Callable[[list[str]], Iterator[tuple[str, Posted]]]


class CachedPostings:
    """The postings of the notes in `content_ids`. On any fault in the file it builds them in memory."""

    def __init__(self, path: str, content_ids: Mapping[str, str], post: Post, overlay_limit: int) -> None:
        self._path = path
        self._content_ids = content_ids
        self._post = post
        self.connection = connect(path, SCHEMA)
        try:
            self._postings = self._open(overlay_limit)
        except FAULTS as error:
            self._fall_back(error)

    @property
    def entry_count(self) -> int:
        return self._postings.entry_count

    def is_entry(self, note_id: str) -> bool:
        return self._postings.is_entry(note_id)

    def get(self, term: str) -> Posting:
        try:
            return self._postings.get(term)
        except FAULTS as error:
            return self._fall_back(error).get(term)

    def close(self) -> None:
        if self.connection is not None:
            self.connection.close()

    def _open(self, overlay_limit: int) -> Postings:
        if self.connection is None:
            return MemoryPostings(self._post(list(self._content_ids)))
        stored = StoredPostings(self.connection)
        differing = stored.differing(self._content_ids)
        if len(differing) > overlay_limit or (differing and not stored.content_ids):
            self.connection.execute("COMMIT")
            try:
                _catch_up(self.connection, self._content_ids, self._post)
            except sqlite3.OperationalError as error:
                if is_damage(error):
                    raise
            stored = StoredPostings(self.connection)
            differing = stored.differing(self._content_ids)
        if not differing:
            return stored
        changes: dict[str, Posted | None] = dict.fromkeys(differing)
        changes.update(self._post([note_id for note_id in differing if note_id in self._content_ids]))
        return OverlayPostings(stored, changes)

    def _fall_back(self, error: Exception) -> Postings:
        self.close()
        if is_damage(error) and not isinstance(error, sqlite3.ProgrammingError):
            discard(self._path)
        self._postings = MemoryPostings(self._post(list(self._content_ids)))
        return self._postings


def _catch_up(connection: sqlite3.Connection, content_ids: Mapping[str, str], post: Post) -> None:
    connection.execute("BEGIN IMMEDIATE")
    try:
        stored = StoredPostings(connection)
        stored.add(post(stored.make_room(content_ids)), content_ids)
        connection.execute("COMMIT")
    finally:
        with suppress(*FAULTS):
            connection.rollback()
