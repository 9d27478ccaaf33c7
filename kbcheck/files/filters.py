"""Files that git stores otherwise than it checks them out: filtered, re-encoded or with keywords.

A `.gitattributes` file can only choose among the filters in the user's own git config, so no command that
runs here comes from the files being checked.
"""

from __future__ import annotations

import os
import shlex
from collections.abc import Collection, Iterable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import IO, cast

from kbcheck.errors import GitError
from kbcheck.files.git import TEXT_SUFFIXES, Repository, split_records
from kbcheck.files.paths import join, upwards
from kbcheck.files.snapshot import Snapshot, content_id
from kbcheck.limits import MAX_FILE_BYTES, MAX_NOTE_BYTES

ATTRIBUTES = ".gitattributes"
# The attributes that make a checkout differ from what git stores. Line ends change no result.
CONVERTING = ("filter", "working-tree-encoding", "ident")
_FILTER_KINDS = ("clean", "smudge", "process")
_LFS_POINTER = b"version https://git-lfs.github.com/spec/"


def attributes_on_disk(repository: Repository, directories: Iterable[str]) -> dict[str, bytes]:
    """Return the attribute files that these directories have in the working tree, by path."""
    known: dict[str, bytes] = repository.once("attributes on disk", dict)
    paths = [join(directory, ATTRIBUTES) for directory in directories]
    known.update((path, _read(f"{repository.root}/{path}")) for path in paths if path not in known)
    return {path: known[path] for path in paths if known[path]}


def may_convert(repository: Repository, in_tree: Iterable[bytes]) -> bool:
    """Tell whether these attribute files, or those outside the tree, so much as mention a conversion."""
    return _mentions_conversion(in_tree) or repository.once(
        "attributes outside the tree", lambda: _mentions_conversion(map(_read, _outside_tree(repository)))
    )


def filters_on_disk(repository: Repository, paths: Collection[str]) -> dict[str, str]:
    """Return the filter that the working tree's attributes give to each of these files that has one."""
    folders = filter(_is_inside, {path.rpartition("/")[0] for path in paths})
    in_tree = attributes_on_disk(repository, {above for folder in folders for above in upwards(folder)})
    try:
        if not may_convert(repository, in_tree.values()):
            return {}
        return repository.once("conversions on disk", lambda: Conversions(repository)).filters_of(paths)
    except GitError:  # the lint runs without git, and must then take any file for an encrypted one
        return dict.fromkeys(paths, "unknown") if _mentions_conversion(in_tree.values()) else {}


def require_filters(repository: Repository | None, files: Snapshot, paths: Collection[str]) -> None:
    """Raise if a file is stored through a filter that this clone lacks, since it may then be ciphertext."""
    if repository is None:
        return
    for path, name in files.filters_of(paths).items():
        if not any(f"filter.{name}.{kind}" in repository.config for kind in _FILTER_KINDS):
            setting = shlex.quote(f"filter.{name}.smudge")
            raise GitError(
                f"{path} is stored through the git filter `{name}`, which this clone has not set up, so the "
                "gate cannot read it; set the filter up (as `git-crypt unlock` or `git lfs install` do), or, "
                f"if it stores plain text, run `git config {setting} cat`"
            )


def _mentions_conversion(texts: Iterable[bytes]) -> bool:
    return any(name.encode() in text for text in texts for name in CONVERTING)


def _is_inside(path: str) -> bool:
    return path.partition("/")[0] != ".." and not os.path.isabs(path)


def _outside_tree(repository: Repository) -> list[str]:
    home = os.environ.get("HOME") or os.path.expanduser("~")
    usual = os.path.join(os.environ.get("XDG_CONFIG_HOME") or f"{home}/.config", "git", "attributes")
    users = os.path.expanduser(repository.config.get("core.attributesfile", usual))
    # A linked worktree shares the main one's.
    shared = os.fsdecode(_read(os.path.join(repository.directory, "commondir"))).rstrip("\r\n")
    return [
        os.path.join(repository.directory, shared, "info", "attributes"),
        os.path.join(repository.root, users),
        "/etc/gitattributes",
    ]


def _read(path: str) -> bytes:
    if not os.path.isfile(path) or not os.access(path, os.R_OK):
        return b""
    with open(path, "rb") as file:
        return file.read(min(os.path.getsize(path), MAX_FILE_BYTES))


def conversions_of(
    repository: Repository, own: Mapping[str, bytes], on_disk: Mapping[str, bytes], paths: Iterable[str]
) -> Conversions:
    """Return the conversions for a tree that has these attribute files of its `own`, and these paths."""
    # One that git does not track holds for every commit. One that it does holds only for those that have it.
    others = [f":(literal){path}" for path in on_disk if path not in own]
    tracked = split_records(repository.run("ls-files", "-z", "--", *others)) if others else []
    files = {path: data for path, data in {**on_disk, **own}.items() if data and path not in tracked}
    is_as_on_disk = _lines(files) == _lines(on_disk)
    conversions = repository.once(
        ("conversions", *sorted(files.items())),
        lambda: Conversions(repository, None if is_as_on_disk else files),
    )
    conversions.look_up(path for path in paths if path.lower().endswith(TEXT_SUFFIXES))
    return conversions


def _lines(files: Mapping[str, bytes]) -> dict[str, list[bytes]]:
    return {path: data.splitlines() for path, data in files.items()}


class Conversions:
    """What git does to files on checkout, by these attribute files or else by the working tree's."""

    def __init__(self, repository: Repository, attribute_files: Mapping[str, bytes] | None = None) -> None:
        self._repository = repository
        self._attribute_files = attribute_files
        self._attributes: dict[str, dict[str, str]] = {}
        self._ids: dict[tuple[str, str], str] = {}

    def look_up(self, paths: Iterable[str]) -> None:
        """Ask git about many paths in one call."""
        unknown: dict[str, dict[str, str]] = {path: {} for path in paths if path not in self._attributes}
        if not unknown:
            return
        asked = "".join(f"{path}\0" for path in unknown).encode("utf-8", "surrogateescape")
        with self._variables() as variables:
            answer = self._repository.run(
                "check-attr", "--all", "-z", "--stdin", stdin=asked, variables=variables
            )
        fields = split_records(answer)
        for path, name, value in zip(fields[::3], fields[1::3], fields[2::3], strict=True):
            if name in CONVERTING and value != "unset" and (value == "set") == (name == "ident"):
                unknown[path][name] = value
        self._attributes.update(unknown)

    def filter_of(self, path: str) -> str | None:
        self.look_up([path])
        return self._attributes[path].get("filter")

    def filters_of(self, paths: Iterable[str]) -> dict[str, str]:
        inside = list(filter(_is_inside, paths))
        self.look_up(inside)
        return {path: name for path in inside if (name := self._attributes[path].get("filter"))}

    def converts(self, path: str) -> bool:
        """Tell whether a checkout changes the file. That is not so for a filter that this clone lacks."""
        return bool(self._commands(self.filter_of(path)) or self._attributes[path].keys() - {"filter"})

    def content_ids(self, directory: str, names: Collection[str], blobs: list[str]) -> list[str]:
        """Return the ids of the checked-out bytes, which are remembered since each runs the filter."""
        stamps, key = self._repository.stamps, f"converted:{directory}"
        remembered: dict[str, list[str]] | None = None
        ids, learned = [], {}
        for name, blob in zip(names, blobs, strict=True):
            if not self.converts(path := join(directory, name)):
                ids.append(blob)
                continue
            if remembered is None:
                remembered = (stamps.get(key) if stamps else None) or {}
            how = content_id(repr((self._attributes[path], self._commands(self.filter_of(path)))).encode())
            # Two versions of a file are kept, so that the sides of a change do not push each other out.
            known = remembered.get(name, [])
            if (stamp := blob + how) in known:
                self._ids[path, blob] = known[known.index(stamp) + 1]
            else:
                if (path, blob) not in self._ids:
                    self._ids[path, blob] = content_id(self.read(path, blob, MAX_NOTE_BYTES))
                learned[name] = [stamp, self._ids[path, blob], *known[:2]]
            ids.append(self._ids[path, blob])
        if stamps and learned:
            stamps.put(key, {**(remembered or {}), **learned})
        return ids

    def read(self, path: str, blob: str, limit: int) -> bytes:
        """Return the checked-out bytes. The filter is run only if the working tree does not have them."""
        if known_id := self._ids.get((path, blob)):
            on_disk = _read(os.path.join(self._repository.root, path))
            if content_id(on_disk) == known_id:
                return on_disk[: limit + 1]
        return self._check_out(path, blob, limit)

    def _check_out(self, path: str, blob: str, limit: int) -> bytes:
        from tempfile import TemporaryFile

        name = self.filter_of(path)
        # Unless a filter is required, git answers its failure with the stored bytes.
        required = ("-c", f"filter.{name}.required=true") if self._commands(name) else ()
        command = (*required, "cat-file", "--filters", f"--path={path}", blob)
        with (
            TemporaryFile() as errors,
            self._variables() as variables,
            self._repository.start(*command, stderr=errors.fileno(), variables=variables) as process,
        ):
            cast(IO[bytes], process.stdin).close()
            data = cast(IO[bytes], process.stdout).read(limit + 1)
            if len(data) > limit:
                process.kill()
                return data
            has_failed = process.wait() != 0
            errors.seek(0)
            reason = errors.readline(200).decode("utf-8", "replace").strip()
        how = f"through the git filter `{name}`" if name else "in another encoding"
        if has_failed:
            raise GitError(f"{path} is stored {how}, and git could not read it back: {reason}")
        if data.startswith(_LFS_POINTER):
            raise GitError(
                f"{path} is stored {how}, which is set to skip downloads; run `git lfs install --force`"
            )
        return data

    def _commands(self, name: str | None) -> list[str]:
        config = self._repository.config
        return [
            command
            for kind in ("smudge", "process")
            if name and (command := config.get(f"filter.{name}.{kind}"))
        ]

    @contextmanager
    def _variables(self) -> Iterator[dict[str, str]]:
        """Show git a scratch working tree with these attribute files, since it reads them from there."""
        if self._attribute_files is None:
            yield {}
            return
        from tempfile import TemporaryDirectory

        with TemporaryDirectory(prefix="kbcheck-") as scratch:
            tree = Path(scratch, "tree").resolve()
            tree.mkdir()
            for path, data in self._attribute_files.items():
                if (copy := (tree / path).resolve()).is_relative_to(tree):
                    copy.parent.mkdir(parents=True, exist_ok=True)
                    copy.write_bytes(data)
            yield {
                "GIT_DIR": self._repository.directory,
                "GIT_WORK_TREE": str(tree),
                "GIT_INDEX_FILE": os.path.join(scratch, "index"),
            }
