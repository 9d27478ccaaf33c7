"""For `--all`: a snapshot together with what git does not hold, which only the disk can supply."""

from __future__ import annotations

from collections.abc import Collection

from kbcheck.files.paths import join, upwards
from kbcheck.files.snapshot import Listing, Snapshot
from kbcheck.limits import MAX_FILE_BYTES


class SnapshotWithIgnored(Snapshot):
    """Adds ignored files, nested repositories and directories outside the root, as they are on disk."""

    def __init__(self, versioned: Snapshot, disk: Snapshot, ignored: Collection[str]) -> None:
        self._versioned = versioned
        self._disk = disk
        self._ignored = frozenset(ignored)
        self._holders = {above for path in ignored for above in upwards(path)}
        self._listings: dict[str, Listing] = {}

    def listing(self, directory: str) -> Listing:
        if directory not in self._listings:
            self._listings[directory] = self._merge(directory)
        return self._listings[directory]

    def has_directory(self, path: str) -> bool:
        return self._disk.has_directory(path) if self._is_beyond(path) else super().has_directory(path)

    def content_ids(self, directory: str, names: Collection[str]) -> list[str]:
        versioned = self._versioned.listing(directory).files if not directory.startswith("..") else ()
        inside = iter(self._versioned.content_ids(directory, [name for name in names if name in versioned]))
        beyond = iter(self._disk.content_ids(directory, [name for name in names if name not in versioned]))
        return [next(inside if name in versioned else beyond) for name in names]

    def read(self, path: str, limit: int = MAX_FILE_BYTES) -> bytes:
        is_versioned = not path.startswith("../") and self._versioned.has(path)
        return (self._versioned if is_versioned else self._disk).read(path, limit)

    def require_readable(self, directory: str) -> None:
        self._disk.require_readable(directory)

    def filter_of(self, path: str) -> str | None:
        return None if path.startswith("../") else self._versioned.filter_of(path)

    def _is_beyond(self, path: str) -> bool:
        return any(
            above == ".." or above in self._ignored or (above and self._disk.is_unversioned(above))
            for above in upwards(path)
        )

    def _merge(self, directory: str) -> Listing:
        on_disk = self._disk.listing(directory)
        files, directories = self._versioned.listing(directory)
        if self._is_beyond(directory):
            return Listing({*files, *on_disk.files}, {*directories, *on_disk.directories})
        more_files = (name for name in on_disk.files if join(directory, name) in self._ignored)
        more_directories = (
            name
            for name in on_disk.directories
            if join(directory, name) in self._holders or self._is_beyond(join(directory, name))
        )
        return Listing({*files, *more_files}, {*directories, *more_directories})
