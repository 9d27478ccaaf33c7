"""Tell, for one `stat` a file, that nothing a fleet was read from has changed."""

from __future__ import annotations

import os
from collections.abc import Iterator

from kbcheck.config.settings import CONFIG_NAME
from kbcheck.files.git import GITIGNORE
from kbcheck.files.paths import join, upwards
from kbcheck.fleet.aliases import ALIAS_FILE
from kbcheck.fleet.fleet import Fleet
from kbcheck.fleet.layout import AGENT_CARD, AGENTS_FOLDER, MANIFEST, children
from kbcheck.gold.rows import find_gold_paths
from kbcheck.linting.baseline.locate import baseline_path
from kbcheck.misses.log import LOG_NAME

_SETTINGS_FILES = (MANIFEST, AGENT_CARD, ALIAS_FILE, CONFIG_NAME, GITIGNORE)

_Stamp = tuple[int, int, int, int] | None


class Watch:
    """It errs towards "changed": a file younger than `settled` may not be what was read."""

    def __init__(self, fleet: Fleet, settled: int) -> None:
        absolute = fleet.workspace.absolute
        around = set(_other_paths(fleet))
        read = [absolute(path) for path in (*fleet.paths.values(), *filter(fleet.snapshot.has, around))]
        others = set(map(absolute, around)).difference(read)
        if fleet.workspace.config is not None:
            others.add(os.path.realpath(fleet.workspace.config))
        # Each miss that is logged touches the root, so its names are compared in place of its stamp.
        self._root = absolute(fleet.root)
        self._names = _names_in(self._root)
        self._paths = [*read, *(others - {self._root})]
        self._stamps = list(map(_stamp, self._paths))
        self._is_sure = (
            all(self._stamps[: len(read)])
            and all(stamp is None or max(stamp[:2]) < settled for stamp in self._stamps)
            and _was_listed(fleet, self._names, settled)
        )

    def is_unchanged(self) -> bool:
        return (
            self._is_sure
            and _names_in(self._root) == self._names
            and list(map(_stamp, self._paths)) == self._stamps
        )


def _other_paths(fleet: Fleet) -> Iterator[str]:
    """The directories whose listings matter, and the files that say how to read them."""
    snapshot, agents = fleet.snapshot, join(fleet.root, AGENTS_FOLDER)
    directories = {agents, *children(snapshot, fleet.root), *children(snapshot, agents)}
    for base in fleet.bases.values():
        directories.update([base.directory], (directory for directory, _ in fleet.walk(base)))
    for directory in {fleet.root, *directories}:
        files = snapshot.listing(directory).files
        yield from (directory, *(join(directory, name) for name in _SETTINGS_FILES if name in files))
    for above in upwards(fleet.root):
        yield from (join(above, CONFIG_NAME), join(above, GITIGNORE))
    yield from (".git/info/exclude", baseline_path(fleet), *find_gold_paths(fleet))


def _was_listed(fleet: Fleet, names: set[str] | None, settled: int) -> bool:
    """Whether the root held these names already when the fleet was read."""
    files, directories = fleet.snapshot.listing(fleet.root)
    listed = {name for name in (*files, *directories) if not name.startswith(LOG_NAME)}
    if names is None or not listed <= names:
        return False
    unlisted = (_stamp(fleet.workspace.absolute(join(fleet.root, name))) for name in names - listed)
    return all(stamp is not None and max(stamp[:2]) < settled for stamp in unlisted)


def _names_in(directory: str) -> set[str] | None:
    try:
        return {name for name in os.listdir(directory) if not name.startswith(LOG_NAME)}
    except OSError:
        return None


def _stamp(path: str) -> _Stamp:
    try:
        status = os.lstat(path)
    except OSError:
        return None
    return status.st_mtime_ns, status.st_ctime_ns, status.st_size, status.st_ino
