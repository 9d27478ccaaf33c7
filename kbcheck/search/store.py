"""Postings in the cache, so that a run looks up a few terms instead of loading the fleet."""

import json
import sqlite3
import zlib
from collections.abc import Callable, Iterable, Iterator, Mapping
from itertools import islice
from typing import Any

from kbcheck.files.cache import FAULTS, connect, discard, encode, is_damage
from kbcheck.fleet.fleet import Fleet
from kbcheck.search.postings import NO_NOTES, MemoryPostings, OverlayPostings, Posted, Posting, Postings

# Every shard exists, so a missing or altered one is known for damage and never read as "no such term".
# A shard is lines of `term<TAB>doc<TAB>value<TAB>doc<TAB>value…`, and a term may have several lines.
# A doc is a place in the manifest. A replaced note gets a new doc, so updates only ever append.
SCHEMA = "CREATE TABLE IF NOT EXISTS shards (number INTEGER PRIMARY KEY, checksum INTEGER, lines BLOB)"

_MANIFEST = -1
_NOTES_PER_SHARD = 2
_MOST_FETCHED = 100_000  # terms; a long run asks for ever more that no note has
_NOTES_PER_BATCH = 2000
# Start over once the docs, dead ones too, are this many times the notes or what the shards were cut for.
_SLACK = 1.5

Post = Callable[[list[str]], Iterator[tuple[str, Posted]]]  # what each of these notes posts
HoldsText = Callable[[str], bool]  # whether a term's values are text, and not whole numbers

# The file holds the postings of one recent state of the fleet. Any snapshot is that state plus an
# overlay of the notes that differ; the file catches up only when the overlay grows large.
OVERLAY_LIMIT = 24


class StoredPostings:
    """The file's postings. One transaction reads them, so another process's update cannot show half-way."""

    def __init__(self, connection: sqlite3.Connection, holds_text: HoldsText) -> None:
        self._connection = connection
        self._holds_text = holds_text
        if not connection.in_transaction:
            connection.execute("BEGIN")
        is_new = connection.execute("SELECT 1 FROM shards LIMIT 1").fetchone() is None
        self._shard_count: int
        self._ids: list[str]  # by doc; empty for a dead one
        self._shard_count, self._ids, contents, keyless = (
            (0, [], [], []) if is_new else json.loads(self._read(_MANIFEST))
        )
        self.content_ids: dict[str, str] = dict(zip(self._ids, contents, strict=True))
        self.content_ids.pop("", None)
        self._keyless: set[str] = set(keyless)
        self.entry_count = len(self.content_ids) - len(self._keyless)
        self._shards: dict[int, bytes] = {}
        self._fetched: dict[str, Posting] = {}

    def differing(self, content_ids: Mapping[str, str]) -> list[str]:
        stored = self.content_ids
        changed = [note_id for note_id, content in content_ids.items() if stored.get(note_id) != content]
        return [*changed, *(stored.keys() - content_ids.keys())]

    def is_entry(self, note_id: str) -> bool:
        return note_id in self.content_ids and note_id not in self._keyless

    def get(self, term: str) -> Posting:
        posting = self._fetched.get(term)
        if posting is None:
            if len(self._fetched) >= _MOST_FETCHED:
                self._fetched.clear()
            posting = self._fetched[term] = self._fetch(term) if self._shard_count else NO_NOTES
        return posting

    def make_room(self, content_ids: Mapping[str, str]) -> list[str]:
        """Forget the notes that differ, or all if the file has outgrown itself, and return those to add."""
        differing = set(self.differing(content_ids))
        docs = len(self._ids) + len(differing & content_ids.keys())
        if docs > _SLACK * min(len(content_ids), self._shard_count * _NOTES_PER_SHARD):
            self._connection.execute("DELETE FROM shards")
            self._shard_count, self._ids, self._keyless = 0, [], set()
            return list(content_ids)
        self._ids = ["" if note_id in differing else note_id for note_id in self._ids]
        self._keyless -= differing
        return [note_id for note_id in content_ids if note_id in differing]

    def add(self, notes: Iterator[tuple[str, Posted]], content_ids: Mapping[str, str]) -> None:
        """Write these notes. This object is not to be read from afterwards."""
        shards: dict[int, bytearray] = {}
        if not self._shard_count:
            self._shard_count = len(content_ids) // _NOTES_PER_SHARD + 1
            shards = {number: bytearray(b"\n") for number in range(self._shard_count)}
        while (lines := self._lines(islice(notes, _NOTES_PER_BATCH))) is not None:
            for term, cells in lines.items():
                name = term.encode()
                number = zlib.crc32(name) % self._shard_count
                if number not in shards:
                    shards[number] = bytearray(self._read(number))
                shards[number] += b"%b%b\n" % (name, "".join(cells).replace("\n", "|").encode())
        contents = [content_ids.get(note_id, "") for note_id in self._ids]
        shards[_MANIFEST] = bytearray(encode([self._shard_count, self._ids, contents, sorted(self._keyless)]))
        rows = ((number, _checksum(number, lines), lines) for number, lines in shards.items())
        self._connection.executemany("INSERT OR REPLACE INTO shards VALUES (?, ?, ?)", rows)

    def _lines(self, notes: Iterable[tuple[str, Posted]]) -> dict[str, list[str]] | None:
        first = len(self._ids)
        lines: dict[str, list[str]] = {}
        for note_id, (is_entry, terms) in notes:
            doc = f"\t{len(self._ids)}\t"
            self._ids.append(note_id)
            if not is_entry:
                self._keyless.add(note_id)
            for term, value in terms.items():
                lines.setdefault(term, []).append(f"{doc}{value}")
        return lines if len(self._ids) > first else None

    def _fetch(self, term: str) -> Posting:
        name = term.encode()
        number = zlib.crc32(name) % self._shard_count
        shard = self._shards.get(number) or self._shards.setdefault(number, self._read(number))
        opening = b"\n%b\t" % name
        if shard.find(opening) < 0:
            return NO_NOTES
        cells = b"\t".join([rest.partition(b"\n")[0] for rest in shard.split(opening)[1:]])
        parts = cells.decode().replace("|", "\n").split("\t")
        values: Iterable[Any] = parts[1::2] if self._holds_text(term) else map(int, parts[1::2])
        posting = dict(zip(map(self._ids.__getitem__, map(int, parts[::2])), values, strict=True))
        posting.pop("", None)
        return posting

    def _read(self, number: int) -> bytes:
        row = self._connection.execute(
            "SELECT checksum, lines FROM shards WHERE number = ?", (number,)
        ).fetchone()
        if row is None or not isinstance(row[1], bytes) or row[0] != _checksum(number, row[1]):
            raise sqlite3.DatabaseError(f"shard {number} is damaged")
        return row[1]


def _checksum(number: int, lines: bytes | bytearray) -> int:
    return zlib.crc32(lines, number + 1)


def open_postings(fleet: Fleet, kind: str, post: Post, holds_text: HoldsText) -> Postings:
    """Return the fleet's postings of one kind, from the cache where there is one."""
    path = fleet.cache_file(kind)
    if path is None or (connection := connect(path, SCHEMA)) is None:
        return MemoryPostings(post(list(fleet.paths)))
    fleet.workspace.on_close(connection.close)
    fleet.workspace.readers.append(connection)
    return CachedPostings(connection, path, fleet.content_ids, post, holds_text)


class CachedPostings:
    """The postings of the notes in `content_ids`. On any fault in the file it builds them in memory."""

    def __init__(
        self,
        connection: sqlite3.Connection,
        path: str,
        content_ids: Mapping[str, str],
        post: Post,
        holds_text: HoldsText,
    ) -> None:
        self._holds_text = holds_text
        self._path = path
        self._content_ids = content_ids
        self._post = post
        self._connection = connection
        try:
            self._postings = self._open()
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

    def _open(self) -> Postings:
        stored = StoredPostings(self._connection, self._holds_text)
        differing = stored.differing(self._content_ids)
        if len(differing) > OVERLAY_LIMIT or (differing and not stored.content_ids):
            self._catch_up()
            stored = StoredPostings(self._connection, self._holds_text)
            differing = stored.differing(self._content_ids)
        if not differing:
            return stored
        changes: dict[str, Posted | None] = dict.fromkeys(differing)
        changes.update(self._post([note_id for note_id in differing if note_id in self._content_ids]))
        return OverlayPostings(stored, changes)

    def _fall_back(self, error: Exception) -> Postings:
        self._connection.close()
        if is_damage(error) and not isinstance(error, sqlite3.ProgrammingError):
            discard(self._path)
        self._postings = MemoryPostings(self._post(list(self._content_ids)))
        return self._postings

    def _catch_up(self) -> None:
        """Write the notes that differ. If another process is writing, they stay an overlay for this run."""
        self._connection.execute("COMMIT")
        try:
            with self._connection:
                self._connection.execute("BEGIN IMMEDIATE")
                stored = StoredPostings(self._connection, self._holds_text)
                stored.add(self._post(stored.make_room(self._content_ids)), self._content_ids)
        except sqlite3.OperationalError as error:
            if is_damage(error):
                raise
