"""Add a row to a gold file in the file's own format, and leave every other byte alone."""

from __future__ import annotations

import re
from collections.abc import Collection, Sequence

from kbcheck.errors import GoldError
from kbcheck.files.decoding import decode, split_lines
from kbcheck.gold.cells import SAMPLED_ROWS, TAB, TableRow, read_rows
from kbcheck.gold.columns import Columns, find_columns
from kbcheck.gold.file import WrittenRow, parse_gold
from kbcheck.gold.placement import row_to_follow

HEADER = """\
# Questions that `kbcheck gate` asks before and after each change. `kbcheck gold add` adds one.
# A row is a question, a tab, and the note that should answer it (several: a|b), or `-` if none should.
"""

# A spreadsheet runs a cell that starts with one of these, even after an opening quote mark.
_FORMULA_MARKS = ("=", "+", "-", "@", "＝", "＋", "－", "＠", '"')
_COMMENT_MARK = "#"


def empty_gold(path: str) -> bytes:
    return b"question,answer\n" if path.lower().endswith(".csv") else HEADER.encode()


def sound_rows(data: bytes, shown: str) -> tuple[WrittenRow, ...]:
    """Raises GoldError on a faulty file, whose columns cannot be trusted. Having no rows yet is no fault."""
    rows, faults = parse_gold(data)
    if faults and faults[0].cause != "empty":
        raise GoldError(shown, faults[0].line, faults[0].detail, as_typed=True)
    return rows


def with_row(
    data: bytes, question: str, answers: Sequence[str], committed: Collection[str], shown: str
) -> tuple[bytes, int]:
    """The new bytes, and the row's line. No answers make a row to decline. Raises GoldError."""
    rows = sound_rows(data, shown)
    decoded = decode(data)
    lines = split_lines(decoded.text)
    separator, found = read_rows(lines)
    table = list(found)
    columns, _ = find_columns([row.cells for row in table[:SAMPLED_ROWS]])
    model = table[-1] if table else None
    above = len(lines) - (not lines[-1])
    if rows:
        line = row_to_follow(lines, rows, question, next(iter(answers), None), committed).span.line
        model = next(row for row in table if row.last_line >= line)
        above = model.last_line
    text = "'" * question.startswith((*_FORMULA_MARKS, _COMMENT_MARK)) + question
    row = _row_like(model, columns, separator, text, "|".join(map(answer_text, answers)) or "-")
    try:
        edited = decoded.encode(_with_line(decoded.text, above, row))
    except UnicodeEncodeError as error:
        reason = f"its encoding, {decoded.encoding}, has no `{error.object[error.start]}`; save it as UTF-8"
        raise GoldError(shown, None, reason, as_typed=True) from None
    before = sum(row.span.line <= above for row in rows)
    expected = [*map(_meaning, rows[:before]), (text, tuple(answers)), *map(_meaning, rows[before:])]
    after, faults = parse_gold(edited)
    if faults or list(map(_meaning, after)) != expected:
        reason = "the row would not read back as it was meant; reword the question, or add it by hand"
        raise GoldError(shown, None, reason, as_typed=True)
    return edited, above + 1


def answer_text(path: str) -> str:
    return "./" * path.startswith(_FORMULA_MARKS) + path


def _meaning(row: WrittenRow) -> tuple[str, tuple[str, ...]]:
    return row.question, tuple(answer.path for answer in row.answers)


def _row_like(model: TableRow | None, columns: Columns, separator: str, question: str, answer: str) -> str:
    """As wide as the model, and quoted where the model is quoted throughout."""
    like = model.cells if model else []
    always_quotes = bool(like) and all(cell.is_quoted for cell in like if cell.written)
    cells = [""] * max(len(like), columns.header_width, columns.question + 1, columns.answer + 1)
    for index, text in ((columns.question, question), (columns.answer, answer)):
        # `kb` reads a tab-separated file and knows no quoting.
        needs_quotes = separator != TAB and (separator in text or '"' in text)
        cells[index] = '"' + text.replace('"', '""') + '"' if always_quotes or needs_quotes else text
    return separator.join(cells)


def _with_line(text: str, above: int, line: str) -> str:
    """The text with the line put under its first `above` lines."""
    breaks = list(re.finditer(r"\r\n?|\n", text))
    if above > len(breaks):
        return text + (breaks[-1][0] if breaks else "\n") + line
    if not above:
        return f"{line}\n{text}"
    previous = breaks[above - 1]
    return text[: previous.end()] + line + previous[0] + text[previous.end() :]
