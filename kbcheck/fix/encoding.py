"""`--fix --encoding NAME`: save as UTF-8 the files that `kb` cannot read. The user names the encoding."""

import codecs
import os
from collections.abc import Iterator, Sequence
from contextlib import ExitStack

from kbcheck.errors import InputError, UsageError
from kbcheck.files.decoding import (
    BinaryError,
    NotUtf8FileError,
    UndecodableError,
    convert,
    detect_encoding,
    encoding_name,
    is_utf8,
)
from kbcheck.files.disk import read_file
from kbcheck.files.git import find_repository_root
from kbcheck.fix.edit import FileChange, write_changes
from kbcheck.limits import MAX_FILE_BYTES
from kbcheck.linting.targets import DISK, Source, open_targets

UNREADABLE = "K11"


class Converter:
    """Converts files as it meets them, since a fleet cannot be listed until its `agent.txt` can be read."""

    def __init__(self, encoding: str, writes: bool) -> None:
        try:
            "\n".encode(encoding)
        except (LookupError, ValueError):
            examples = "such as cp1252, cp1251 or utf-16"
            raise UsageError(f"--encoding {encoding}: name a text encoding, {examples}") from None
        self._encoding = codecs.lookup(encoding).name
        self._writes = writes
        self._seen: set[str] = set()
        self.changes: list[FileChange] = []  # each with one step, which says what was done
        self.refusals: list[str] = []

    def convert(self, paths: Sequence[str], source: Source) -> None:
        """Convert each named file, and in each named directory the files that `kb` would read."""
        for path in paths:
            if not os.path.lexists(path):
                raise UsageError(f"{path}: no such file or directory")
        for path in filter(os.path.isfile, paths):
            self._convert(path, is_named=True)
        directories = [path for path in paths or ["."] if os.path.isdir(path)]
        while directories:
            try:
                files = list(_read_by_kb(directories, source._replace(kind=DISK)))
            except NotUtf8FileError as error:
                is_mended = _is_inside(error.path, directories) and self._convert(error.path, is_named=False)
                if is_mended and self._writes:
                    continue
                if not self.changes:
                    raise
                return
            for path in files:
                self._convert(path, is_named=False)
            return

    def _convert(self, path: str, is_named: bool) -> bool:
        absolute = os.path.abspath(path)
        if absolute in self._seen:
            return False
        self._seen.add(absolute)
        try:
            change = self._change(path, absolute, is_named)
        except InputError as error:
            self.refusals.append(str(error))
            return False
        if change is None:
            return False
        done, refusals = write_changes([change]) if self._writes else ([change], [])
        self.changes += done
        self.refusals += refusals
        return bool(done)

    def _change(self, path: str, absolute: str, is_named: bool) -> FileChange | None:
        data, name = read_file(path), encoding_name(self._encoding)
        if len(data) > MAX_FILE_BYTES or is_utf8(data):
            return None
        if os.path.islink(path):
            raise InputError(path, None, "is a link, so it is left alone; name the file that it leads to")
        likely = detect_encoding(data)
        if self._is_unlikely(data, likely, is_named):
            reason = f"looks like {encoding_name(likely)}, not {name}, so it is left alone"
            raise InputError(path, None, f"{reason}; run `kbcheck` on it to see how it reads")
        try:
            text, kept = convert(data, self._encoding)
        except BinaryError:
            raise InputError(path, None, f"is not text when read as {name}, so it is left alone") from None
        except UndecodableError as error:
            raise InputError(path, error.line, f"{error.reason}, so the file is left alone") from None
        step = f"saved as UTF-8, from {name}" + (f"; lines that were UTF-8 already: {kept:,}" if kept else "")
        root = find_repository_root(os.path.realpath(path))
        patch_path = os.path.relpath(os.path.realpath(path), root).replace(os.sep, "/")
        return FileChange(path, patch_path, absolute, data, text.encode(), [(UNREADABLE, step)])

    def _is_unlikely(self, data: bytes, likely: str, is_named: bool) -> bool:
        """Tell whether the named encoding seems wrong. Nearly any bytes decode without an error."""
        is_wide, looks_wide = (name.startswith(("utf-16", "utf-32")) for name in (self._encoding, likely))
        if is_named or is_wide or looks_wide:
            return is_wide != looks_wide and likely != "utf-8"
        # One directory can hold files from several machines.
        return likely != "utf-8" and data.decode(likely, "replace") != data.decode(self._encoding, "replace")


def _is_inside(path: str, directories: Sequence[str]) -> bool:
    above = tuple(os.path.join(os.path.realpath(directory), "") for directory in directories)
    return os.path.realpath(path).startswith(above)


def _read_by_kb(directories: Sequence[str], source: Source) -> Iterator[str]:
    """Yield the notes and alias files there, as the user would type them."""
    with ExitStack() as stack:
        for workspace, targets in open_targets(stack, directories, source):
            for target in targets:
                paths = [*target.fleet.paths.values(), *target.fleet.alias_paths]
                yield from map(workspace.shown, filter(target.covers, paths))
