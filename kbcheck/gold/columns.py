"""Tell which columns of a gold file hold the question and the answer."""

from __future__ import annotations

from collections import Counter
from typing import NamedTuple

from kbcheck.gold.cells import DECLINES, Cell, ends_with_spaced_answer, is_answer
from kbcheck.note.words import tokens

_QUESTION_NAMES = "question questions query queries q prompt utterance pergunta perguntas questao consulta"
_ANSWER_NAMES = "answer answers a expected gold target resposta respostas esperado esperada"
# These may also head a column of remarks, or of what a search returned.
_PATH_NAMES = """path paths file files note notes document doc source sources
    caminho caminhos arquivo arquivos ficheiro nota notas fonte"""
_MAX_NAME_WORDS = 3
_NAME_CHARS = 60


class Columns(NamedTuple):
    question: int = 0
    answer: int = 1
    header_width: int = 0  # 0 with no header row
    names: tuple[str, ...] = ()


def find_columns(rows: list[list[Cell]]) -> tuple[Columns, int]:
    """From the first rows: the columns, and how many of those rows are the header and titles above it."""
    answers = _answer_columns(rows)
    found = None
    for count, cells in enumerate(rows, 1):
        if any(is_answer(cell.written) for cell in cells):
            break
        columns = _header_columns(cells, answers)
        if columns:
            found = columns, count
    return found or (_unnamed_columns(rows, answers), 0)


def repeats_header(cells: list[Cell], columns: Columns) -> bool:
    """Whether this is the header again, as where two files were joined."""
    return bool(columns.names) and _names(cells) == columns.names


def _names(cells: list[Cell]) -> tuple[str, ...]:
    return tuple(cell.written.lower() for cell in cells if cell.written)


def _header_columns(cells: list[Cell], answers: list[int]) -> Columns | None:
    """The columns that this row names, if it is a header. `answers` are those seen to hold answers."""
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
    """Less any remark in brackets. A question or a path names no column, whatever its words."""
    name = text[:_NAME_CHARS].partition("(")[0]
    return [] if any(mark in name for mark in "?/\\") else tokens(name)


def _named(names: list[list[str]], known: str) -> list[int]:
    """The columns with one of these names, the plainest first: `Question` before `Question ID`."""
    wanted = set(known.split())
    found = [
        index
        for index, words in enumerate(names)
        if len(words) <= _MAX_NAME_WORDS
        and any(word in wanted and (len(word) > 1 or len(words) == 1) for word in words)
        and not {"id", "no", "number", "type"}.intersection(words)
    ]
    return sorted(found, key=lambda index: len(names[index]))


def _answer_columns(rows: list[list[Cell]]) -> list[int]:
    """The columns that hold answers, the likeliest first."""
    votes: Counter[int] = Counter()
    for cells in rows:
        for index, cell in enumerate(cells):
            if len(cells) > 1 and is_answer(cell.written):
                votes[index] += _weight(cell.written)
    return sorted(votes, key=lambda index: (-votes[index], index))


def _weight(answer: str) -> int:
    """A path says more than a dash, and a dash more than words that end in a file's name."""
    if answer in DECLINES:
        return 2
    return 3 if " " not in answer.partition("/")[0] else 1


def _unnamed_columns(rows: list[list[Cell]], answers: list[int]) -> Columns:
    """With no header the question is the first column of text, past empty columns and row numbers."""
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
