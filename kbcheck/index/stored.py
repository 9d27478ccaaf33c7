"""Postings in the cache, so that a run looks up a few terms instead of loading the fleet.

The file holds the postings of one recent state of the fleet. Any snapshot is that state plus an
overlay of the notes that differ; the file catches up only when the overlay grows large.
"""

from __future__ import annotations

import sqlite3
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import suppress
from typing import Any

from kbcheck.cache.directory import connect, discard, is_damage
from kbcheck.index.postings import NO_NOTES, MemoryPostings, OverlayPostings, Posted, Posting, Postings

OVERLAY_LIMIT = 24

# A replaced note gets a new `doc`. Its old postings join nothing, and are swept out when they pile up.
_SCHEMA = """
CREATE TABLE IF NOT EXISTS docs (
    doc INTEGER PRIMARY KEY AUTOINCREMENT, id TEXT UNIQUE, content TEXT, entry INTEGER
);
CREATE TABLE IF NOT EXISTS postings (term TEXT, doc INTEGER, value, PRIMARY KEY (term, doc)) WITHOUT ROWID;
CREATE TABLE IF NOT EXISTS unswept (doc INTEGER)
"""
_BATCH = 900  # under the limit on parameters in older SQLite
_SWEEP_SHARE = 0.25

Post = Callable[[list[str]], Iterator[tuple[str, Posted]]]


class CachedPostings:
    """The postings of the notes in `content_ids`. On any fault in the file it builds them in memory."""

    def __init__(self, path: str, content_ids: Mapping[str, str], post: Post, overlay_limit: int) -> None:
        self._path = path
        self._content_ids = content_ids
        self._post = post
        self.connection = connect(path, _SCHEMA)
        try:
            self._postings = self._open(overlay_limit)
        except sqlite3.Error as error:
            self._fall_back(error)

    @property
    def entry_count(self) -> int:
        return self._postings.entry_count

    def is_entry(self, note_id: str) -> bool:
        return self._postings.is_entry(note_id)

    def get(self, term: str) -> Posting:
        try:
            return self._postings.get(term)
        except sqlite3.Error as error:
            return self._fall_back(error).get(term)

    def prefetch(self, terms: Iterable[str]) -> None:
        try:
            self._postings.prefetch(terms)
        except sqlite3.Error as error:
            self._fall_back(error)

    def close(self) -> None:
        if self.connection is not None:
            self.connection.close()

    def _open(self, overlay_limit: int) -> Postings:
        if self.connection is None:
            return MemoryPostings(self._post(list(self._content_ids)))
        stored = _StoredPostings(self.connection)
        differing = stored.differing(self._content_ids)
        if len(differing) > overlay_limit or (differing and not stored.content_ids):
            self.connection.execute("COMMIT")
            try:
                _catch_up(self.connection, self._content_ids, self._post)
            except sqlite3.OperationalError as error:
                if is_damage(error):
                    raise
            stored = _StoredPostings(self.connection)
            differing = stored.differing(self._content_ids)
        if not differing:
            return stored
        changes: dict[str, Posted | None] = dict.fromkeys(differing)
        changes.update(self._post([note_id for note_id in differing if note_id in self._content_ids]))
        return OverlayPostings(stored, changes)

    def _fall_back(self, error: sqlite3.Error) -> Postings:
        self.close()
        if is_damage(error) and not isinstance(error, sqlite3.ProgrammingError):
            discard(self._path)
        self._postings = MemoryPostings(self._post(list(self._content_ids)))
        return self._postings


class _StoredPostings:
    """Reads inside one transaction, so another process's update cannot show half-way through a run."""

    def __init__(self, connection: sqlite3.Connection) -> None:
        self._connection = connection
        if not connection.in_transaction:
            connection.execute("BEGIN")
        self.content_ids: dict[str, str] = dict(connection.execute("SELECT id, content FROM docs"))
        self._keyless = {note_id for (note_id,) in connection.execute("SELECT id FROM docs WHERE NOT entry")}
        self.entry_count = len(self.content_ids) - len(self._keyless)
        self._fetched: dict[str, Posting] = {}
        self._ids: dict[int, str] | None = None

    def differing(self, content_ids: Mapping[str, str]) -> list[str]:
        stored = self.content_ids
        changed = [note_id for note_id, content in content_ids.items() if stored.get(note_id) != content]
        return [*changed, *(stored.keys() - content_ids.keys())]

    def is_entry(self, note_id: str) -> bool:
        return note_id in self.content_ids and note_id not in self._keyless

    def get(self, term: str) -> Posting:
        posting = self._fetched.get(term)
        if posting is None:
            query = "SELECT id, value FROM postings JOIN docs USING (doc) WHERE term = ?"
            posting = self._fetched[term] = dict(self._connection.execute(query, (term,)))
        return posting

    def prefetch(self, terms: Iterable[str]) -> None:
        wanted = sorted(set(terms) - self._fetched.keys())
        if wanted and self._ids is None:
            self._ids = dict(self._connection.execute("SELECT doc, id FROM docs"))
        ids = self._ids or {}
        for start in range(0, len(wanted), _BATCH):
            batch = wanted[start : start + _BATCH]
            query = f"SELECT term, doc, value FROM postings WHERE term IN ({','.join('?' * len(batch))})"
            found: dict[str, dict[str, Any]] = {}
            for term, doc, value in self._connection.execute(query, batch):
                if doc in ids:
                    found.setdefault(term, {})[ids[doc]] = value
            self._fetched.update(dict.fromkeys(batch, NO_NOTES), **found)


def _catch_up(connection: sqlite3.Connection, content_ids: Mapping[str, str], post: Post) -> None:
    connection.execute("BEGIN IMMEDIATE")
    try:
        differing = _StoredPostings(connection).differing(content_ids)
        gone = [(note_id,) for note_id in differing]
        connection.executemany("INSERT INTO unswept SELECT doc FROM docs WHERE id = ?", gone)
        connection.executemany("DELETE FROM docs WHERE id = ?", gone)
        (unswept,) = connection.execute("SELECT count(*) FROM unswept").fetchone()
        if unswept > _SWEEP_SHARE * len(content_ids):
            connection.execute("DELETE FROM postings WHERE doc IN unswept")
            connection.execute("DELETE FROM unswept")
        _insert(connection, content_ids, post([note_id for note_id in differing if note_id in content_ids]))
        connection.execute("COMMIT")
    finally:
        with suppress(sqlite3.Error):
            connection.rollback()


def _insert(
    connection: sqlite3.Connection, content_ids: Mapping[str, str], notes: Iterator[tuple[str, Posted]]
) -> None:
    # Rows go in through a sorted staging table: written in term order, the tree is only appended to.
    connection.execute("CREATE TEMP TABLE staging (term TEXT, doc INTEGER, value)")
    for note_id, (is_entry, terms) in notes:
        added = "INSERT INTO docs (id, content, entry) VALUES (?, ?, ?)"
        doc = connection.execute(added, (note_id, content_ids[note_id], is_entry)).lastrowid
        connection.executemany(
            "INSERT INTO staging VALUES (?, ?, ?)", [(term, doc, value) for term, value in terms.items()]
        )
    connection.execute("INSERT INTO postings SELECT * FROM staging ORDER BY term, doc")
    connection.execute("DROP TABLE staging")
