"""A set of files with their bytes and content ids. Nothing above this layer knows where it came from."""

from collections.abc import Callable, Collection, Iterator, Mapping
from hashlib import sha1
from typing import NamedTuple

from kbcheck.files.paths import join, name_of, parent, upwards
from kbcheck.limits import MAX_FILE_BYTES


class Listing(NamedTuple):
    """Regular files and real directories. Links, pipes and submodules are in neither."""

    files: Collection[str]
    directories: Collection[str]


NOTHING = Listing((), ())


def content_id(data: bytes) -> str:
    """Return git's id for the bytes with LF line ends, so that a Windows checkout matches its commit."""
    if b"\r" in data and b"\0" not in data and data.count(b"\r") == data.count(b"\r\n"):
        data = data.replace(b"\r\n", b"\n")
    return sha1(b"blob %d\0%b" % (len(data), data), usedforsecurity=False).hexdigest()


class Snapshot:
    def listing(self, directory: str) -> Listing:
        """Return what the directory holds, or nothing if it does not exist."""
        raise NotImplementedError

    def content_ids(self, directory: str, names: Collection[str]) -> list[str]:
        """Return an id for each named file. Equal ids mean equal text."""
        raise NotImplementedError

    def read(self, path: str, limit: int = MAX_FILE_BYTES) -> bytes:
        """Return the file's bytes, up to `limit + 1` of them, so that the caller can refuse a long one."""
        raise NotImplementedError

    def is_unversioned(self, directory: str) -> bool:
        """Tell whether the directory is left out here as a submodule or another repository."""
        return False

    def is_link(self, path: str) -> bool:
        """Tell whether the path is left out here as a symbolic link."""
        return False

    def require_readable(self, directory: str) -> None:
        """Raise if the directory's listing is empty only because it could not be read."""

    def filters_of(self, paths: Collection[str]) -> dict[str, str]:
        """Return the git filter of each of these files that has one. Any filter may encrypt."""
        return {}

    def has(self, path: str) -> bool:
        return name_of(path) in self.listing(parent(path)).files

    def has_directory(self, path: str) -> bool:
        return not path or name_of(path) in self.listing(parent(path)).directories

    def content_id(self, path: str) -> str:
        return self.content_ids(parent(path), [name_of(path)])[0]

    def walk(self, top: str, enter: Callable[[str], bool]) -> Iterator[tuple[str, Collection[str]]]:
        """Yield each directory from `top` down that `enter` allows, with its files' names."""
        pending = [top]
        while pending:
            directory = pending.pop()
            files, directories = self.listing(directory)
            self.require_readable(directory)
            yield directory, files
            children = (join(directory, name) for name in sorted(directories, reverse=True))
            pending.extend(filter(enter, children))


class PatchedSnapshot(Snapshot):
    """Another snapshot with some files replaced, added or (where None) removed."""

    def __init__(self, under: Snapshot, patches: Mapping[str, bytes | None]) -> None:
        self._under = under
        self._patches = patches
        self._files: dict[str, dict[str, str | None]] = {}
        self._directories: dict[str, set[str]] = {}
        self._listings: dict[str, Listing] = {}
        for path, data in patches.items():
            ids = self._files.setdefault(parent(path), {})
            ids[name_of(path)] = None if data is None else content_id(data)
        for patched in self._files:
            for directory in filter(None, upwards(patched)):
                self._directories.setdefault(parent(directory), set()).add(name_of(directory))

    def listing(self, directory: str) -> Listing:
        if directory not in self._listings:
            files, directories = self._under.listing(directory)
            if patched := self._files.get(directory):
                files = {*files, *patched} - {name for name in patched if patched[name] is None}
            self._listings[directory] = Listing(files, {*directories, *self._directories.get(directory, ())})
        return self._listings[directory]

    def content_ids(self, directory: str, names: Collection[str]) -> list[str]:
        patched = self._files.get(directory)
        if not patched:
            return self._under.content_ids(directory, names)
        untouched = iter(self._under.content_ids(directory, [name for name in names if name not in patched]))
        return [patched.get(name) or next(untouched) for name in names]

    def read(self, path: str, limit: int = MAX_FILE_BYTES) -> bytes:
        data = self._patches.get(path)
        return self._under.read(path, limit) if data is None else data[: limit + 1]

    def is_unversioned(self, directory: str) -> bool:
        return self._under.is_unversioned(directory)

    def is_link(self, path: str) -> bool:
        return self._under.is_link(path)

    def require_readable(self, directory: str) -> None:
        self._under.require_readable(directory)

    def filters_of(self, paths: Collection[str]) -> dict[str, str]:
        return self._under.filters_of(paths)
