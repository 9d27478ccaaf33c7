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
_LINK = "120"
_SUBMODULE = "160"
_BLOB_IN_INDEX = slice(len("100644 "), -len(" 0"))
_SKIPPED = "S "  # how `ls-files -t` marks a file that is not meant to be on disk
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
        self._links: set[str] = set()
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
            elif about.startswith(_LINK):
                self._links.add(path)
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

    def is_link(self, path: str) -> bool:
        return path in self._links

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
    return GitSnapshot(repository, records, _BLOB_IN_INDEX)


def _without_intent_to_add(repository: Repository, records: list[str], empty_tree: str) -> list[str]:
    """Drop the entries of `git add -N`, which look like empty files and are not committed."""
    flags = ("--cached", "--ita-invisible-in-index", "--ignore-submodules=none", "--name-only", "-z")
    committed = set(split_records(repository.run("diff-index", *flags, empty_tree)))
    return [record for record in records if record.partition("\t")[2] in committed]


def working_tree(
    repository: Repository, ignored: Collection[str] | None = None, named: Collection[str] = ()
) -> Snapshot:
    """Return the files on disk, with those that a sparse checkout leaves in the index."""
    on_disk = _CheckedOut(repository, ignored, named)
    if not os.path.exists(os.path.join(repository.directory, "info", "sparse-checkout")):
        return on_disk
    records = split_records(repository.run("ls-files", "-t", "--stage", "-z"))
    skipped = [record.removeprefix(_SKIPPED) for record in records if record.startswith(_SKIPPED)]
    return _Joined(
        on_disk, GitSnapshot(repository, skipped, _BLOB_IN_INDEX, partial(staged_snapshot, repository))
    )


class _CheckedOut(DiskSnapshot):
    def __init__(
        self, repository: Repository, ignored: Collection[str] | None, named: Collection[str]
    ) -> None:
        super().__init__(repository.root, repository.stamps, ignored, named)
        self._repository = repository

    def filters_of(self, paths: Collection[str]) -> dict[str, str]:
        return filters_on_disk(self._repository, paths)


class _Joined(Snapshot):
    """Two snapshots as one. A file that both have is read from the first."""

    def __init__(self, first: Snapshot, second: Snapshot) -> None:
        self._first = first
        self._second = second
        self._listings: dict[str, Listing] = {}

    def listing(self, directory: str) -> Listing:
        if directory not in self._listings:
            own, more = self._first.listing(directory), self._added(directory)
            self._listings[directory] = Listing(
                {*own.files, *more.files}, {*own.directories, *more.directories}
            )
        return self._listings[directory]

    def content_ids(self, directory: str, names: Collection[str]) -> list[str]:
        own = self._first.listing(directory).files
        first = iter(self._first.content_ids(directory, [name for name in names if name in own]))
        second = iter(self._second.content_ids(directory, [name for name in names if name not in own]))
        return [next(first if name in own else second) for name in names]

    def read(self, path: str, limit: int = MAX_FILE_BYTES) -> bytes:
        is_second = not self._first.has(path) and self._second.has(path)
        return (self._second if is_second else self._first).read(path, limit)

    def has_directory(self, path: str) -> bool:
        return self._first.has_directory(path) or super().has_directory(path)

    def is_unversioned(self, directory: str) -> bool:
        return self._first.is_unversioned(directory) or self._second.is_unversioned(directory)

    def is_link(self, path: str) -> bool:
        return self._first.is_link(path) or self._second.is_link(path)

    def require_readable(self, directory: str) -> None:
        self._first.require_readable(directory)
        self._second.require_readable(directory)

    def filters_of(self, paths: Collection[str]) -> dict[str, str]:
        others = [path for path in paths if not self._first.has(path)]
        return self._first.filters_of(paths) | self._second.filters_of(others)

    def _added(self, directory: str) -> Listing:
        return self._second.listing(directory)


class SnapshotWithIgnored(_Joined):
    """A commit or the index, with the ignored files, nested repositories and outer folders on disk."""

    def __init__(self, versioned: Snapshot, disk: Snapshot, ignored: Collection[str]) -> None:
        super().__init__(versioned, disk)
        self._ignored = frozenset(ignored)
        self._holders = {above for path in ignored for above in upwards(path)}

    def has_directory(self, path: str) -> bool:
        return self._second.has_directory(path) if self._is_beyond(path) else super().has_directory(path)

    def _is_beyond(self, path: str) -> bool:
        return any(
            above == ".." or above in self._ignored or (above and self._second.is_unversioned(above))
            for above in upwards(path)
        )

    def _added(self, directory: str) -> Listing:
        files, directories = on_disk = self._second.listing(directory)
        if self._is_beyond(directory):
            return on_disk
        paths = {name: join(directory, name) for name in directories}
        return Listing(
            [name for name in files if join(directory, name) in self._ignored],
            [name for name, path in paths.items() if path in self._holders or self._is_beyond(path)],
        )
