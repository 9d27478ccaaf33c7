"""The search by text: BM25 over passages, in SQLite's FTS5."""

from __future__ import annotations

import sqlite3
import zlib
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from itertools import zip_longest
from typing import NamedTuple, TypeVar

from kbcheck.errors import KbcheckError
from kbcheck.files.cache import FAULTS, connect, discard, is_damage
from kbcheck.fleet.fleet import Fleet
from kbcheck.fleet.layout import base_of, path_in_base
from kbcheck.note.passages import Chunk, chunk_lines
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


HEADING_WEIGHT = 2.0
TEXT_WEIGHT = 1.0
SNIPPET_TOKENS = 14
# In a table of this many chunks, a word found in more than this share of them is not searched for.
PRUNE_FROM_CHUNKS = 10_000
PRUNE_SHARE = 0.25

_T = TypeVar("_T")


class TextMatch(NamedTuple):
    note_id: str
    ordinal: int  # of the chunk, within its note
    score: float  # higher is better; comparable only within one table


class TextIndex:
    """As `kb` has it, each base has its own table. With `one_table`, the whole fleet shares one."""

    def __init__(self, fleet: Fleet, one_table: bool = False) -> None:
        self._fleet = fleet
        self._one_table = one_table
        kind = "text-whole" if one_table else "text"
        self._path = fleet.cache_file(kind)
        self._common: dict[tuple[str, str], bool] = {}
        connection = None if self._path is None else connect(self._path, SCHEMA)
        if connection is None:
            self._build_in_memory()
        else:
            fleet.workspace.readers.append(connection)
            self._tables = TextTables(connection, fleet, one_table)
            try:
                is_current = self._tables.catch_up()
            except FAULTS as error:
                self._fall_back(error)
            else:
                if not is_current:  # another process moved it to another snapshot
                    self.close()
                    self._build_in_memory()
        fleet.workspace.on_close(self.close)

    @property
    def updated_notes(self) -> int:
        """How many notes had to be indexed when this was opened."""
        return self._tables.updated_notes

    @property
    def chunk_count(self) -> int:
        return sum(self._tables.sizes.values())

    def search(self, asked: Sequence[str], limit: int) -> list[TextMatch]:
        """The best chunks for any of the words, with the tables' lists merged round-robin by rank."""
        return self._merged(lambda table: any_of(self._searchable(table, asked)), limit)

    def search_expression(self, expression: str, limit: int) -> list[TextMatch]:
        """The same for an FTS5 expression. Words must go into it through `quoted`."""
        return self._merged(lambda table: expression, limit)

    def chunks(self, note_id: str) -> list[Chunk]:
        return [chunk for _, chunk in self._guarded(lambda: self._tables.chunks(note_id))]

    def excerpt(self, match: TextMatch, asked: Sequence[str]) -> str:
        """A few words of the chunk's text around what matched."""

        def snippet() -> str:
            self._tables.chunks(match.note_id)  # raises if the text is damaged
            table = self._tables.table_of(match.note_id)
            query = (
                f"SELECT snippet({table}, 1, '', '', '...', {SNIPPET_TOKENS}) FROM {table}"
                f" WHERE {table} MATCH ? AND rowid = (SELECT id FROM chunks WHERE note = ? AND ordinal = ?)"
            )
            row = self._tables.connection.execute(
                query, (any_of(asked), match.note_id, match.ordinal)
            ).fetchone()
            return " ".join(row[0].split()) if row else ""

        return self._guarded(snippet) if asked else ""

    def close(self) -> None:
        self._tables.connection.close()

    def _merged(self, expression_for: Callable[[str], str], limit: int) -> list[TextMatch]:
        def lists() -> list[list[TextMatch]]:
            return [self._best(table, expression_for(table), limit) for table in self._tables.sizes]

        return [match for rank in zip_longest(*self._guarded(lists)) for match in rank if match][:limit]

    def _best(self, table: str, expression: str, limit: int) -> list[TextMatch]:
        if not expression:
            return []
        query = (
            f"SELECT note, ordinal, -bm25({table}, {HEADING_WEIGHT}, {TEXT_WEIGHT}) AS score"
            f" FROM {table} JOIN chunks ON chunks.id = {table}.rowid WHERE {table} MATCH ?"
            " ORDER BY score DESC, path, note, ordinal LIMIT ?"
        )
        return [TextMatch(*row) for row in self._tables.connection.execute(query, (expression, limit))]

    def _searchable(self, table: str, asked: Sequence[str]) -> Sequence[str]:
        size = self._tables.sizes[table]
        if size < PRUNE_FROM_CHUNKS:
            return asked
        for word in asked:
            if (table, word) not in self._common:
                query = f"SELECT count(*) FROM {table} WHERE {table} MATCH ?"
                (count,) = self._tables.connection.execute(query, (quoted(word),)).fetchone()
                self._common[table, word] = count > size * PRUNE_SHARE
        return [word for word in asked if not self._common[table, word]] or asked

    def _guarded(self, read: Callable[[], _T]) -> _T:
        try:
            return read()
        except FAULTS as error:
            if self._path is None:
                raise
            self._fall_back(error)
            return read()

    def _fall_back(self, error: Exception) -> None:
        with suppress(*FAULTS):
            self.close()
        if self._path is not None and is_damage(error):
            discard(self._path)
        self._build_in_memory()

    def _build_in_memory(self) -> None:
        self._path = None
        self._common = {}
        connection = sqlite3.connect(":memory:", isolation_level=None, check_same_thread=False)
        connection.executescript(SCHEMA)
        self._tables = TextTables(connection, self._fleet, self._one_table)
        try:
            self._tables.catch_up()
        except sqlite3.OperationalError as error:
            raise KbcheckError(f"the text scorer needs a Python whose SQLite has FTS5: {error}") from None


def quoted(word: str) -> str:
    return '"' + word.replace('"', '""') + '"'


def any_of(asked: Sequence[str]) -> str:
    return " OR ".join(map(quoted, asked))
