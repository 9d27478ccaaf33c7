"""The working tree as a snapshot."""

import os
import time
from collections.abc import Collection
from typing import Any, Protocol

from kbcheck.errors import InputError, KbcheckError
from kbcheck.files.paths import join, name_of, parent, upwards
from kbcheck.files.snapshot import NOTHING, Listing, Snapshot, content_id
from kbcheck.limits import MAX_FILE_BYTES, MAX_NOTE_BYTES

# A file this young could change again within one tick of a coarse file system clock.
_SETTLED_NS = 2_000_000_000
_UNREADABLE = "unreadable"  # in place of a content id


class ChangedWhileReadError(KbcheckError):
    """A file was saved between being identified and being read."""


class Memo(Protocol):
    """Somewhere to remember, between runs, what was slow to work out. `JsonCache` is one."""

    def get(self, key: str) -> Any: ...
    def put(self, key: str, value: Any) -> None: ...


def settled_before() -> int:
    """Return the time, in nanoseconds, before which a file's `stat` will show any later edit."""
    return time.time_ns() - _SETTLED_NS


def read_file(path: str, limit: int = MAX_FILE_BYTES, shown: str | None = None) -> bytes:
    try:
        with open(path, "rb") as file:
            # Asking for the whole limit would allocate it.
            size = os.fstat(file.fileno()).st_size
            return file.read(min(size or limit, limit) + 1)
    except OSError as error:
        raise InputError(shown or path, None, f"cannot be read: {error.strerror}") from None


class DiskSnapshot(Snapshot):
    """Files under `root`, listed when first asked for. Links are never followed.

    With `ignored` (what git ignores), those paths and nested repositories are left out.
    Files in `named` are kept whatever git says, and are always hashed anew.
    """

    def __init__(
        self,
        root: str,
        stamps: Memo | None = None,
        ignored: Collection[str] | None = None,
        named: Collection[str] = (),
    ) -> None:
        self._root = root
        self._stamps = stamps
        self._named = _by_directory(named)
        self._wanted = {above for path in named for above in upwards(path)}
        self._ignored = None if ignored is None else _by_directory(set(ignored) - self._wanted)
        self._listings: dict[str, Listing] = {}
        self._unreadable: dict[str, str] = {}
        self._ids: dict[str, dict[str, str]] = {}

    def listing(self, directory: str) -> Listing:
        if directory not in self._listings:
            self._listings[directory] = self._scan(directory)
        return self._listings[directory]

    def has_directory(self, path: str) -> bool:
        full = os.path.normpath(self._full(path))
        if not os.path.isdir(full) or os.path.realpath(full) != full:
            return False
        return self._ignored is None or all(map(super().has_directory, upwards(path)))

    def is_unversioned(self, directory: str) -> bool:
        return os.path.lexists(self._full(join(directory, ".git")))

    def is_link(self, path: str) -> bool:
        return os.path.islink(self._full(path))

    def require_readable(self, directory: str) -> None:
        if directory in self._unreadable:
            raise InputError(self._full(directory), None, f"cannot be read: {self._unreadable[directory]}")

    def content_ids(self, directory: str, names: Collection[str]) -> list[str]:
        known = self._ids.setdefault(directory, {})
        if missing := [name for name in names if name not in known]:
            known.update(self._identify(directory, missing))
        return [known[name] for name in names]

    def read(self, path: str, limit: int = MAX_FILE_BYTES) -> bytes:
        promised = self._ids.get(parent(path), {}).get(name_of(path))
        try:
            data = read_file(self._full(path), limit)
        except InputError:
            if promised in (None, _UNREADABLE):
                raise
            data = None
        # Going on would cache the new text under the old id.
        if data is None or (promised and promised != content_id(data[: MAX_NOTE_BYTES + 1])):
            raise ChangedWhileReadError(f"{self._full(path)} changed while it was being read; run again")
        return data

    def _full(self, path: str) -> str:
        return os.path.join(self._root, path)

    def _scan(self, directory: str) -> Listing:
        try:
            with os.scandir(self._full(directory)) as scan:
                entries = list(scan)
        except (FileNotFoundError, NotADirectoryError):
            return NOTHING
        except OSError as error:
            self._unreadable[directory] = error.strerror or "unknown error"
            return NOTHING
        files = {entry.name for entry in entries if entry.is_file(follow_symlinks=False)}
        others = (entry for entry in entries if entry.name not in files)
        directories = {entry.name for entry in others if entry.is_dir(follow_symlinks=False)}
        if self._ignored is not None:
            ignored = self._ignored.get(directory, set())
            files -= ignored
            directories = {
                name
                for name in directories - ignored
                if join(directory, name) in self._wanted or not self.is_unversioned(join(directory, name))
            }
        return Listing(files, directories)

    def _identify(self, directory: str, names: list[str]) -> dict[str, str]:
        folder = os.path.join(self._full(directory), "")
        if self._stamps is None or len(names) == 1:
            return {name: _hash_file(folder + name) for name in names}
        stored: dict[str, list[Any]] = self._stamps.get(f"stamps:{folder}") or {}
        settled = settled_before()
        named = self._named.get(directory, ())
        ids, learned = {}, {}
        for name in names:
            try:
                status = os.lstat(folder + name)
            except OSError:
                ids[name] = _hash_file(folder + name)
                continue
            # An edit can keep the size and put the old mtime back, but not the ctime.
            stamp = hash((status.st_mtime_ns, status.st_ctime_ns, status.st_size, status.st_ino))
            remembered = stored.get(name)
            if remembered and remembered[0] == stamp and name not in named:
                ids[name] = remembered[1]
                continue
            ids[name] = _hash_file(folder + name)
            is_settled = max(status.st_mtime_ns, status.st_ctime_ns) < settled
            if is_settled and remembered != [stamp, ids[name]] and ids[name] != _UNREADABLE:
                learned[name] = [stamp, ids[name]]
        if learned:
            present = self.listing(directory).files
            kept = {name: remembered for name, remembered in stored.items() if name in present}
            self._stamps.put(f"stamps:{folder}", kept | learned)
        return ids


def _by_directory(paths: Collection[str]) -> dict[str, set[str]]:
    names: dict[str, set[str]] = {}
    for path in paths:
        names.setdefault(parent(path), set()).add(name_of(path))
    return names


def _hash_file(path: str) -> str:
    try:
        return content_id(read_file(path, MAX_NOTE_BYTES))
    except InputError:
        return _UNREADABLE
