"""Edits to a file's text that leave every other byte alone, and their way to the disk."""

import codecs
import os
import re
from bisect import bisect_right
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

from kbcheck.errors import InputError
from kbcheck.files.decoding import decode_utf8, split_lines
from kbcheck.files.disk import read_file
from kbcheck.files.paths import relative_to
from kbcheck.files.snapshot import content_id
from kbcheck.files.writing import changing
from kbcheck.fleet.fleet import Fleet
from kbcheck.note.front_matter import JSON, find_block
from kbcheck.note.model import Note, Span
from kbcheck.note.suppressions import DISABLE_FILE, DISABLE_KEY, comment


class FileChange(NamedTuple):
    path: str  # as the user would type it
    patch_path: str  # as `git apply` wants it
    absolute: str
    old: bytes | None  # None for a new file
    new: bytes
    steps: Sequence[tuple[str, str]] = ()  # of a safe fix: each rule's code, with what was done


class Splice(NamedTuple):
    """Replace `text[start:end]`."""

    start: int
    end: int
    replacement: str


class EditableText:
    """A file's text, with lines and columns from 1 as the parser counts them. Raises UndecodableError."""

    def __init__(self, data: bytes) -> None:
        self.data = data
        self.text = decode_utf8(data)
        self._mark = codecs.BOM_UTF8 if data.startswith(codecs.BOM_UTF8) else b""
        readable = self.text.lstrip("\ufeff")
        self.lines = split_lines(readable)
        breaks = list(re.finditer(r"\r\n?|\n", self.text))
        self._starts = [len(self.text) - len(readable), *(line_end.end() for line_end in breaks)]
        self.newline = breaks[0][0] if breaks else "\n"

    def offset(self, line: int, column: int = 1) -> int:
        """Return the offset in `text`. A line past the last starts at its end."""
        return self._starts[line - 1] + column - 1 if line <= len(self._starts) else len(self.text)

    def offsets(self, span: Span) -> tuple[int, int]:
        return self.offset(span.line, span.column), self.offset(span.line, span.end_column)

    def end_of(self, line: int) -> int:
        return self.offset(line) + len(self.lines[line - 1])

    def end_of_words(self, line: int) -> int:
        return self.offset(line) + len(self.lines[line - 1].rstrip())

    @property
    def metadata_end(self) -> int:
        """The last of the `Title: ...` lines that MkDocs reads at the very top of a page, or 0."""
        if not re.match(r"[\w-]+:", self.lines[0]):
            return 0
        return next((number for number, line in enumerate(self.lines) if not line.strip()), len(self.lines))

    def position(self, offset: int) -> tuple[int, int]:
        line = max(bisect_right(self._starts, offset), 1)
        return line, offset - self._starts[line - 1] + 1

    def new_paragraph(self, above: int, text: str) -> Splice:
        """Return the splice that puts the text, between blank lines, under line `above` or else first."""
        gap = self.newline * 2
        if not above:
            return Splice(self.offset(1), self.offset(1), text + gap)
        is_followed = above < len(self.lines) and self.lines[above].strip()
        return Splice(
            self.end_of(above), self.end_of(above), gap + text + (self.newline if is_followed else "")
        )

    def spliced(self, splices: Iterable[Splice]) -> bytes:
        """Return the edited file. Splices must not overlap, and insertions at one place keep their order."""
        pieces, done = [], 0
        for start, end, replacement in sorted(splices, key=lambda splice: splice[:2]):
            pieces += [self.text[done:start], replacement]
            done = max(done, end)
        return self._mark + "".join([*pieces, self.text[done:]]).encode()

    def splice_to(self, data: bytes) -> Splice:
        """Return the one splice that turns this text into the text of `data`."""
        old, new = self.text, decode_utf8(data)
        most = min(len(old), len(new))
        start = next((at for at in range(most) if old[at] != new[at]), most)
        kept = next((at for at in range(most - start) if old[-1 - at] != new[-1 - at]), most - start)
        # No line and column lies between a CR and its LF.
        start -= old[start - 1 : start + 1] == "\r\n"
        kept -= old[len(old) - kept - 1 : len(old) - kept + 1] == "\r\n"
        return Splice(start, len(old) - kept, new[start : len(new) - kept])


def as_on_disk(fleet: Fleet, paths: Iterable[str]) -> tuple[Fleet, set[str]]:
    """Return the fleet with these files' line ends as on disk, and the paths that differ otherwise."""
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
            patch_path = path if workspace.repository else loose
            changes.append(FileChange(shown, patch_path, workspace.absolute(path), old, data))
    return changes


def write_changes(changes: Sequence[FileChange]) -> tuple[list[FileChange], list[str]]:
    """Return the changes that were written, and why any other was not."""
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


def suppression_splice(
    document: EditableText, note: Note, rule: str, keys: Sequence[str] = (), reason: str = "", path: str = ""
) -> Splice:
    """Return the splice that adds a comment beside the note's keys. With no `keys`, it covers the note."""
    text = " ".join([DISABLE_KEY if keys else DISABLE_FILE, rule, *map(_quoted, keys)])
    if reason:
        text += f" -- {reason}"
    lines, label_line = document.lines, note.label.line if note.label else 0
    block = find_block(lines)
    if block.end and block.syntax != JSON and label_line < note.front_matter_end:
        start = document.offset(block.start + 1)  # a comment in front matter is never published
        return Splice(start, start, f"# {text}{document.newline}")
    above = max(label_line or note.title_line, note.front_matter_end or document.metadata_end)
    # Go past the end of the paragraph, so that keys wrapped onto the next line stay beside theirs.
    while label_line and above < len(lines) and lines[above].strip()[:1] not in ("", "#", "`", "~"):
        above += 1
    return document.new_paragraph(above, comment(text, path))


def _quoted(key: str) -> str:
    text = key.replace("-->", "- ->").replace("*/", "* /")
    return f'"{text}"' if '"' not in text else f"`{text.replace('`', ' ')}`"
