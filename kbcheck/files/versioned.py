"""The git index and commits as snapshots, read from the object store and never checked out."""

from __future__ import annotations

from collections.abc import Collection, Iterable

from kbcheck.errors import GitError
from kbcheck.files.git import Repository, split_records
from kbcheck.files.paths import name_of, parent, upwards
from kbcheck.files.snapshot import NOTHING, Listing, Snapshot
from kbcheck.limits import MAX_FILE_BYTES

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
    def __init__(self, repository: Repository, records: Iterable[str], blob_at: slice) -> None:
        """Each record is `MODE ...<TAB>PATH`, with the blob's id at `blob_at` before the tab."""
        self._repository = repository
        self._blobs: dict[str, dict[str, str]] = {}
        self._submodules: set[str] = set()
        self.unmerged: list[str] = []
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
        return list(map(self._blobs.get(directory, {}).__getitem__, names))

    def read(self, path: str, limit: int = MAX_FILE_BYTES) -> bytes:
        data = self._repository.read_blob(self.content_id(path), limit)
        if data is None:
            raise GitError(f"this clone lacks the content of {path}; run `git fetch --refetch`")
        return data

    def is_unversioned(self, directory: str) -> bool:
        return directory in self._submodules


def commit_snapshot(repository: Repository, commit: str) -> GitSnapshot:
    records = split_records(repository.run("ls-tree", "-r", "-z", commit))
    return GitSnapshot(repository, records, slice(len("100644 blob "), None))


def staged_snapshot(repository: Repository) -> GitSnapshot:
    """What a commit would hold now. Under `commit -a` or `commit PATH`, git names that index for us."""
    output = repository.run("ls-files", "--stage", "-z")
    records = split_records(output)
    unmerged = []
    if b" 2\t" in output or b" 3\t" in output:
        staged = (record.partition("\t") for record in records)
        unmerged = sorted({path for about, _, path in staged if not about.endswith(" 0")})
    for blob, tree in _EMPTY_TREES.items():
        if blob.encode() in output and not unmerged:
            records = _without_intent_to_add(repository, records, tree)
    snapshot = GitSnapshot(repository, records, slice(len("100644 "), -len(" 0")))
    snapshot.unmerged = unmerged
    return snapshot


def _without_intent_to_add(repository: Repository, records: list[str], empty_tree: str) -> list[str]:
    """`git add -N` leaves an entry that looks like an empty file, and is not committed."""
    flags = ("--cached", "--ita-invisible-in-index", "--ignore-submodules=none", "--name-only", "-z")
    committed = set(split_records(repository.run("diff-index", *flags, empty_tree)))
    return [record for record in records if record.partition("\t")[2] in committed]
