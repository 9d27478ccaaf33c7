"""A repository's index, commits and working tree as snapshots. Nothing is ever checked out."""

from __future__ import annotations

import os
from collections.abc import Callable, Collection, Iterable
from functools import cached_property, partial

from kbcheck.errors import GitError
from kbcheck.files.disk import DiskSnapshot
from kbcheck.files.filters import (
    ATTRIBUTES,
    Conversions,
    attributes_on_disk,
    conversions_of,
    filters_on_disk,
    may_convert,
)
from kbcheck.files.git import Repository, split_records
from kbcheck.files.paths import join, name_of, parent, upwards
from kbcheck.files.snapshot import NOTHING, Listing, Snapshot
from kbcheck.limits import MAX_FILE_BYTES

RAW_DIFF = ("--raw", "-z", "-r", "--no-renames", "--no-abbrev")

_REGULAR_FILE = "100"
_SUBMODULE = "160"
# The empty blob and the empty tree, under SHA-1 and SHA-256.
_EMPTY_TREES = {
    "e69de29bb2d1d6434b8b29ae775ad8c2e48c5391": "4b825dc642cb6eb9a060e54bf8d69288fbee4904",
    "473a0f4c3be8a93681a267e3b1e9a7dcda1185436fe141f7749120a303721813": (
        "6ef19b41225c5369f1c104d45d8d85efa9b057b53b14b4b9b939dd74decc5321"
    ),
}


class GitSnapshot(Snapshot):
    """Files read as git would check them out."""

    def __init__(
        self,
        repository: Repository,
        records: Iterable[str],
        blob_at: slice,
        whole: Callable[[], GitSnapshot] | None = None,
    ) -> None:
        """Each record is `MODE ...<TAB>PATH`, with the blob's id at `blob_at` before the tab.

        Where they are only part of a tree, `whole` gives the snapshot whose attributes hold for them.
        """
        self._repository = repository
        self._whole = whole
        self._blobs: dict[str, dict[str, str]] = {}
        self._submodules: set[str] = set()
        current: str | None = None
        for record in records:
            about, _, path = record.partition("\t")
            if about.startswith(_REGULAR_FILE):
                directory, _, name = path.rpartition("/")
                if directory != current:
                    current, blobs = directory, self._blobs.setdefault(directory, {})
                blobs[name] = about[blob_at]
            elif about.startswith(_SUBMODULE):
                self._submodules.add(path)
        self._directories: dict[str, set[str]] = {}
        for holder in {*self._blobs, *map(parent, self._submodules)}:
            for directory in filter(None, upwards(holder)):
                self._directories.setdefault(parent(directory), set()).add(name_of(directory))

    def listing(self, directory: str) -> Listing:
        if directory not in self._blobs and directory not in self._directories:
            return NOTHING
        return Listing(self._blobs.get(directory, ()), self._directories.get(directory, ()))

    def content_ids(self, directory: str, names: Collection[str]) -> list[str]:
        blobs = self.blob_ids(directory, names)
        if self._conversions is None:
            return blobs
        return self._conversions.content_ids(directory, names, blobs)

    def blob_ids(self, directory: str, names: Collection[str]) -> list[str]:
        return list(map(self._blobs.get(directory, {}).__getitem__, names))

    def read(self, path: str, limit: int = MAX_FILE_BYTES) -> bytes:
        blob = self._blobs[parent(path)][name_of(path)]
        if self._conversions is not None and self._conversions.converts(path):
            return self._conversions.read(path, blob, limit)
        return self._stored(path, blob, limit)

    def is_unversioned(self, directory: str) -> bool:
        return directory in self._submodules

    def filters_of(self, paths: Collection[str]) -> dict[str, str]:
        return {} if self._conversions is None else self._conversions.filters_of(paths)

    def _stored(self, path: str, blob: str, limit: int = MAX_FILE_BYTES) -> bytes:
        data = self._repository.read_blob(blob, limit)
        if data is None:
            raise GitError(f"this clone lacks the content of {path}; run `git fetch --refetch`")
        return data

    @cached_property
    def _conversions(self) -> Conversions | None:
        if self._whole is not None:
            return self._whole()._conversions
        own = {
            (path := join(directory, ATTRIBUTES)): self._stored(path, blobs[ATTRIBUTES])
            for directory, blobs in self._blobs.items()
            if ATTRIBUTES in blobs
        }
        on_disk = attributes_on_disk(self._repository, {"", *self._blobs, *self._directories})
        if not may_convert(self._repository, [*own.values(), *on_disk.values()]):
            return None
        paths = (join(directory, name) for directory, blobs in self._blobs.items() for name in blobs)
        return conversions_of(self._repository, own, on_disk, paths)


def commit_snapshot(repository: Repository, commit: str) -> GitSnapshot:
    def read() -> GitSnapshot:
        records = split_records(repository.run("ls-tree", "-r", "-z", commit))
        return GitSnapshot(repository, records, slice(len("100644 blob "), None))

    return repository.once(("commit", commit), read)


def staged_snapshot(repository: Repository) -> GitSnapshot:
    """Return what a commit would hold. Under `commit -a` or `commit PATH`, git names that index for us."""
    return repository.once("index", lambda: _read_index(repository))


def staged_diff(repository: Repository) -> bytes | None:
    """Return git's raw diff from HEAD to the index, or None before the first commit."""
    command = ("diff-index", "--cached", "--ita-invisible-in-index", *RAW_DIFF, "HEAD", "--")
    try:
        return repository.once(command, lambda: repository.run(*command))
    except GitError:
        if repository.head is None:
            return None
        raise


def _read_index(repository: Repository) -> GitSnapshot:

    output = repository.run("ls-files", "--stage", "-z")
    records = split_records(output)
    if any(b" %d\t" % stage in output for stage in (1, 2, 3)):
        repository.require_merged()
    for blob, tree in _EMPTY_TREES.items():
        if blob.encode() in output:
            records = _without_intent_to_add(repository, records, tree)
    return GitSnapshot(repository, records, slice(len("100644 "), -len(" 0")))


def _without_intent_to_add(repository: Repository, records: list[str], empty_tree: str) -> list[str]:
    """Drop the entries of `git add -N`, which look like empty files and are not committed."""
    flags = ("--cached", "--ita-invisible-in-index", "--ignore-submodules=none", "--name-only", "-z")
    committed = set(split_records(repository.run("diff-index", *flags, empty_tree)))
    return [record for record in records if record.partition("\t")[2] in committed]


_SKIPPED = "S "  # how `ls-files -t` marks a file that is not meant to be on disk


class WorkingTree(DiskSnapshot):
    """The files on disk, with those that a sparse checkout leaves in the index."""

    def __init__(
        self, repository: Repository, ignored: Collection[str] | None = None, named: Collection[str] = ()
    ) -> None:
        super().__init__(repository.root, repository.stamps, ignored, named)
        self._repository = repository
        self._merged: dict[str, Listing] = {}

    def listing(self, directory: str) -> Listing:
        on_disk = super().listing(directory)
        if self._skipped is None:
            return on_disk
        if directory not in self._merged:
            files, directories = self._skipped.listing(directory)
            self._merged[directory] = Listing({*on_disk.files, *files}, {*on_disk.directories, *directories})
        return self._merged[directory]

    def has_directory(self, path: str) -> bool:
        return super().has_directory(path) or (
            self._skipped is not None and self._skipped.has_directory(path)
        )

    def is_unversioned(self, directory: str) -> bool:
        is_skipped = self._skipped is not None and self._skipped.is_unversioned(directory)
        return is_skipped or super().is_unversioned(directory)

    def content_ids(self, directory: str, names: Collection[str]) -> list[str]:
        if self._skipped is None:
            return super().content_ids(directory, names)
        away = [name for name in names if self._is_off_disk(join(directory, name))]
        ids = dict(zip(away, self._skipped.content_ids(directory, away), strict=True))
        here = iter(super().content_ids(directory, [name for name in names if name not in ids]))
        return [ids.get(name) or next(here) for name in names]

    def read(self, path: str, limit: int = MAX_FILE_BYTES) -> bytes:
        if self._skipped is not None and self._is_off_disk(path):
            return self._skipped.read(path, limit)
        return super().read(path, limit)

    def filters_of(self, paths: Collection[str]) -> dict[str, str]:
        filters = filters_on_disk(self._repository, paths)
        if self._skipped is not None:
            filters.update(self._skipped.filters_of([*filter(self._is_off_disk, paths)]))
        return filters

    def _is_off_disk(self, path: str) -> bool:
        is_skipped = self._skipped is not None and self._skipped.has(path)
        return is_skipped and name_of(path) not in super().listing(parent(path)).files

    @cached_property
    def _skipped(self) -> GitSnapshot | None:
        repository = self._repository
        if not os.path.exists(os.path.join(repository.directory, "info", "sparse-checkout")):
            return None
        records = split_records(repository.run("ls-files", "-t", "--stage", "-z"))
        skipped = [record.removeprefix(_SKIPPED) for record in records if record.startswith(_SKIPPED)]
        if not skipped:
            return None
        return GitSnapshot(
            repository, skipped, slice(len("100644 "), -len(" 0")), partial(staged_snapshot, repository)
        )


class SnapshotWithIgnored(Snapshot):
    """A commit or the index, with the ignored files, nested repositories and outer folders on disk."""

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

    def filters_of(self, paths: Collection[str]) -> dict[str, str]:
        return self._versioned.filters_of(paths)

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
