"""A fleet with its indexes, kept open between questions for as long as its files stay as they are."""

from __future__ import annotations

import gc
import os
import sqlite3
import threading
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import cached_property
from typing import Any, NamedTuple, TypeVar

from kbcheck.errors import InputError
from kbcheck.files.disk import ChangedWhileReadError, settled_before
from kbcheck.files.git import GITIGNORE
from kbcheck.files.paths import join, upwards
from kbcheck.fleet.aliases import ALIAS_FILE
from kbcheck.fleet.fleet import Fleet, baseline_path
from kbcheck.fleet.gold import find_gold_paths
from kbcheck.fleet.layout import AGENT_CARD, AGENTS_FOLDER, MANIFEST, children
from kbcheck.fleet.locate import bases_left_out, open_fleet
from kbcheck.fleet.misses import LOG_NAME
from kbcheck.fleet.settings import CONFIG_NAME
from kbcheck.fleet.workspace import Workspace
from kbcheck.search.base import BuiltInSearch
from kbcheck.search.keyword_index import KeywordIndex
from kbcheck.search.methods import Methods
from kbcheck.search.models import Models

_SETTINGS_FILES = (MANIFEST, AGENT_CARD, ALIAS_FILE, CONFIG_NAME, GITIGNORE)

_Stamp = tuple[int, int, int, int] | None

_ATTEMPTS = 5
# An index remembers every word that it is asked, so a server's memory would grow for ever.
_USES_PER_SESSION = 20_000
_DRAFTS_PER_SESSION = 100
# A closed session is full of cycles, which the command line seldom collects. Collecting takes a moment.
_SESSIONS_PER_COLLECTION = 4

_T = TypeVar("_T")


class Watch:
    """Tells whether a fleet's files have changed. A file that was saved after `settled` may have."""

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
    """Yield the directories whose listings matter, and the files that say how to read them."""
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
    """Return whether the root held these names already when the fleet was read."""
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


class Place(NamedTuple):
    """Which fleet, and how to read it. Paths are absolute."""

    path: str
    is_root: bool  # else the fleet is the one found at the path
    include_private: bool
    use_cache: bool
    config: str | None
    models: Models


class Session:
    """One reading of a fleet, with all that has been worked out from it."""

    def __init__(self, workspace: Workspace, place: Place) -> None:
        self._settled = settled_before()
        self.fleet = open_fleet(workspace, place.path if place.is_root else None, near=place.path)
        self.methods = Methods(self.fleet, place.models)
        self._uses_left = _USES_PER_SESSION
        self._versions: dict[sqlite3.Connection, int] = {}
        self._shared: dict[object, Any] = {}

    def shared(self, build: Callable[[Session], _T]) -> _T:
        """Return `build(self)`, worked out once for as long as the files stay as they are."""
        if build not in self._shared:
            self._shared[build] = build(self)
        built: _T = self._shared[build]
        return built

    @property
    def search(self) -> BuiltInSearch:
        return self.methods.own

    @property
    def index(self) -> KeywordIndex:
        return self.methods.keywords.index

    @cached_property
    def left_out(self) -> tuple[str, ...]:
        return tuple(bases_left_out(self.fleet))

    @cached_property
    def _watch(self) -> Watch:
        return Watch(self.fleet, self._settled)

    def invalidate(self) -> None:
        """Have the next job open the fleet afresh."""
        self._uses_left = 0

    def count_draft(self) -> None:
        """Bring the session's end nearer, since each draft leaves a parsed note in memory."""
        self._uses_left -= _USES_PER_SESSION // _DRAFTS_PER_SESSION

    def close(self) -> None:
        self._shared.clear()  # it refers back to the session, and is most of its size
        self.fleet.workspace.close()

    def rest(self) -> None:
        """End the read transactions, which would keep other processes from tidying the cache."""
        self._uses_left -= 1
        self._versions = {}
        for connection in self.fleet.workspace.readers:
            with suppress(sqlite3.ProgrammingError):  # closed: that index is in memory
                self._versions[connection] = _data_version(connection)
                connection.rollback()

    def resume(self) -> bool:
        """Start to read again, and return whether the files and the cache are still as they were."""
        if self._uses_left <= 0 or not self._watch.is_unchanged():
            return False
        for connection, version in self._versions.items():
            connection.execute("BEGIN")
            connection.execute("SELECT count(*) FROM sqlite_master").fetchone()
            if _data_version(connection) != version:
                return False
        return True


def _data_version(connection: sqlite3.Connection) -> int:
    """Return a number that changes when another connection writes."""
    return int(connection.execute("PRAGMA data_version").fetchone()[0])


class LiveFleet:
    """Runs jobs, one at a time, on the fleet as it is on disk at that moment."""

    def __init__(self, place: Place) -> None:
        self._place = place
        self._lock = threading.RLock()
        self._session: Session | None = None
        self._opened = 0

    def use(self, job: Callable[[Session], _T]) -> _T:
        """Return the job's result. It runs again if a file is saved meanwhile, so it must change nothing."""
        with self._lock:
            for _ in range(_ATTEMPTS - 1):
                with suppress(ChangedWhileReadError):
                    return self._attempt(job)
            return self._attempt(job)

    def close(self) -> None:
        with self._lock:
            session, self._session = self._session, None
            if session is not None:
                session.close()

    def _attempt(self, job: Callable[[Session], _T]) -> _T:
        session = self._current()
        try:
            return job(session)
        except (ChangedWhileReadError, InputError) as error:
            session.invalidate()
            session.fleet.workspace.show_path_in(error)
            raise
        finally:
            try:
                session.rest()
            except sqlite3.Error:
                self.close()

    def _current(self) -> Session:
        with suppress(sqlite3.Error, InputError):
            if self._session is not None and self._session.resume():
                return self._session
        self.close()
        self._opened += 1
        if not self._opened % _SESSIONS_PER_COLLECTION:
            gc.collect()
        place = self._place
        workspace = Workspace(
            place.path, include_private=place.include_private, use_cache=place.use_cache, config=place.config
        )
        try:
            self._session = Session(workspace, place)
        except BaseException as error:
            workspace.show_path_in(error)
            workspace.close()
            raise
        return self._session
