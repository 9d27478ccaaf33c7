"""Read a gold file's rows, whatever its separator and columns. `gold` says whether their answers exist."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterator
from functools import lru_cache, partial
from itertools import accumulate, chain, islice
from typing import NamedTuple

from kbcheck.files.decoding import UndecodableError, decode, split_lines
from kbcheck.files.disk import Memo
from kbcheck.files.paths import tidy_path
from kbcheck.fleet.layout import is_note_name
from kbcheck.limits import MAX_FILE_BYTES, MAX_GOLD_ROWS, MAX_QUESTION_CHARS
from kbcheck.note.model import ParseError, Span
from kbcheck.note.words import tokens

TAB = "\t"
SEPARATORS = {TAB: "tab", ",": "comma", ";": "semicolon"}
SAMPLED_ROWS = 200  # enough to tell the separator and the columns
# Editors turn a hyphen into a dash, and a spreadsheet wants `'` before one.
DECLINES = frozenset(mark + dash for mark in ("", "'") for dash in "-‐‑–—−")

_PADDING = " \t\n\x0b\x0c\xa0\u2002\u2003\u2007\u2009\u200b\u202f\u3000\ufeff"
_FENCE = r"```\w*"  # round a table copied from Markdown
_QUOTED = r' *"([^"]*(?:""[^"]*)*)" *'

_QUESTION_NAMES = "question questions query queries q prompt utterance pergunta perguntas questao consulta"
_ANSWER_NAMES = "answer answers a expected gold target resposta respostas esperado esperada"
# These may also head a column of remarks, or of what a search returned.
_PATH_NAMES = """path paths file files note notes document doc source sources
    caminho caminhos arquivo arquivos ficheiro nota notas fonte"""
_MAX_NAME_WORDS = 3
_NAME_CHARS = 60

_MAX_LINE_CHARS = 10 * MAX_QUESTION_CHARS
_WORKBOOK_MARKS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
_CONFLICT_MARKS = ("<<<<<<<", "|||||||", "=======", ">>>>>>>")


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


class Columns(NamedTuple):
    question: int = 0
    answer: int = 1
    header_width: int = 0  # 0 with no header row
    names: tuple[str, ...] = ()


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
    """Return the rows and the faults. It never raises, and a file with no row has a fault."""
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


def _read_table(lines: list[str]) -> GoldFile:
    separator, table = read_rows(lines)
    sample = list(islice(table, SAMPLED_ROWS))
    columns, heading_rows = find_columns([row.cells for row in sample])
    rows: list[WrittenRow] = []
    faults: list[ParseError] = []
    for cells, _, _ in chain(sample[heading_rows:], table):
        if len(rows) + len(faults) == MAX_GOLD_ROWS:
            return _refused(
                "too-large", f"the file is over the limit of {MAX_GOLD_ROWS:,} rows", cells[0].line
            )
        row = _read_row(cells, columns, separator, may_be_title=not rows and not heading_rows)
        if isinstance(row, ParseError):
            faults.append(row)
        elif row:
            rows.append(row)
    return GoldFile(tuple(rows), tuple(faults))


def _read_row(
    cells: list[Cell], columns: Columns, separator: str, may_be_title: bool
) -> WrittenRow | ParseError | None:
    """Return the row or its fault, or None for a comment or a repeated header."""
    filled = [cell for cell in cells if cell.written]
    question, answer = _cell_at(cells, columns.question), _answer_cell(cells, columns)
    name = SEPARATORS.get(separator, "separator")
    if not (question.written and is_answer(answer.written)):
        # The header comes again where two files were joined.
        if question.written.startswith("#") or _names(cells) == columns.names:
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
    paths = tuple(written for written in answers if written.path not in DECLINES)
    if paths and len(paths) < len(answers):
        return _fault("mixed-answer", "the row both declines (`-`) and names a note", answer, "keep one")
    text = " ".join(filter(None, map(trim, question.unescape(question.written).split("\n"))))
    return WrittenRow(unicodedata.normalize("NFC", text), paths, _span(question))


def _misshapen(question: Cell, answer: Cell, filled: list[Cell], separator_name: str) -> ParseError | None:
    """Return why a row lacks its question or its answer, where the row shows why."""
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
    """Return the span of the cell's first line."""
    return Span(cell.line, cell.column, cell.column + len(trim(cell.written.partition("\n")[0])))


def _fault(cause: str, detail: str, cell: Cell, advice: str = "") -> ParseError:
    return ParseError(cause, detail, *_span(cell), advice)


def trim(written: str) -> str:
    return written.strip(_PADDING)


def make_cell(written: str, line: int, column: int, is_quoted: bool = False) -> Cell:
    """Return the cell for text that starts at this line and column, less its padding."""
    text = trim(written)
    if not text:
        return Cell("", line, column)
    padding = written[: written.index(text[0])]
    if "\n" in padding:
        return Cell(text, line + padding.count("\n"), len(padding) - padding.rindex("\n"), is_quoted)
    return Cell(text, line, column + len(padding), is_quoted)


def is_answer(text: str) -> bool:
    """Tell whether the text looks like an answer. This only tells the layout: any text may be one."""
    return text in DECLINES or is_note_name(text.rstrip("| "))


def ends_with_spaced_answer(text: str) -> bool:
    """Tell whether this is a whole row, typed with spaces in place of its separator."""
    parts = text.rsplit(None, 1)
    return len(parts) == 2 and is_answer(parts[1])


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
        """Return the cells of the row that starts at this offset, and the number of its last line."""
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


def read_rows(lines: list[str]) -> tuple[str, Iterator[TableRow]]:
    """Return the separator, and the rows that are neither empty nor comments."""
    declared = re.match(r'"?sep=([^\w"])"?[\t,; ]*$', lines[0], re.IGNORECASE)
    if declared:
        return declared[1], _Splitter(["", *lines[1:]]).rows(declared[1])
    splitter = _Splitter(lines)
    # Trying a separator costs as much as reading the file, so those that it lacks are not tried.
    present = [mark for mark in SEPARATORS if mark == TAB or any(mark in line for line in lines)]
    separator = max(present, key=partial(_fit, splitter)) if len(present) > 1 else TAB
    return separator, splitter.rows(separator)


def _fit(splitter: _Splitter, separator: str) -> tuple[int, int]:
    """Score how well the separator sets answers apart and, for a tie, how many rows it splits."""
    points = split_rows = 0
    for cells, _, _ in islice(splitter.rows(separator), SAMPLED_ROWS):
        split_rows += len(cells) > 1
        answers = [cell.written for cell in cells if is_answer(cell.written)]
        if answers and len(cells) > 1:
            # A file's name may hold a comma or a semicolon, so one after a tab is no sign of a bad split.
            points += 2 if separator == TAB or any(map(_has_no_separator, answers)) else 1
        elif separator == TAB and ends_with_spaced_answer(cells[0].written):
            # Lost tabs must not make the commas in the questions pass for separators.
            points += 2 if _has_no_separator(cells[0].written.rsplit(None, 1)[1]) else 0
    return points, split_rows


def _has_no_separator(text: str) -> bool:
    return not any(separator in text for separator in SEPARATORS)


def _hides_a_row(quoted: str, separator: str) -> bool:
    """Tell whether two stray quote marks, on different rows, only look like one quoted cell."""
    if "\n" not in quoted:
        return False
    lines = quoted.split("\n")
    if separator == TAB:
        return TAB in quoted or any(map(ends_with_spaced_answer, lines))
    return any(is_answer(trim(text)) for line in lines for text in line.split(separator)[1:])


def find_columns(rows: list[list[Cell]]) -> tuple[Columns, int]:
    """Return the columns, and how many of these first rows are the header and titles above it."""
    answers = _answer_columns(rows)
    header = None
    for count, cells in enumerate(rows, 1):
        if any(is_answer(cell.written) for cell in cells):
            break
        columns = _header_columns(cells, answers)
        if columns:
            header = columns, count
    return header or (_unnamed_columns(rows, answers), 0)


def _names(cells: list[Cell]) -> tuple[str, ...]:
    return tuple(cell.written.lower() for cell in cells if cell.written)


def _header_columns(cells: list[Cell], answers: list[int]) -> Columns | None:
    """Return the columns that this row names, if it is a header. `answers` seem to hold answers."""
    if sum(bool(cell.written) for cell in cells) < 2:
        return None
    names = [_name_words(cell.written) for cell in cells]
    questions = [index for index in _named(names, _QUESTION_NAMES) if index not in answers[:1]]
    if not questions or any(ends_with_spaced_answer(cell.written) for cell in cells):
        return None
    question = questions[0]
    named = [index for index in _named(names, _ANSWER_NAMES) if index != question]
    paths = [index for index in _named(names, _PATH_NAMES) if index != question]
    if not named and not paths and len(names[question]) > 1:
        return None
    seen = [index for group in (set(named), set(paths)) for index in answers if index in group]
    choices = seen or named or answers or paths or [question + 1]
    width = max(index for index, cell in enumerate(cells, 1) if cell.written)
    return Columns(question, choices[0], width, _names(cells))


def _name_words(text: str) -> list[str]:
    """Return the words of a column's name, less any remark in brackets. A question or path has none."""
    name = text[:_NAME_CHARS].partition("(")[0]
    return [] if any(mark in name for mark in "?/\\") else tokens(name)


def _named(names: list[list[str]], known: str) -> list[int]:
    """Return the columns that have one of these names, the plainest first: `Note` before `Note path`."""
    wanted = set(known.split())
    columns = [
        index
        for index, words in enumerate(names)
        if len(words) <= _MAX_NAME_WORDS
        and any(word in wanted and (len(word) > 1 or len(words) == 1) for word in words)
        and not {"id", "no", "number", "type"}.intersection(words)
    ]
    return sorted(columns, key=lambda index: len(names[index]))


def _answer_columns(rows: list[list[Cell]]) -> list[int]:
    """Return the columns that hold answers, the likeliest first."""
    votes: Counter[int] = Counter()
    for cells in rows:
        for index, cell in enumerate(cells):
            if len(cells) > 1 and is_answer(cell.written):
                votes[index] += _weight(cell.written)
    return sorted(votes, key=lambda index: (-votes[index], index))


def _weight(answer: str) -> int:
    """Return how surely this marks a column of answers: a path, then a dash, then words with a name."""
    if answer in DECLINES:
        return 2
    return 3 if " " not in answer.partition("/")[0] else 1


def _unnamed_columns(rows: list[list[Cell]], answers: list[int]) -> Columns:
    """Return the columns of a file with no header. The question is the first column that has words."""
    worded = {
        index
        for cells in rows
        if any(is_answer(cell.written) for cell in cells)
        for index, cell in enumerate(cells)
        if any(map(str.isalpha, cell.written))
    }
    question = min(worded.difference(answers[:1]), default=0)
    if answers and answers[0] < question:
        # Text after the answer is the question only where no column comes before the answer.
        return Columns(answers[0] - 1 if answers[0] else question, answers[0])
    return Columns(question, question + 1)
