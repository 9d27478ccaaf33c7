"""From the paths that a user names to the fleets they lie in and the files to report on."""

from __future__ import annotations

import os
from collections.abc import Sequence
from contextlib import ExitStack
from typing import NamedTuple

from kbcheck.config.settings import CONFIG_NAME, Settings
from kbcheck.errors import UsageError
from kbcheck.files.disk import read_file
from kbcheck.files.git import find_repository_root
from kbcheck.files.paths import is_within
from kbcheck.files.snapshot import PatchedSnapshot, Snapshot, content_id
from kbcheck.fleet.fleet import Fleet
from kbcheck.fleet.locate import Locator
from kbcheck.fleet.workspace import Workspace, real_path

DISK, STAGED, HOOK = "disk", "staged", "hook"


class Source(NamedTuple):
    """Which files a run reads.

    HOOK is the git index with the named files as they are on disk: during a commit that is what is
    being committed, and under `pre-commit run --files` it is what the user has just edited.
    """

    kind: str = DISK
    include_private: bool = False
    use_cache: bool = True
    config: str | None = None


class Target(NamedTuple):
    fleet: Fleet
    files: set[str]
    directories: list[str]

    def covers(self, path: str) -> bool:
        return path in self.files or any(is_within(path, directory) for directory in self.directories)

    def note_ids(self) -> list[str]:
        fleet = self.fleet
        if self.directories:
            return [note_id for note_id, path in fleet.paths.items() if self.covers(path)]
        return [note_id for path in sorted(self.files) if (note_id := fleet.id_at(path) or "") in fleet.paths]


def open_targets(
    stack: ExitStack, paths: Sequence[str], source: Source
) -> list[tuple[Workspace, list[Target]]]:
    """The targets in each workspace. They can be used until `stack` is closed."""
    by_repository: dict[str | None, list[str]] = {}
    roots: dict[str, str | None] = {}
    for path in paths or ([] if source.kind == HOOK else ["."]):
        if not os.path.lexists(path) and source.kind == DISK:
            raise UsageError(f"{path}: no such file or directory")
        directory = path if os.path.isdir(path) else os.path.dirname(path)
        if directory not in roots:
            roots[directory] = (
                find_repository_root(real_path(directory or ".")) if source.kind == DISK else None
            )
        by_repository.setdefault(roots[directory], []).append(path)
    opened = []
    for named in by_repository.values() or [[]]:
        near = named[0] if source.kind == DISK else "."
        workspace = Workspace(
            near, include_private=source.include_private, use_cache=source.use_cache, config=source.config
        )
        opened.append((stack.enter_context(workspace), _targets_in(workspace, named, source.kind)))
    return opened


def _targets_in(workspace: Workspace, named: list[str], kind: str) -> list[Target]:
    paths = {workspace.relative(path): path for path in named}
    snapshot = _snapshot(workspace, list(paths), kind)
    locator = Locator(workspace, snapshot)
    targets: dict[str, Target] = {}
    for path, written in paths.items():
        is_directory = os.path.isdir(written) or (kind != DISK and snapshot.has_directory(path))
        if kind != DISK and not (is_directory or snapshot.has(path) or os.path.lexists(written)):
            raise UsageError(f"{written}: no such file or directory")
        for root in locator.roots_near(path, is_directory):
            if root not in targets:
                targets[root] = Target(workspace.fleet(snapshot, root), set(), [])
            if not is_directory:
                targets[root].files.add(path)
            else:
                # A fleet that is named whole includes the bases that it attaches from elsewhere.
                targets[root].directories.append("" if is_within(root, path) else path)
    return list(targets.values())


def _snapshot(workspace: Workspace, paths: list[str], kind: str) -> Snapshot:
    if kind == DISK:
        return workspace.working_tree(paths)
    staged = workspace.staged()
    if kind == STAGED:
        return staged
    # A config or baseline that is not yet added still counts, as it does for any other linter.
    unstaged = [name for name in (CONFIG_NAME, Settings().baseline) if not staged.has(name)]
    patches = {}
    for path in (*paths, *unstaged):
        full = workspace.absolute(path)
        if not path.startswith("../") and os.path.isfile(full) and not os.path.islink(full):
            data = read_file(full, shown=path)
            if not staged.has(path) or staged.content_id(path) != content_id(data):
                patches[path] = data
    return PatchedSnapshot(staged, patches) if patches else staged
