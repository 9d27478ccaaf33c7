"""Put a row into the right one of a fleet's gold files, and make that file if there is none."""

from __future__ import annotations

import os
from collections.abc import Sequence
from typing import NamedTuple

from kbcheck.errors import GoldError, UsageError
from kbcheck.files.disk import read_file
from kbcheck.files.paths import is_within, name_of, parent
from kbcheck.files.writing import changing
from kbcheck.fleet.fleet import Fleet
from kbcheck.fleet.ids import base_of
from kbcheck.gold.editing import empty_gold, sound_rows, with_row
from kbcheck.gold.file import parse_gold
from kbcheck.gold.first_file import first_gold_path, name_in_config
from kbcheck.gold.rows import GOLD_NAME, GoldRow, as_written, find_gold_paths, read_gold
from kbcheck.limits import MAX_QUESTION_CHARS
from kbcheck.misses.format import one_line
from kbcheck.note.words import fold


class AddedRow(NamedTuple):
    path: str  # as the user would type it
    line: int
    question: str
    answers: tuple[str, ...]
    is_new: bool  # False where the row was there already


def tidy_question(typed: str) -> str:
    """On one line. Raises UsageError."""
    question = " ".join(one_line(typed).split())
    if not any(map(str.isalnum, question)):
        raise UsageError("the question has no words")
    if len(question) >= MAX_QUESTION_CHARS:
        raise UsageError(f"the question is over the limit of {MAX_QUESTION_CHARS - 1:,} characters")
    return question


def same_question(question: str) -> str:
    """What two spellings of one question have in common."""
    return " ".join(fold(question).strip("'¿?!. ").split())


class GoldWriter:
    """`named` is the file to write to, as it was typed. Raises GoldError if a gold file is faulty."""

    def __init__(self, fleet: Fleet, named: str | None = None) -> None:
        self._fleet = fleet
        self._workspace = workspace = fleet.workspace
        self._paths = find_gold_paths(fleet)
        self._named = None if named is None else workspace.relative(named)
        self._known: dict[str, GoldRow] = {}
        for path in filter(None, [*self._paths, self._named]):
            self._learn(path, self._read(path))

    def row_for(self, question: str) -> GoldRow | None:
        return self._known.get(same_question(question))

    def add(self, question: str, answers: tuple[str, ...]) -> AddedRow:
        """`answers` are note ids, or none for a question to decline."""
        workspace, path = self._workspace, self._file_for(answers)
        shown, committed = workspace.shown(path), self._committed(path)
        with changing(workspace.absolute(path), shown) as file:
            data = self._read(path)
            self._learn(path, data)
            if (known := self.row_for(question)) is not None:
                return self._already_there(known, answers)
            edited, line = with_row(data, question, self._spelt(answers, data), committed, shown)
            file.write(edited)
        if not self._paths and self._named is None:
            name_in_config(self._fleet)
            self._paths.append(path)
        elif path not in self._paths and not self._is_found(path, edited):
            workspace.notice(f"the gate does not read {shown} until `gold:` in the config names it")
        self._learn(path, edited)
        return AddedRow(shown, line, question, answers, True)

    def _already_there(self, known: GoldRow, answers: tuple[str, ...]) -> AddedRow:
        shown = self._workspace.shown(known.path)
        if set(answers) <= set(known.answers) and bool(answers) == bool(known.answers):
            return AddedRow(shown, known.line, known.question, known.answers, False)
        reason = f"this question is already there, with the answer `{'|'.join(known.answers) or '-'}`"
        raise GoldError(shown, known.line, f"{reason}; edit that row to change it", as_typed=True)

    def _file_for(self, answers: Sequence[str]) -> str:
        """A gold file inside the answer's base, else the one nearest to the fleet's root."""
        if self._named is not None or not self._paths:
            return self._named or first_gold_path(self._fleet)
        home = self._fleet.bases[base_of(answers[0])].directory if answers else self._fleet.root

        def distance(path: str) -> tuple[bool, int, bool]:
            return not is_within(parent(path), home), path.count("/"), name_of(path).lower() != GOLD_NAME

        return min(self._paths, key=distance)

    def _is_found(self, path: str, data: bytes) -> bool:
        return path in find_gold_paths(self._fleet.patched({path: data}))

    def _spelt(self, answers: Sequence[str], data: bytes) -> list[str]:
        """With or without the base's name, as the file has it. A repository's root has no lasting name."""
        fleet = self._fleet
        written = [answer.path for row in parse_gold(data).rows for answer in row.answers]
        is_short = not any(path in fleet.paths for path in written) if written else not fleet.root
        return [as_written(fleet, note_id) if is_short else note_id for note_id in answers]

    def _read(self, path: str) -> bytes:
        full = self._workspace.absolute(path)
        if os.path.islink(full):
            raise GoldError(self._workspace.shown(path), None, "is a link, not a file", as_typed=True)
        data = read_file(full, shown=self._workspace.shown(path)) if os.path.exists(full) else b""
        return data or empty_gold(path)

    def _learn(self, path: str, data: bytes) -> None:
        sound_rows(data, self._workspace.shown(path))
        gold = read_gold(self._fleet, path, data)
        self._known.update({same_question(row.question): row for row in (*gold.rows, *gold.skipped)})

    def _committed(self, path: str) -> set[str]:
        """The questions that the file has in the last commit."""
        repository = self._workspace.repository
        data = repository.run("cat-file", "blob", f"HEAD:{path}", allow=(0, 128)) if repository else b""
        return {row.question for row in parse_gold(data).rows}
