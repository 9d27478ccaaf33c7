"""The text scorer: BM25 over passages, in SQLite's FTS5."""

from __future__ import annotations

import sqlite3
from collections.abc import Callable, Sequence
from contextlib import suppress
from itertools import zip_longest
from typing import NamedTuple, TypeVar

from kbcheck.cache.directory import FAULTS, connect, discard, is_damage
from kbcheck.errors import KbcheckError
from kbcheck.fleet.fleet import Fleet
from kbcheck.index.text_tables import SCHEMA, TextTables
from kbcheck.note.chunks import Chunk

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
        self._path = fleet.workspace.cache_file(kind, fleet.root, fleet.settings.reading)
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
