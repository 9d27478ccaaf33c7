"""The disposable cache. Whatever state it is in, the answer is the one without it."""

import json
import os
import sqlite3
import sys
import time
import zlib
from collections.abc import Collection
from contextlib import suppress
from hashlib import sha1
from pathlib import Path
from typing import Any

from kbcheck.version import __version__

FORMAT = 1
MAX_TOTAL_BYTES = 2 << 30
MAX_FILES = 400
MAX_IDLE_SECONDS = 30 * 86_400

# What reading a cache file can raise. SQLite's message may quote damaged bytes that are not UTF-8.
FAULTS = (sqlite3.Error, UnicodeDecodeError)

_PASSING_FAULTS = (
    sqlite3.SQLITE_BUSY,
    sqlite3.SQLITE_LOCKED,
    sqlite3.SQLITE_PROTOCOL,
    sqlite3.SQLITE_READONLY,
    sqlite3.SQLITE_CANTOPEN,
    sqlite3.SQLITE_FULL,
)
_SUFFIX = ".kbcache"
_DAY = 86_400
_LOCK_WAIT_SECONDS = 0.25
# The code whose results are stored. A hook pinned to a commit changes it without a new version number.
_PRODUCERS = ("files", "fleet", "note", "search")

_SCHEMA = "CREATE TABLE IF NOT EXISTS memo (key TEXT PRIMARY KEY, checksum INTEGER, value BLOB)"
_PENDING_LIMIT = 1000
SPARE_ROWS = 2000

_encode = json.JSONEncoder(separators=(",", ":"), check_circular=False).encode


def default_directory() -> str:
    if chosen := os.environ.get("KBCHECK_CACHE_DIR"):
        return os.path.abspath(chosen)
    from platformdirs import user_cache_dir  # It takes as long to load as Python does to start.

    return user_cache_dir("kbcheck", appauthor=False, opinion=False)


class CacheDirectory:
    def __init__(self, path: str | None = None) -> None:
        self.path = path or default_directory()
        self._generation = (FORMAT, __version__, sys.version_info[:2], _code_stamp())

    def file(self, kind: str, place: str, *identity: object) -> str:
        """Return the file for one kind of data about a place. Other code or settings get another file."""
        name = f"{kind}-{_digest(place)}-{_digest((self._generation, identity))}{_SUFFIX}"
        return os.path.join(self.path, name)

    def forget(self, place: str, keep: str | None) -> None:
        """Delete every file about the place but one, whatever code or settings wrote it."""
        for file in Path(self.path).glob(f"*-{_digest(place)}-*{_SUFFIX}"):
            if keep is None or file != Path(keep):
                discard(str(file))

    def is_writable(self) -> bool:
        return os.path.isdir(self.path) and os.access(self.path, os.W_OK)


def _digest(value: object) -> str:
    return sha1(ascii(value).encode(), usedforsecurity=False).hexdigest()[:16]


def connect(path: str, schema: str) -> sqlite3.Connection | None:
    """Open the database, and make it anew if it is damaged or not ours. Return None if it cannot be used."""
    for _ in range(2):
        connection = None
        try:
            _prepare(path)
            connection = sqlite3.connect(
                path, timeout=_LOCK_WAIT_SECONDS, isolation_level=None, check_same_thread=False
            )
            if _is_ready(connection, schema):
                return connection
            is_damaged = True
        except OSError:
            is_damaged = False
        except FAULTS as error:
            is_damaged = is_damage(error)
        if connection is not None:
            connection.close()
        if not is_damaged:
            break
        discard(path)
    return None


def is_damage(error: Exception) -> bool:
    """Return False for a file that is only locked, read-only or on a full disk."""
    primary_code = getattr(error, "sqlite_errorcode", 0) & 0xFF
    return primary_code not in _PASSING_FAULTS


def discard(path: str) -> None:
    for suffix in ("", "-wal", "-shm"):
        with suppress(OSError):
            os.unlink(path + suffix)


def _is_ready(connection: sqlite3.Connection, schema: str) -> bool:
    (version,) = connection.execute("PRAGMA user_version").fetchone()
    if version == 0:
        connection.execute("PRAGMA auto_vacuum = FULL")
        connection.execute("PRAGMA journal_mode = WAL")
    # In WAL mode this survives a kill and a power cut alike.
    connection.execute("PRAGMA synchronous = NORMAL")
    if version == 0:
        connection.executescript(f"BEGIN IMMEDIATE; {schema}; PRAGMA user_version = {FORMAT}; COMMIT")
    return version in (0, FORMAT)


def _prepare(path: str) -> None:
    try:
        if os.stat(path).st_mtime < time.time() - _DAY:
            os.utime(path)
    except FileNotFoundError:
        # The cache holds private notes' text when `--all` is given.
        os.makedirs(os.path.dirname(path), mode=0o700, exist_ok=True)
        prune(os.path.dirname(path))


def prune(directory: str) -> None:
    """Keep the most recently used files that fit the bounds."""
    files = []
    for file in Path(directory).glob(f"*{_SUFFIX}"):
        with suppress(OSError):  # another run may delete it first
            files.append((file.stat().st_mtime, file.stat().st_size, str(file)))
    total, oldest = 0, time.time() - MAX_IDLE_SECONDS
    for count, (used, size, path) in enumerate(sorted(files, reverse=True), 1):
        total += size
        if count >= MAX_FILES or total > MAX_TOTAL_BYTES or used < oldest:
            discard(path)


def _code_stamp() -> list[tuple[str, int, int]]:
    package, stamp = os.path.dirname(os.path.dirname(__file__)), []
    for producer in _PRODUCERS:
        with suppress(OSError), os.scandir(os.path.join(package, producer)) as entries:
            files = [entry for entry in entries if entry.is_file()]
            stamp += [(file.name, file.stat().st_size, file.stat().st_mtime_ns) for file in files]
    return sorted(stamp)


def encode(value: Any) -> bytes:
    return _encode(value).encode()


class JsonCache:
    """Values by key, in one cache file. With no path it remembers nothing."""

    def __init__(self, path: str | None) -> None:
        self._path = path
        self._connection: sqlite3.Connection | None = None
        self._pending: dict[str, bytes] = {}
        self._has_grown = False

    def get(self, key: str) -> Any:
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
