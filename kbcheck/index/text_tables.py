"""Keep the FTS5 tables in step with a fleet, touching only the notes that differ."""

from __future__ import annotations

import sqlite3
from collections.abc import Iterable

from kbcheck.fleet.fleet import Fleet
from kbcheck.fleet.ids import base_of, path_in_base
from kbcheck.note.chunks import chunk_lines
from kbcheck.note.words import fold

SCHEMA = """
CREATE TABLE IF NOT EXISTS notes (id TEXT PRIMARY KEY, content TEXT);
CREATE TABLE IF NOT EXISTS chunks (
    id INTEGER PRIMARY KEY, note TEXT, path TEXT, ordinal INTEGER, heading TEXT, text TEXT
);
CREATE INDEX IF NOT EXISTS chunks_of_note ON chunks (note, ordinal)
"""
_TOKENIZER = "unicode61 remove_diacritics 2"


class TextTables:
    def __init__(self, connection: sqlite3.Connection, fleet: Fleet, one_table: bool) -> None:
        self.connection = connection
        self._fleet = fleet
        self._one_table = one_table
        self._wanted = {
            note_id: content for note_id, content in fleet.content_ids.items() if not fleet.is_map(note_id)
        }
        self.sizes: dict[str, int] = {}  # chunks in each table, in the order of the bases' names
        self.updated_notes = 0

    def table_of(self, note_id: str) -> str:
        # In hex, any base's name is a safe identifier, and names that differ only in case stay apart.
        return "words" if self._one_table else f"words_{base_of(note_id).encode().hex()}"

    def catch_up(self) -> bool:
        """Update the tables and hold them still for reading. False if they changed again in between."""
        self.connection.execute("BEGIN")
        if self._differing():
            self.connection.execute("COMMIT")
            self.connection.execute("BEGIN IMMEDIATE")
            self._update(self._differing())
            self.connection.execute("COMMIT")
            self.connection.execute("BEGIN")
            if self._differing():
                return False
        counts = self.connection.execute("SELECT note, count(*) FROM chunks GROUP BY note").fetchall()
        for note_id, count in sorted(counts, key=lambda row: base_of(row[0])):
            self.sizes[self.table_of(note_id)] = self.sizes.get(self.table_of(note_id), 0) + count
        return True

    def _differing(self) -> list[str]:
        stored = self.connection.execute("SELECT id, content FROM notes")
        return sorted({note_id for note_id, _ in self._wanted.items() ^ set(stored)})

    def _update(self, differing: list[str]) -> None:
        execute = self.connection.execute
        for table in set(map(self.table_of, differing)):
            execute(
                f"CREATE VIRTUAL TABLE IF NOT EXISTS {table}"
                f" USING fts5(heading, text, content=chunks, content_rowid=id, tokenize='{_TOKENIZER}')"
            )
        for note_id in differing:
            table = self.table_of(note_id)
            forget = f"INSERT INTO {table} ({table}, rowid, heading, text) VALUES ('delete', ?, ?, ?)"
            self.connection.executemany(forget, self._indexed(note_id))
            execute("DELETE FROM chunks WHERE note = ?", (note_id,))
            execute("DELETE FROM notes WHERE id = ?", (note_id,))
        for note_id in filter(self._wanted.__contains__, differing):
            chunks = chunk_lines(self._fleet.lines(self._fleet.paths[note_id]))
            rows = [(note_id, path_in_base(note_id), at, *chunk) for at, chunk in enumerate(chunks)]
            self.connection.executemany("INSERT INTO chunks VALUES (NULL, ?, ?, ?, ?, ?)", rows)
            learn = f"INSERT INTO {self.table_of(note_id)} (rowid, heading, text) VALUES (?, ?, ?)"
            self.connection.executemany(learn, self._indexed(note_id))
            execute("INSERT INTO notes VALUES (?, ?)", (note_id, self._wanted[note_id]))
        self.updated_notes = len(differing)

    def _indexed(self, note_id: str) -> Iterable[tuple[int, str, str]]:
        """The note's chunks, folded as questions are: FTS5 alone would keep `ß` and Greek accents."""
        rows = self.connection.execute("SELECT id, heading, text FROM chunks WHERE note = ?", (note_id,))
        return [(rowid, fold(heading), fold(text)) for rowid, heading, text in rows]
