"""JSON values or bytes by key, in one file. Anything wrong with the file or a value is a miss."""

from __future__ import annotations

import json
import sqlite3
import zlib
from collections.abc import Collection
from typing import Any

from kbcheck.cache.directory import FAULTS, connect, discard, is_damage

_SCHEMA = "CREATE TABLE IF NOT EXISTS memo (key TEXT PRIMARY KEY, checksum INTEGER, value BLOB)"
_PENDING_LIMIT = 1000
SPARE_ROWS = 2000

_encode = json.JSONEncoder(separators=(",", ":"), check_circular=False).encode


def encode(value: Any) -> bytes:
    return _encode(value).encode()


class JsonCache:
    """With no path it remembers nothing."""

    def __init__(self, path: str | None) -> None:
        self._path = path
        self._connection: sqlite3.Connection | None = None
        self._pending: dict[str, bytes] = {}
        self._has_grown = False

    def get(self, key: str) -> Any:
        """The value, or None."""
        data = self.get_bytes(key)
        return None if data is None else json.loads(data.decode())

    def put(self, key: str, value: Any) -> None:
        if self._path is not None:
            self.put_bytes(key, encode(value))

    def get_bytes(self, key: str) -> bytes | None:
        key = _storable(key)
        if key in self._pending:
            return self._pending[key]
        if (connection := self._open()) is None:
            return None
        try:
            row = connection.execute("SELECT checksum, value FROM memo WHERE key = ?", (key,)).fetchone()
        except FAULTS as error:
            self._give_up(error)
            return None
        if row and isinstance(row[1], bytes) and row[0] == _checksum(key, row[1]):
            return row[1]
        return None

    def put_bytes(self, key: str, value: bytes) -> None:
        if self._path is not None:
            self._pending[_storable(key)] = value
        if len(self._pending) >= _PENDING_LIMIT:
            self._flush()

    def close(self, live: Collection[str] = ()) -> None:
        """Write what is pending. Past SPARE_ROWS others, drop the oldest rows whose keys are not `live`."""
        self._flush()
        if self._connection is not None and self._has_grown:
            try:
                self._evict(self._connection, live)
            except FAULTS as error:
                self._give_up(error)
        self._disconnect()

    def _open(self) -> sqlite3.Connection | None:
        if self._connection is None and self._path is not None:
            self._connection = connect(self._path, _SCHEMA)
            if self._connection is None:
                self._path = None
        return self._connection

    def _flush(self) -> None:
        pending, self._pending = self._pending, {}
        if not pending or (connection := self._open()) is None:
            return
        rows = ((key, _checksum(key, value), value) for key, value in pending.items())
        try:
            # No wait for the disk: each row stands alone under its checksum, so a power cut only loses some.
            connection.execute("PRAGMA synchronous = OFF")
            connection.execute("BEGIN IMMEDIATE")
            connection.executemany("INSERT OR REPLACE INTO memo VALUES (?, ?, ?)", rows)
            connection.execute("COMMIT")
            self._has_grown = True
        except FAULTS as error:
            self._give_up(error)

    @staticmethod
    def _evict(connection: sqlite3.Connection, live: Collection[str]) -> None:
        (count,) = connection.execute("SELECT count(*) FROM memo").fetchone()
        if count > len(live) + SPARE_ROWS:
            kept = set(live)
            oldest_first = connection.execute("SELECT key FROM memo ORDER BY rowid").fetchall()
            spare = [row for row in oldest_first if row[0] not in kept]
            connection.execute("BEGIN IMMEDIATE")
            connection.executemany("DELETE FROM memo WHERE key = ?", spare[: -SPARE_ROWS // 2])
            connection.execute("COMMIT")

    def _give_up(self, error: Exception) -> None:
        self._disconnect()
        if self._path is not None and is_damage(error):
            discard(self._path)
        self._path = None

    def _disconnect(self) -> None:
        if self._connection is not None:
            self._connection.close()
            self._connection = None


def _storable(key: str) -> str:
    return key if key.isascii() else ascii(key)


def _checksum(key: str, value: bytes) -> int:
    return zlib.crc32(value, zlib.crc32(key.encode()))
