"""Read the rows of a gold file. Whether their answers exist is for `rows` to say."""

from __future__ import annotations

import unicodedata
from functools import lru_cache
from itertools import chain, islice
from typing import NamedTuple

from kbcheck.files.decoding import UndecodableError, decode, split_lines
from kbcheck.files.disk import Memo
from kbcheck.files.paths import tidy_path
from kbcheck.fleet.gold_table import (
    DECLINES,
    SAMPLED_ROWS,
    SEPARATORS,
    TAB,
    Cell,
    Columns,
    ends_with_spaced_answer,
    find_columns,
    is_answer,
    make_cell,
    read_rows,
    repeats_header,
    trim,
)
from kbcheck.limits import MAX_FILE_BYTES, MAX_GOLD_ROWS, MAX_QUESTION_CHARS
from kbcheck.note.model import ParseError, Span

_MAX_LINE_CHARS = 10 * MAX_QUESTION_CHARS
_WORKBOOK_MARKS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
_CONFLICT_MARKS = ("<<<<<<<", "|||||||", "=======", ">>>>>>>")


class WrittenAnswer(NamedTuple):
    path: str  # composed (NFC), with `/` between its parts
    span: Span


class WrittenRow(NamedTuple):
    question: str
    answers: tuple[WrittenAnswer, ...]  # empty for a row to decline
    span: Span  # of the question


class GoldFile(NamedTuple):
    rows: tuple[WrittenRow, ...]
    faults: tuple[ParseError, ...]  # each `detail` and `advice` is worded for the user


@lru_cache(maxsize=1)  # the linter, the gate and the fixer each ask for the same file
def parse_gold(data: bytes, cache: Memo | None = None) -> GoldFile:
    """Never raises. A file with no row at all has a fault that says so."""
    if len(data) > MAX_FILE_BYTES:
        return _refused("too-large", f"the file is over the limit of {MAX_FILE_BYTES >> 20} MiB")
    if data.startswith(_WORKBOOK_MARKS):
        return _refused(
            "undecodable", "the file is a workbook", advice="save it as CSV or as tab-separated text"
        )
    try:
        lines = split_lines(decode(data, cache).text)
    except UndecodableError as error:
        return _refused("undecodable", error.reason, error.line)
    longest = max(lines, key=len)
    if len(longest) > _MAX_LINE_CHARS:
        reason = f"the line is over the limit of {_MAX_LINE_CHARS:,} characters"
        return _refused("too-large", reason, lines.index(longest) + 1)
    gold = _read_table(lines)
    if not gold.rows and not gold.faults:
        return _refused(
            "empty",
            "the file has no rows",
            advice="write one as a question, a tab and a note's path, or delete the file",
        )
    return gold


def _refused(cause: str, detail: str, line: int = 1, advice: str = "") -> GoldFile:
    return GoldFile((), (ParseError(cause, detail, line, 1, 1, advice),))


def _too_many_rows(line: int) -> GoldFile:
    return _refused("too-large", f"the file is over the limit of {MAX_GOLD_ROWS:,} rows", line)


def _read_table(lines: list[str]) -> GoldFile:
    separator, table = read_rows(lines)
    sample = list(islice(table, SAMPLED_ROWS))
    columns, heading_rows = find_columns([row.cells for row in sample])
    rows: list[WrittenRow] = []
    faults: list[ParseError] = []
    for cells, _, _ in chain(sample[heading_rows:], table):
        if len(rows) + len(faults) == MAX_GOLD_ROWS:
            return _too_many_rows(cells[0].line)
        row = _read_row(cells, columns, separator, may_be_title=not rows and not heading_rows)
        if isinstance(row, ParseError):
            faults.append(row)
        elif row:
            rows.append(row)
    return GoldFile(tuple(rows), tuple(faults))


def _read_row(
    cells: list[Cell], columns: Columns, separator: str, may_be_title: bool
) -> WrittenRow | ParseError | None:
    """None for what is no row after all: a comment, or the header again."""
    filled = [cell for cell in cells if cell.written]
    question, answer = _cell_at(cells, columns.question), _answer_cell(cells, columns)
    name = SEPARATORS.get(separator, "separator")
    if not (question.written and is_answer(answer.written)):
        if question.written.startswith("#") or repeats_header(cells, columns):
            return None
        fault = _misshapen(question, answer, filled, name)
        if fault:
            return fault
    answers = _split_answers(answer)
    if not answers:
        advice = f"add a {name} and a note's path, or `-` to decline"
        hint = ". If it is a title, start it with `#`" if may_be_title else ""
        return _fault("no-answer", "the row has no answer", question, advice + hint)
    if separator != TAB and columns.answer < columns.question and _overflows(cells, columns):
        return _stray_separator(name, question)
    if len(question.written) > MAX_QUESTION_CHARS:
        reason = f"the question is over the limit of {MAX_QUESTION_CHARS:,} characters"
        return _fault("too-large", reason, question)
    paths = tuple(found for found in answers if found.path not in DECLINES)
    if paths and len(paths) < len(answers):
        return _fault("mixed-answer", "the row both declines (`-`) and names a note", answer, "keep one")
    text = " ".join(filter(None, map(trim, question.unescape(question.written).split("\n"))))
    return WrittenRow(unicodedata.normalize("NFC", text), paths, _span(question))


def _misshapen(question: Cell, answer: Cell, filled: list[Cell], separator_name: str) -> ParseError | None:
    """Why a row lacks a question, or an answer in its place, where the row shows why."""
    if filled[0].written.startswith(_CONFLICT_MARKS):
        return _fault("conflict", "the line is a merge conflict marker", filled[0], "resolve the conflict")
    text = question.written
    has_other_separator = is_answer(text) and any(other in text for other in SEPARATORS)
    if not answer.written and (has_other_separator or ends_with_spaced_answer(text)):
        reason = f"the question and its answer are not separated by a {separator_name}"
        return _fault("no-separator", reason, question, "put one between them")
    is_path = is_answer(text) and " " not in text
    if not text or (is_path and not answer.written):
        return _fault("no-question", "the row has no question", filled[0])
    if is_path:
        return _fault("swapped", "the answer stands where the question should", question, "swap them")
    if answer.written and any(is_answer(cell.written) for cell in filled[filled.index(answer) :]):
        return _stray_separator(separator_name, answer)
    return None


def _stray_separator(name: str, cell: Cell) -> ParseError:
    advice = (
        "put a question that holds one in double quotes, or name the columns `question` and `answer` "
        "in a header row"
    )
    return _fault("stray-separator", f"the row has a {name} too many", cell, advice)


def _overflows(cells: list[Cell], columns: Columns) -> bool:
    return any(cell.written for cell in cells[columns.header_width or columns.question + 1 :])


def _cell_at(cells: list[Cell], index: int) -> Cell:
    return cells[index] if index < len(cells) else cells[0]._replace(written="")


def _answer_cell(cells: list[Cell], columns: Columns) -> Cell:
    cell = _cell_at(cells, columns.answer)
    if cell.written or columns.answer < columns.question or columns.header_width > columns.answer + 1:
        return cell
    # People line answers up with several tabs.
    later = next((later for later in cells[columns.answer :] if later.written), cell)
    return later if is_answer(later.written) else cell


def _split_answers(cell: Cell) -> list[WrittenAnswer]:
    answers = []
    for offset, line in enumerate(cell.written.split("\n")):
        column = 1 if offset else cell.column
        for written in line.split("|"):
            part = make_cell(written, cell.line + offset, column)
            if part.written:
                answers.append(WrittenAnswer(tidy_path(cell.unescape(part.written)), _span(part)))
            column += len(written) + 1
    return answers


def _span(cell: Cell) -> Span:
    """Of the cell's first line."""
    return Span(cell.line, cell.column, cell.column + len(trim(cell.written.partition("\n")[0])))


def _fault(cause: str, detail: str, cell: Cell, advice: str = "") -> ParseError:
    return ParseError(cause, detail, *_span(cell), advice)
