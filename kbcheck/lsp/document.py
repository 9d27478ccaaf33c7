"""An open file's text, with the way between our columns and the client's."""

from __future__ import annotations

import re
from bisect import bisect_right
from functools import cached_property

from lsprotocol.types import Position, Range, TextEdit

from kbcheck.note.model import Span

# By position encoding: the codec that counts its units, and the bytes in one.
_UNITS = {"utf-8": ("utf-8", 1), "utf-16": ("utf-16-le", 2), "utf-32": ("utf-32-le", 4)}
_BYTE_ORDER_MARK = "\ufeff"


class OpenDocument:
    """Immutable. Our lines and columns start at 1 and count code points.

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
        """Our line and column."""
        offset = self._offset(position)
        index = bisect_right(self._starts, offset) - 1
        return index + 1, max(offset - self._starts[index] - self._hidden(index), 0) + 1

    def replacement(self, start: int, end: int, text: str) -> TextEdit:
        """The offsets leave out a byte order mark, as those of decoded text do."""
        hidden = self._hidden(0)
        return TextEdit(Range(self._position_at(start + hidden), self._position_at(end + hidden)), text)

    @cached_property
    def _starts(self) -> list[int]:
        return [0, *(found.end() for found in re.finditer(r"\r\n?|\n", self.text))]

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
