"""Keep the FTS5 tables in step with a fleet, touching only the notes that differ."""

from __future__ import annotations

import sqlite3
import zlib
from collections.abc import Iterable

from kbcheck.fleet.fleet import Fleet
from kbcheck.fleet.ids import base_of, path_in_base
from kbcheck.note.chunks import Chunk, chunk_lines
from kbcheck.note.words import fold

SCHEMA = """
CREATE TABLE IF NOT EXISTS notes (id TEXT PRIMARY KEY, content TEXT);
CREATE TABLE IF NOT EXISTS chunks (
    id INTEGER PRIMARY KEY, note TEXT, path TEXT, ordinal INTEGER, checksum INTEGER, heading TEXT, text TEXT
);
CREATE TABLE IF NOT EXISTS seal (digest INTEGER);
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
        sealed = self.connection.execute("SELECT digest FROM seal").fetchall()
        if sealed != [(self._digest(),)] and (sealed or self._stored()):
            raise sqlite3.DatabaseError("the text index is damaged")
        if self._differing():
            self.connection.execute("COMMIT")
            self.connection.execute("BEGIN IMMEDIATE")
            self._update(self._differing())
            # FTS5 holds its last rows back until a savepoint or the commit.
            self.connection.execute("SAVEPOINT written")
            self.connection.execute("REPLACE INTO seal (rowid, digest) VALUES (1, ?)", (self._digest(),))
            self.connection.execute("COMMIT")
            self.connection.execute("BEGIN")
            if self._differing():
                return False
        counts = self.connection.execute("SELECT note, count(*) FROM chunks GROUP BY note").fetchall()
        for note_id, count in sorted(counts, key=lambda row: base_of(row[0])):
            self.sizes[self.table_of(note_id)] = self.sizes.get(self.table_of(note_id), 0) + count
        return True

    def chunks(self, note_id: str) -> list[tuple[int, Chunk]]:
        """The note's chunks, each with its row."""
        query = "SELECT id, checksum, heading, text FROM chunks WHERE note = ? ORDER BY ordinal"
        found = []
        for rowid, checksum, *parts in self.connection.execute(query, (note_id,)).fetchall():
            if checksum != _checksum(Chunk(*parts)):
                raise sqlite3.DatabaseError("a passage is damaged")
            found.append((rowid, Chunk(*parts)))
        return found

    def _stored(self) -> set[tuple[str, str]]:
        return set(self.connection.execute("SELECT id, content FROM notes"))

    def _differing(self) -> list[str]:
        return sorted({note_id for note_id, _ in self._wanted.items() ^ self._stored()})

    def _digest(self) -> int:
        """A checksum of all that decides a ranking. SQLite notices broken structure, but not a wrong byte."""
        queries = [
            "SELECT group_concat(sql) FROM sqlite_master",
            "SELECT group_concat(id || content) FROM notes",
            "SELECT group_concat(id || note || path || ordinal) FROM chunks",
            "SELECT group_concat(id || note || ordinal) FROM chunks INDEXED BY chunks_of_note",
        ]
        tables = self.connection.execute("SELECT name FROM sqlite_master WHERE sql LIKE 'CREATE VIRTUAL%'")
        for (table,) in tables.fetchall():
            queries += [
                f"SELECT id || block FROM {table}_data",
                f"SELECT group_concat(segid || hex(term) || pgno) FROM {table}_idx",
                f"SELECT group_concat(id || hex(sz)) FROM {table}_docsize",
            ]
        digest = 0
        self.connection.text_factory = bytes
        try:
            for query in queries:
                for (value,) in self.connection.execute(query):
                    digest = zlib.crc32(value or b"", digest)
        finally:
            self.connection.text_factory = str
        return digest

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
            chunks = chunk_lines(self._fleet.lines(self._fleet.paths[note_id]), self._fleet.settings.reading)
            rows = [
                (note_id, path_in_base(note_id), at, _checksum(chunk), *chunk)
                for at, chunk in enumerate(chunks)
            ]
            self.connection.executemany("INSERT INTO chunks VALUES (NULL, ?, ?, ?, ?, ?, ?)", rows)
            learn = f"INSERT INTO {self.table_of(note_id)} (rowid, heading, text) VALUES (?, ?, ?)"
            self.connection.executemany(learn, self._indexed(note_id))
            execute("INSERT INTO notes VALUES (?, ?)", (note_id, self._wanted[note_id]))
        self.updated_notes = len(differing)

    def _indexed(self, note_id: str) -> Iterable[tuple[int, str, str]]:
        """The note's chunks, folded as questions are: FTS5 alone would keep `ß` and Greek accents."""
        return [(rowid, fold(chunk.heading_path), fold(chunk.text)) for rowid, chunk in self.chunks(note_id)]


def _checksum(chunk: Chunk) -> int:
    return zlib.crc32(f"{chunk.heading_path}\n{chunk.text}".encode())
