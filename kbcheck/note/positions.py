"""Between offsets in a text and the lines and columns that an editor shows."""

from __future__ import annotations

from bisect import bisect_right
from itertools import accumulate

from kbcheck.note.model import Span


class Positions:
    """Positions in `"\\n".join(lines)`, whose first line has the number `first_line`."""

    def __init__(self, lines: list[str], first_line: int = 1) -> None:
        self._starts = [0, *accumulate([len(line) + 1 for line in lines])]
        self._first_line = first_line

    def span(self, start: int, end: int) -> Span:
        """The part of `text[start:end]` that lies on its first line."""
        index = min(bisect_right(self._starts, start), len(self._starts) - 1) - 1
        line_start, line_end = self._starts[index], self._starts[index + 1] - 1
        start, end = min(start, line_end), min(end, line_end)
        return Span(index + self._first_line, start - line_start + 1, end - line_start + 1)

    def line(self, offset: int) -> int:
        return self.span(offset, offset).line

    def offset(self, index: int, column: int) -> int:
        """Of a line and a column that both count from 0."""
        return self._starts[min(index, len(self._starts) - 1)] + column
