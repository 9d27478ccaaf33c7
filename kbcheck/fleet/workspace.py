"""The repository (or, outside one, the file system) that a run works in, and what the run has open."""

from __future__ import annotations

import codecs
import os
import sqlite3
from collections.abc import Callable, Collection, Iterator
from functools import cached_property
from typing import Any

from kbcheck.errors import ConfigError, GitError, InputError, UsageError
from kbcheck.files.cache import CacheDirectory, JsonCache
from kbcheck.files.decoding import first_reading
from kbcheck.files.disk import DiskSnapshot, read_file
from kbcheck.files.filters import filters_on_disk
from kbcheck.files.git import Repository, find_repository_root, working_directory
from kbcheck.files.git_snapshots import SnapshotWithIgnored, commit_snapshot, staged_snapshot, working_tree
from kbcheck.files.paths import is_within, join, name_of, parent, upwards
from kbcheck.files.snapshot import Snapshot, content_id
from kbcheck.fleet.layout import AGENTS_FOLDER, MANIFEST, RootLocation, children, is_base
from kbcheck.fleet.note_cache import NoteCache
from kbcheck.fleet.settings import CONFIG_NAME, Settings, build_settings
from kbcheck.limits import MAX_SETTINGS_BYTES
from kbcheck.note.model import ParseOptions


def real_path(path: str) -> str:
    """Return an absolute path with links resolved, except a link to a file, which stays what it is."""
    if os.path.isdir(path):
        return os.path.realpath(path)
    directory, name = os.path.split(os.path.abspath(path))
    return os.path.join(os.path.realpath(directory), name)


class Workspace:
    """Use it in a `with` block: leaving the block writes the cache and ends the git processes."""

    def __init__(
        self, near: str, *, include_private: bool = False, use_cache: bool = True, config: str | None = None
    ) -> None:
        if not os.path.lexists(near):
            raise UsageError(f"{near}: no such file or directory")
        start = real_path(near)
        root = find_repository_root(start)
        self.root = root or os.path.splitdrive(start)[0] + os.sep
        self.anchor = RootLocation(self.root.replace(os.sep, "/"), root is not None)
        self.include_private = include_private
        self.config = config
        self.cache = CacheDirectory() if use_cache else None
        self.json_cache = JsonCache(self.cache_file("workspace"))
        self.repository = None if root is None else Repository(root, self.json_cache)
        self.notices: list[str] = []
        self.readers: list[sqlite3.Connection] = []  # each holds a cache file still, in one transaction
        self._cwd = working_directory()
        self._note_caches: dict[tuple[str, ParseOptions], NoteCache] = {}
        self._other_repositories: dict[str, Repository] = {}
        self._forgotten: set[str] = set()  # filtered files whose words the cache is known to lack
        self._closers: list[Callable[[], object]] = []

    def __enter__(self) -> Workspace:
        return self

    def __exit__(self, kind: object, error: BaseException | None, traceback: object) -> None:
        self.show_path_in(error)
        self.close()

    def show_path_in(self, error: BaseException | None) -> None:
        """Have an error about a snapshot's file name it as the user would."""
        if (
            isinstance(error, InputError)
            and not error.as_typed
            and os.path.lexists(self.absolute(error.path))
        ):
            error.path = self.shown(error.path)

    def close(self) -> None:
        while self._closers:
            self._closers.pop()()
        self.json_cache.close()
        if self.repository is not None:
            self.repository.close()

    def on_close(self, closer: Callable[[], object]) -> None:
        self._closers.append(closer)

    def notice(self, message: str) -> None:
        if message not in self.notices:
            self.notices.append(message)

    def relative(self, path: str) -> str:
        """Return a typed path as a path in the snapshots. It starts with `..` if it is outside."""
        try:
            relative = os.path.relpath(real_path(path), self.root).replace(os.sep, "/")
        except ValueError:  # on another drive
            return real_path(path).replace(os.sep, "/")
        return "" if relative == "." else relative

    def absolute(self, path: str) -> str:
        return os.path.normpath(os.path.join(self.root, path))

    def shown(self, path: str) -> str:
        """Return a snapshot's path as the user would type it from where they stand."""
        if self._cwd == self.root and self.repository is not None and not os.path.isabs(path):
            return path or "."
        full = self.absolute(path)
        stands_inside = self.repository is not None and (self._cwd + os.sep).startswith(self.root + os.sep)
        if stands_inside or (full + os.sep).startswith(os.path.join(self._cwd, "")):
            full = os.path.relpath(full, self._cwd)
        return full.replace(os.sep, "/")

    def require_repository(self, near: str, job: str) -> Repository:
        if self.repository is None:
            raise GitError(f"{near} is not in a git repository, and {job} needs one")
        return self.repository

    def working_tree(self, named: Collection[str] = ()) -> Snapshot:
        """Return the files on disk, less what git ignores. `named` paths are kept even so."""
        if self.repository is None:
            return DiskSnapshot(self.root, self.json_cache, named=named)
        if self.include_private:
            return working_tree(self.repository, named=named)
        # A pattern such as `.*` must not turn the config off without a word.
        ignored = [path for path in self._ignored if name_of(path) != CONFIG_NAME]
        return working_tree(self.repository, ignored, [*named, *self.ignored_fleet])

    @cached_property
    def ignored_fleet(self) -> list[str]:
        """The folders and manifest of a `/fleet/` that git wholly ignores, which `kb` reads all the same."""
        if self.repository is None or not os.path.isdir(self.absolute(AGENTS_FOLDER)):
            return []
        disk, ignored = DiskSnapshot(self.root), set(self._ignored)
        bases = children(disk, AGENTS_FOLDER)
        is_ignored = AGENTS_FOLDER in ignored or ignored.issuperset(bases)
        if not is_ignored or not any(is_base(disk, base) for base in bases):
            return []
        return [*bases, *filter(disk.has, (MANIFEST, join(AGENTS_FOLDER, MANIFEST)))]

    def staged(self) -> Snapshot:
        return self.widen(staged_snapshot(self.require_repository(self._cwd, "--staged")))

    def commit(self, commit: str) -> Snapshot:
        return self.widen(commit_snapshot(self.require_repository(self._cwd, "reading a commit"), commit))

    def widen(self, snapshot: Snapshot) -> Snapshot:
        if not self.include_private:
            return snapshot
        return SnapshotWithIgnored(snapshot, DiskSnapshot(self.root, self.json_cache), self._ignored)

    def settings(self, snapshot: Snapshot, directory: str) -> Settings:
        """Read `--config`, else the nearest config at or above the directory, else take the defaults."""
        if self.config is not None:
            path = self.relative(self.config)
            if not os.path.exists(self.config):
                raise ConfigError(self.config, None, "no such config file", as_typed=True)
            holds_directory = is_within(directory, parent(path))
            data = read_file(self.config, MAX_SETTINGS_BYTES)
            return self._read_settings(data, path, parent(path) if holds_directory else directory)
        for above in upwards(directory):
            if snapshot.has(path := join(above, CONFIG_NAME)):
                return self._read_settings(snapshot.read(path, MAX_SETTINGS_BYTES), path, above)
            if snapshot.has(misnamed := join(above, CONFIG_NAME.replace("yaml", "yml"))):
                raise ConfigError(misnamed, None, f"this file is not read; rename it to {CONFIG_NAME}")
            self.notice_link(path)
        return Settings(directory="" if self.repository else directory)

    def notice_encoding(self, data: bytes, path: str) -> None:
        """Show how a file that is not UTF-8 was read, since its encoding is a guess."""
        is_marked = data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE, codecs.BOM_UTF32_BE))
        if is_marked or (reading := first_reading(data, self.json_cache)) is None:
            return
        words = "" if self.filtered(Snapshot(), [path]) else f', and this line as "{reading.words}"'
        self.notice(
            f"{self.shown(path)}:{reading.line}: the file is not UTF-8, so it was read as "
            f"{reading.encoding}{words}; that is a guess, and misread words match nothing, "
            "so save it as UTF-8"
        )

    def notice_link(self, path: str) -> None:
        if os.path.islink(self.absolute(path)):
            self.notice(f"{self.shown(path)} is a symbolic link, so it is not read; put a copy there")

    def filtered(self, snapshot: Snapshot, paths: Collection[str]) -> frozenset[str]:
        """Return the files that git stores through a filter, and so perhaps encrypted.

        The working tree's attributes count too: a note that is secret now was no less so in an old commit.
        """
        filtered = set(snapshot.filters_of(paths))
        if self.repository is not None:
            filtered.update(filters_on_disk(self.repository, paths))
        if self.repository is None or self.include_private:
            filtered.update(self._filtered_in_other_repositories(paths))
        if filtered:
            self._forget_words_of(filtered)
        return frozenset(filtered)

    def note_cache(self, root: str, reading: ParseOptions) -> NoteCache:
        if (root, reading) not in self._note_caches:
            note_cache = NoteCache(reading, JsonCache(self.cache_file("notes", root, reading)), self.filtered)
            self._note_caches[root, reading] = note_cache
            self.on_close(note_cache.close)
        return self._note_caches[root, reading]

    def cache_file(self, kind: str, root: str = "", reading: ParseOptions | None = None) -> str | None:
        """Return None if there is no cache. Whatever stores notes' words asks `Fleet.cache_file` instead."""
        if self.cache is None:
            return None
        how = reading and [sorted(part) if isinstance(part, frozenset) else part for part in reading]
        return self.cache.file(kind, self.root, root, how, self.include_private)

    def _filtered_in_other_repositories(self, paths: Collection[str]) -> Iterator[str]:
        by_root: dict[str, dict[str, str]] = {}
        roots = {folder: find_repository_root(self.absolute(folder)) for folder in set(map(parent, paths))}
        for path in paths:
            if (root := roots[parent(path)]) and root != self.root:
                inner = os.path.relpath(self.absolute(path), root).replace(os.sep, "/")
                by_root.setdefault(root, {})[inner] = path
        for root, outer in by_root.items():
            if root not in self._other_repositories:
                self._other_repositories[root] = Repository(root)
            yield from (outer[inner] for inner in filters_on_disk(self._other_repositories[root], outer))

    def _forget_words_of(self, filtered: set[str]) -> None:
        """Empty the cache when a file gets a filter, since its words were stored while it had none."""
        if self.cache is not None and not filtered <= self._forgotten:
            self._forgotten.update(self.json_cache.get("filtered") or [])
            if not filtered <= self._forgotten:
                self._forgotten.update(filtered)
                self.cache.forget(self.root, keep=self.cache_file("workspace"))
                self.json_cache.put("filtered", sorted(self._forgotten))

    def _read_settings(self, data: bytes, path: str, directory: str) -> Settings:
        key = f"config:{content_id(data)}"
        parsed: dict[str, Any] | None = self.json_cache.get(key)
        if parsed is None:
            from kbcheck.fleet.config import parse_config  # A warm hook finds the config in the cache.

            parsed = parse_config(data, path)
            self.json_cache.put(key, parsed)
        self.notice_encoding(data, path)
        return build_settings(parsed, path, directory)

    @cached_property
    def _ignored(self) -> list[str]:
        try:
            return [] if self.repository is None else self.repository.ignored_paths()
        except GitError as error:
            self.notice(f"files that git ignores are read too, because {error}")
            return []
