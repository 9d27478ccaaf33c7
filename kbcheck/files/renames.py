"""The files that git sees as renamed: in recent commits, in its index, or only on disk."""

from __future__ import annotations

import os
import tempfile
from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple

from kbcheck.errors import GitError
from kbcheck.files.git import Repository, split_records
from kbcheck.files.paths import composed, join
from kbcheck.files.snapshot import Snapshot
from kbcheck.files.versioned import commit_snapshot
from kbcheck.limits import MAX_NOTE_BYTES

RECENT_COMMITS = 200

_ONLY_RENAMES = ("-M", "--diff-filter=R", "--name-status", "-z", "--no-ext-diff", "--no-textconv")

_Pair = tuple[str, str]


class Renames(NamedTuple):
    """Old paths are composed (NFC), as links and gold rows are."""

    now_at: dict[str, str]  # each path that is gone, with the file that it has become; the latest last
    committed: dict[str, tuple[str, bytes]]  # each note moved since the last commit: its path and text there


def find_renames(
    repository: Repository | None, snapshot: Snapshot, notes: Iterable[str], is_note: Callable[[str], bool]
) -> Renames:
    """`notes` are the snapshot's. Only they are looked for among untracked files."""
    if repository is None or (commit := repository.resolve_commit("HEAD")) is None:
        return Renames({}, {})
    past = _in_history(repository, commit)
    head = commit_snapshot(repository, commit)
    staged = _pairs(repository.run("diff-index", "--cached", *_ONLY_RENAMES, commit, "--"))
    fresh = [(old, new) for old, new in staged if snapshot.has(new)]
    taken = {path for pair in fresh for path in pair}
    if arrived := [path for path in notes if not head.has(path) and path not in taken]:
        gone = [
            path for path in _paths_of(head) if is_note(path) and not snapshot.has(path) and path not in taken
        ]
        fresh += _alike(repository, (head, gone), (snapshot, arrived)) if gone else []
    return Renames(
        _followed([*past, *fresh], snapshot),
        {new: (old, head.read(old, MAX_NOTE_BYTES)) for old, new in fresh if is_note(new)},
    )


def _in_history(repository: Repository, commit: str) -> list[_Pair]:
    """The oldest first."""
    commits = repository.run("rev-list", "--reverse", "--topo-order", f"--max-count={RECENT_COMMITS}", commit)
    try:
        return _pairs(
            repository.run("diff-tree", "--stdin", "-r", "--no-commit-id", *_ONLY_RENAMES, stdin=commits)
        )
    except GitError:  # a partial clone that cannot fetch old files; the other fixes can still be made
        return []


def _followed(pairs: list[_Pair], snapshot: Snapshot) -> dict[str, str]:
    """Where each chain of renames ends, if that file is there and nothing has taken the old place."""
    ends: dict[str, str] = {}
    for old, new in reversed(pairs):
        ends.setdefault(old, new if snapshot.has(new) else ends.get(new, new))
    return {
        composed(old): end
        for old, end in reversed(ends.items())
        if snapshot.has(end) and not snapshot.has(old)
    }


def _alike(repository: Repository, *sides: tuple[Snapshot, list[str]]) -> list[_Pair]:
    """git pairs only tracked files, and adding them would change the index. So it is shown two folders."""
    with tempfile.TemporaryDirectory(prefix="kbcheck-") as scratch:
        copies: dict[str, str] = {}
        folders = [join(scratch.replace(os.sep, "/"), name) for name in ("old", "new")]
        for folder, (snapshot, paths) in zip(folders, sides, strict=True):
            for number, path in enumerate(paths):
                # The name stays, since git prefers a file of the same name among equals.
                copy = f"{folder}/{number}/{path.rpartition('/')[2]}"
                os.makedirs(os.path.dirname(copy))
                with open(copy, "wb") as file:
                    file.write(snapshot.read(path, MAX_NOTE_BYTES).replace(b"\r\n", b"\n"))
                copies[copy] = path
        found = repository.run("diff", "--no-index", *_ONLY_RENAMES, "--", *folders, allow=(0, 1))
    return [(copies[old], copies[new]) for old, new in _pairs(found)]


def _pairs(output: bytes) -> list[_Pair]:
    records = split_records(output)
    return list(zip(records[1::3], records[2::3], strict=True))


def _paths_of(snapshot: Snapshot) -> Iterator[str]:
    for directory, names in snapshot.walk("", lambda _: True):
        yield from (join(directory, name) for name in names)
