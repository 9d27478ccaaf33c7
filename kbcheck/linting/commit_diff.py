"""What is being committed or pushed: the files that differ from the commit before."""

from __future__ import annotations

import os
from collections.abc import Iterable
from functools import cached_property, partial

from kbcheck.errors import GitError
from kbcheck.files.attributes import ATTRIBUTES
from kbcheck.files.git import Repository, split_records
from kbcheck.files.paths import name_of, parent
from kbcheck.files.snapshot import Snapshot
from kbcheck.files.versioned import GitSnapshot, commit_snapshot, staged_snapshot
from kbcheck.fleet.workspace import Workspace

_RAW = ("--raw", "-z", "-r", "--no-renames", "--no-abbrev")
DIFF_INDEX = ("diff-index", "--cached", "--ita-invisible-in-index", *_RAW, "HEAD", "--")


class CommitDiff:
    def __init__(self, workspace: Workspace, repository: Repository, base: str, raw_diff: bytes) -> None:
        self._workspace = workspace
        self._repository = repository
        self._base = base
        fields = split_records(raw_diff)
        # Each is `:OLD_MODE NEW_MODE OLD_BLOB NEW_BLOB STATUS`, then the path.
        self._old = {
            path: about[1:].split()[:3:2] for about, path in zip(fields[::2], fields[1::2], strict=True)
        }

    @property
    def paths(self) -> list[str]:
        """Added, edited and deleted. A rename is one of each of its names."""
        return list(self._old)

    def include(self, paths: Iterable[str]) -> None:
        """Count these files as changed, although what is staged for them may not be."""
        for path in paths:
            index = staged_snapshot(self._repository)
            blobs = index.blob_ids(parent(path), [name_of(path)]) if index.has(path) else None
            self._old.setdefault(path, ["100644", *blobs] if blobs else ["0", ""])

    @cached_property
    def old_versions(self) -> Snapshot:
        """The changed files alone, as they were. Unlike `control`, it costs nothing for the others."""
        records = (f"{mode} {blob}\t{path}" for path, (mode, blob) in self._old.items())
        # Reading the commit whole would cost the hook a call, and only other attributes make it worth one.
        is_alike = self._base == "HEAD" and ATTRIBUTES not in map(name_of, self._old)
        whole = (
            partial(staged_snapshot, self._repository)
            if is_alike
            else partial(commit_snapshot, self._repository, self._base)
        )
        return GitSnapshot(self._repository, records, slice(len("100644 "), None), whole)

    @cached_property
    def control(self) -> Snapshot:
        return self._workspace.commit(self._base)


def staged_change(workspace: Workspace, repository: Repository) -> CommitDiff | None:
    """None before the first commit."""
    try:
        diff = repository.run(*DIFF_INDEX)
    except GitError:
        if repository.head is None:
            return None
        raise
    return CommitDiff(workspace, repository, "HEAD", diff)


def pushed_commit(repository: Repository) -> str | None:
    """The commit that pre-commit was asked about, on a push or with `--to-ref`. It checks nothing out."""
    return _commit_in(repository, "PRE_COMMIT_TO_REF")


def pushed_change(workspace: Workspace, repository: Repository, commit: str) -> CommitDiff | None:
    start = _commit_in(repository, "PRE_COMMIT_FROM_REF")
    if start is None:
        return None
    return range_change(workspace, repository, start, commit)


def range_change(workspace: Workspace, repository: Repository, start: str, commit: str) -> CommitDiff:
    """What the commit has changed since it parted from `start`."""
    base = repository.run("merge-base", start, commit, allow=(0, 1)).decode().strip() or start
    return CommitDiff(workspace, repository, base, repository.run("diff-tree", *_RAW, base, commit, "--"))


def _commit_in(repository: Repository, variable: str) -> str | None:
    ref = os.environ.get(variable)
    if ref and (commit := repository.resolve_commit(ref)):
        return commit
    if ref:
        raise GitError(f"{variable} is `{ref}`, which is no commit in this clone; fetch it with `git fetch`")
    return None
