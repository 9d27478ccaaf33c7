"""Split a gold file into cells, whichever separator and quoting it was saved with."""

from __future__ import annotations

import re
from collections.abc import Iterator
from itertools import accumulate, islice
from typing import NamedTuple

from kbcheck.fleet.ids import is_note_name

TAB = "\t"
SEPARATORS = {TAB: "tab", ",": "comma", ";": "semicolon"}
SAMPLED_ROWS = 200  # enough to tell the separator and the columns
# Editors turn a hyphen into a dash, and a spreadsheet wants `'` before one.
DECLINES = frozenset(mark + dash for mark in ("", "'") for dash in "-‐‑–—−")

_PADDING = " \t\n\x0b\x0c\xa0\u2002\u2003\u2007\u2009\u200b\u202f\u3000\ufeff"
_FENCE = r"```\w*"  # round a table copied from Markdown
_QUOTED = r' *"([^"]*(?:""[^"]*)*)" *'


class Cell(NamedTuple):
    written: str  # without padding and enclosing quotes; it may hold line breaks and doubled quotes
    line: int
    column: int
    is_quoted: bool = False

    def unescape(self, written: str) -> str:
        return written.replace('""', '"') if self.is_quoted else written


class TableRow(NamedTuple):
    cells: list[Cell]
    first_line: int
    last_line: int  # later than the first where a quoted cell holds a line break


def trim(written: str) -> str:
    return written.strip(_PADDING)


def make_cell(written: str, line: int, column: int, is_quoted: bool = False) -> Cell:
    """The cell for text that starts at this line and column, less its padding."""
    text = trim(written)
    if not text:
        return Cell("", line, column)
    padding = written[: written.index(text[0])]
    if "\n" in padding:
        return Cell(text, line + padding.count("\n"), len(padding) - padding.rindex("\n"), is_quoted)
    return Cell(text, line, column + len(padding), is_quoted)


def is_answer(text: str) -> bool:
    """Whether it has the look of an answer. Only the layout is told by this; any text may be one."""
    return text in DECLINES or is_note_name(text.rstrip("| "))


def ends_with_spaced_answer(text: str) -> bool:
    """Whether this is a whole row, typed with spaces in place of its separator."""
    parts = text.rsplit(None, 1)
    return len(parts) == 2 and is_answer(parts[1])


def read_rows(lines: list[str]) -> tuple[str, Iterator[TableRow]]:
    """The separator, and the rows that are neither empty nor comments."""
    declared = re.match(r'"?sep=([^\w"])"?[\t,; ]*$', lines[0], re.IGNORECASE)
    if declared:
        return declared[1], _Splitter(["", *lines[1:]]).rows(declared[1])
    splitter = _Splitter(lines)
    separator = max(SEPARATORS, key=lambda candidate: _fit(splitter, candidate))
    return separator, splitter.rows(separator)


def _fit(splitter: _Splitter, separator: str) -> tuple[int, int]:
    """How well the separator sets answers apart; for a tie, how many rows it splits at all."""
    points = split_rows = 0
    for cells, _, _ in islice(splitter.rows(separator), SAMPLED_ROWS):
        split_rows += len(cells) > 1
        answers = [cell.written for cell in cells if is_answer(cell.written)]
        if answers and len(cells) > 1:
            points += 2 if any(map(_has_no_separator, answers)) else 1
        elif separator == TAB and ends_with_spaced_answer(cells[0].written):
            # Lost tabs must not make the commas in the questions pass for separators.
            points += 2 * _has_no_separator(cells[0].written.rsplit(None, 1)[1])
    return points, split_rows


def _has_no_separator(text: str) -> bool:
    return not any(separator in text for separator in SEPARATORS)


class _Splitter:
    """Not `csv`, which gives no columns and strips the quotes from `"on hold" means what`."""

    def __init__(self, lines: list[str]) -> None:
        self._lines = lines
        self._text = "\n".join(lines) + "\n"
        self._quoted = re.compile(_QUOTED)

    def rows(self, separator: str) -> Iterator[TableRow]:
        starts = accumulate((len(line) + 1 for line in self._lines), initial=0)
        last_read = 0
        for number, (line, start) in enumerate(zip(self._lines, starts, strict=False), 1):
            if number <= last_read or line.lstrip(_PADDING + separator)[:1] in ("", "#"):
                continue
            cells, last_read = self._cells(start, number, separator)
            first = next((cell.written for cell in cells if cell.written), "#")
            if not first.startswith("#") and not (len(cells) == 1 and re.fullmatch(_FENCE, first)):
                yield TableRow(cells, number, last_read)

    def _cells(self, at: int, number: int, separator: str) -> tuple[list[Cell], int]:
        """The cells of the row that starts at this offset, and the number of its last line."""
        text, cells, line_start = self._text, [], at
        while True:
            quoted = self._quoted.match(text, at)
            if quoted and text[quoted.end()] in (separator, "\n") and not _hides_a_row(quoted[1], separator):
                cells.append(make_cell(quoted[1], number, quoted.start(1) - line_start + 1, is_quoted=True))
                end = quoted.end()
                if "\n" in quoted[1]:
                    number += quoted[1].count("\n")
                    line_start = text.rindex("\n", at, end) + 1
            else:
                line_end = line_start + len(self._lines[number - 1])
                end = text.find(separator, at, line_end)
                end = line_end if end < 0 else end
                cells.append(make_cell(text[at:end], number, at - line_start + 1))
            if text[end] == "\n":
                return cells, number
            at = end + 1


def _hides_a_row(quoted: str, separator: str) -> bool:
    """Whether two stray quote marks, on different rows, only look like one quoted cell."""
    if "\n" not in quoted:
        return False
    lines = quoted.split("\n")
    if separator == TAB:
        return TAB in quoted or any(map(ends_with_spaced_answer, lines))
    return any(is_answer(trim(text)) for line in lines for text in line.split(separator)[1:])
