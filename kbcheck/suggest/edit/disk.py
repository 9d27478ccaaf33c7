"""Fixes are made to the bytes on disk, and only to those that were checked."""

from __future__ import annotations

import os
from collections.abc import Iterable, Mapping, Sequence

from kbcheck.errors import InputError
from kbcheck.files.disk import read_file
from kbcheck.files.paths import relative_to
from kbcheck.files.snapshot import content_id
from kbcheck.files.writing import changing
from kbcheck.fleet.fleet import Fleet
from kbcheck.suggest.result import FileChange


def as_on_disk(fleet: Fleet, paths: Iterable[str]) -> tuple[Fleet, set[str]]:
    """A hook reads git's index, whose line ends may not be the disk's. Also the paths that differ more."""
    patches, differing = {}, set()
    for path in paths:
        data = _read(fleet.workspace.absolute(path))
        if data is not None and content_id(data) == content_id(fleet.snapshot.read(path)):
            patches[path] = data
        else:
            differing.add(path)
    return fleet.patched(patches), differing


def file_changes(fleet: Fleet, files: Mapping[str, bytes]) -> list[FileChange]:
    workspace, snapshot = fleet.workspace, fleet.snapshot
    changes = []
    for path, data in sorted(files.items()):
        shown = workspace.shown(path)
        # Outside a repository a patch applies from here or, for a fleet that is elsewhere, from its root.
        loose = relative_to(path, fleet.root) if os.path.isabs(shown) else shown
        old = snapshot.read(path) if snapshot.has(path) else None
        if data != old:
            changes.append(
                FileChange(
                    shown, path if workspace.repository else loose, workspace.absolute(path), old, data
                )
            )
    return changes


def write_changes(changes: Sequence[FileChange]) -> tuple[list[FileChange], list[str]]:
    """Those that were written, and why any other was not."""
    written, refusals = [], []
    for change in changes:
        try:
            is_there = os.path.lexists(change.absolute)
            if change.old is not None and not is_there:
                raise InputError(change.path, None, "is not checked out, so it is left alone")
            with changing(change.absolute, change.path) as file:
                if _read(change.absolute) != change.old or (is_there and change.old is None):
                    raise InputError(change.path, None, "changed since it was read, so it is left alone")
                file.write(change.new)
            written.append(change)
        except InputError as error:
            refusals.append(str(error))
    return written, refusals


def _read(path: str) -> bytes | None:
    return read_file(path) if os.path.isfile(path) and not os.path.islink(path) else None
