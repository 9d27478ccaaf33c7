"""A source line, cut to the part that matters, with marks under some of it."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from itertools import accumulate

from kbcheck.report.terminal import Piece, Terminal, cell_width, printable

_CUT = "..."
_LONGEST_WORD = 12  # a cut moves this far, at most, to fall between words


def excerpt(
    terminal: Terminal, line: str, marks: Sequence[tuple[int, int]], room: int, style: str
) -> tuple[list[Piece], list[Piece]]:
    """The line and its underline, in `room` cells. The first of the `marks`, in offsets, always shows."""

    def shown(text: str) -> str:
        return terminal.encodable(printable(text))

    start, end = _window(line, marks[0], room, lambda text: cell_width(shown(text)))
    pieces: list[tuple[str, str]] = [(_CUT if start else "", "dim")]
    underline, at = "", start
    for mark_start, mark_end in marks:
        if at <= mark_start < min(mark_end, end):
            pieces.append((shown(line[at:mark_start]), ""))
            indent = sum(cell_width(text) for text, _ in pieces)
            at = min(mark_end, end)
            pieces.append((shown(line[mark_start:at]), style))
            underline = underline.ljust(indent) + "^" * max(cell_width(pieces[-1][0]), 1)
    pieces += [(shown(line[at:end]), ""), (_CUT if end < len(line) else "", "dim")]
    return [*pieces], [(underline, style)]


def _window(line: str, mark: tuple[int, int], room: int, width: Callable[[str], int]) -> tuple[int, int]:
    if len(line) <= 2 * room and width(line) <= room:
        return 0, len(line)
    room -= 2 * len(_CUT)

    def fitting(text: str, cells: int) -> int:
        """How many characters from the start of the text fit."""
        if text.isascii() and text.isprintable():
            return min(len(text), max(cells, 0))
        return sum(used <= cells for used in accumulate(map(width, text)))

    start, end = mark
    marked = width(line[start : min(end, start + 2 * room)])
    after = width(line[end : end + room])
    left = max(room - marked, 0)
    first = start - fitting(line[max(start - room, 0) : start][::-1], max(left // 2, left - after))
    if first <= len(_CUT) and left >= start:
        first = 0
    elif (space := line.find(" ", max(first - 1, 0), min(first + _LONGEST_WORD, start))) >= 0:
        first = space + 1
    last = first + fitting(line[first : first + 2 * room], room + (0 if first else len(_CUT)))
    if last < len(line) and (space := line.rfind(" ", max(last - _LONGEST_WORD, end), last + 1)) >= 0:
        last = space
    return first, max(last, start + 1)
