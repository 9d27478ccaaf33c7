"""The open files, and the fleets that they lie in."""

from __future__ import annotations

import os
import re
from bisect import bisect_right
from collections.abc import Callable, Collection
from functools import cached_property
from typing import TypeVar

from lsprotocol.types import Diagnostic, DiagnosticSeverity, Position, Range, TextEdit

from kbcheck.ask.session import LiveFleet, Place, Session
from kbcheck.files.disk import DiskSnapshot
from kbcheck.files.git import Repository, find_repository_root
from kbcheck.fleet.aliases import ALIAS_FILE
from kbcheck.fleet.gold import find_gold_paths
from kbcheck.fleet.records import record_paths
from kbcheck.integrations.unsaved import Draft, closest_existing, fleets_of_file, may_be_ours
from kbcheck.linting.rule import ERROR, INFO, WARNING
from kbcheck.linting.targets import Source
from kbcheck.note.model import FILE_START, Span
from kbcheck.report import model
from kbcheck.search.models import DOWNLOADED_MODELS

# By position encoding: the codec that counts its units, and the bytes in one.
_UNITS = {"utf-8": ("utf-8", 1), "utf-16": ("utf-16-le", 2), "utf-32": ("utf-32-le", 4)}
_BYTE_ORDER_MARK = "\ufeff"
_SEVERITIES = {
    ERROR: DiagnosticSeverity.Error,
    WARNING: DiagnosticSeverity.Warning,
    INFO: DiagnosticSeverity.Information,
}


class OpenDocument:
    """One version of an open file's text. Our lines and columns start at 1 and count code points.

    pygls's own document also ends a line at a form feed or U+2028, which no editor does.
    """

    def __init__(self, uri: str, path: str, text: str, version: int | None, encoding: str) -> None:
        self.uri = uri
        self.path = path  # absolute, with links resolved
        self.text = text
        self.version = version
        self.encoding = encoding

    @cached_property
    def data(self) -> bytes:
        return self.text.encode("utf-8", "replace")

    def edited(self, where: Range | None, text: str, version: int) -> OpenDocument:
        if where is not None:
            text = self.text[: self._offset(where.start)] + text + self.text[self._offset(where.end) :]
        return OpenDocument(self.uri, self.path, text, version, self.encoding)

    def line(self, number: int) -> str:
        return self._client_line(number - 1)[self._hidden(number - 1) :]

    def position(self, line: int, column: int) -> Position:
        if line > len(self._starts):
            return self._position_at(len(self.text))
        before = self._client_line(line - 1)[: column - 1 + self._hidden(line - 1)]
        return Position(line - 1, self._units(before))

    def range(self, span: Span) -> Range:
        return Range(self.position(span.line, span.column), self.position(span.line, span.end_column))

    def place(self, position: Position) -> tuple[int, int]:
        """Return our line and column for a position of the editor's."""
        offset = self._offset(position)
        index = bisect_right(self._starts, offset) - 1
        return index + 1, max(offset - self._starts[index] - self._hidden(index), 0) + 1

    def replacement(self, start: int, end: int, text: str) -> TextEdit:
        """The offsets leave out a byte order mark, as those of decoded text do."""
        hidden = self._hidden(0)
        return TextEdit(Range(self._position_at(start + hidden), self._position_at(end + hidden)), text)

    def marked(self, diagnostic: model.Diagnostic) -> Diagnostic:
        """Return one of our diagnostics in the protocol's form."""
        where = self.range(diagnostic.place.span if diagnostic.place else FILE_START)
        message = f"{diagnostic.message}\n{model.capitalised(diagnostic.advice)}"
        return Diagnostic(
            where, message, _SEVERITIES[diagnostic.severity], str(diagnostic.code), source="kbcheck"
        )

    @cached_property
    def _starts(self) -> list[int]:
        return [0, *(line_end.end() for line_end in re.finditer(r"\r\n?|\n", self.text))]

    def _hidden(self, index: int) -> int:
        return int(index == 0 and self.text.startswith(_BYTE_ORDER_MARK))

    def _client_line(self, index: int) -> str:
        starts = self._starts[index : index + 2]
        return self.text[slice(*[*starts, None][:2])].rstrip("\r\n") if starts else ""

    def _units(self, text: str) -> int:
        codec, width = _UNITS[self.encoding]
        return len(text.encode(codec, "surrogatepass")) // width

    def _offset(self, position: Position) -> int:
        if position.line >= len(self._starts):
            return len(self.text)
        line = self._client_line(position.line)
        fitting = bisect_right(range(len(line) + 1), position.character, key=lambda n: self._units(line[:n]))
        return self._starts[position.line] + fitting - 1

    def _position_at(self, offset: int) -> Position:
        index = bisect_right(self._starts, offset) - 1
        return Position(index, self._units(self.text[self._starts[index] : offset]))


_T = TypeVar("_T")


class OpenFleets:
    """The open files' fleets, for one thread. A method raises KbcheckError if a fleet cannot be read."""

    def __init__(self, source: Source) -> None:
        self._source = source
        self._roots: dict[str, str | None] = {}  # by a file's path
        self._fleets: dict[str, LiveFleet] = {}
        self._histories: dict[str, object] = {}

    def use(
        self, document: OpenDocument, others: Collection[OpenDocument], job: Callable[[Draft, str], _T]
    ) -> _T | None:
        """Run the job on the draft and the document's path in it. Return None for a file in no fleet."""
        root = self._root_of(document.path)
        if root is None:
            return None
        if root not in self._fleets:
            source = self._source
            self._histories[root] = _history(root)
            place = Place(
                root, True, source.include_private, source.use_cache, source.config, DOWNLOADED_MODELS
            )
            self._fleets[root] = LiveFleet(place)

        def run(view: Session) -> _T:
            return job(
                view.shared(_Drafts).of([*others, document]), view.fleet.workspace.relative(document.path)
            )

        return self._fleets[root].use(run)

    def notice_commits(self) -> None:
        """A session notices changes to its own files, but not to what the gate compares them with."""
        for root, fleet in self._fleets.items():
            if (history := _history(root)) != self._histories[root]:
                self._histories[root] = history
                fleet.close()

    def forget_places(self, open_paths: Collection[str] = ()) -> None:
        """Look for each file's fleet anew, and close the fleets that hold none of these files."""
        wanted = {self._roots.get(path) for path in open_paths}
        self._roots.clear()
        for root in self._fleets.keys() - wanted:
            self._fleets.pop(root).close()
            del self._histories[root]

    def _root_of(self, path: str) -> str | None:
        if not may_be_ours(path):
            return None
        if path not in self._roots:
            with self._source.open_workspace(closest_existing(path)) as workspace:
                fleets = fleets_of_file(workspace, workspace.relative(path))
                self._roots[path] = workspace.absolute(fleets[0].root) if fleets else None
        return self._roots[path]


def _history(root: str) -> object:
    top = find_repository_root(root)
    return top and (Repository(top).resolve_commit("HEAD"), record_paths(DiskSnapshot(top)))


class _Drafts:
    """Keeps the last draft, so that what was worked out for it serves until a text changes."""

    def __init__(self, view: Session) -> None:
        self._view = view
        self._last: Draft | None = None
        self._paths: dict[str, str | None] = {}

    def of(self, documents: Collection[OpenDocument]) -> Draft:
        texts = {
            path: file.data for file in documents if (path := self._path_in_fleet(file.path)) is not None
        }
        if self._last is None or self._last.texts != texts:
            self._last = Draft(self._view, texts)
        return self._last

    def _path_in_fleet(self, full: str) -> str | None:
        """Return None for settings, which count once they are saved, and for what git ignores."""
        if full not in self._paths:
            fleet = self._view.fleet
            path = fleet.workspace.relative(full)
            if fleet.is_note(path) or os.path.basename(full) == ALIAS_FILE:
                is_read = fleet.base_holding(path) is not None
            else:
                is_read = path in find_gold_paths(fleet.patched({path: b""}))
            is_there = fleet.snapshot.has(path) or not os.path.lexists(full)
            self._paths[full] = path if is_read and is_there else None
        return self._paths[full]
