"""K09: a gold question that was pasted in as a key of its own answer."""

from __future__ import annotations

from collections.abc import Iterator

from kbcheck.gold.rows import GoldRow
from kbcheck.linting.lookups.gold_files import gold_files
from kbcheck.linting.rule import FleetView, NoteView, Options, Problem
from kbcheck.note.model import DEAD
from kbcheck.note.words import tokens


def gold_leak(view: NoteView, options: Options) -> Iterator[Problem]:
    if rows := view.fleet_view.shared(_rows_by_answer).get(view.id):
        questions = {" ".join(tokens(row.question)): row for row in reversed(rows)}
        for key in view.note.keys:
            if key.kind != DEAD and (row := questions.get(" ".join(tokens(key.text)))):
                place = f"{view.fleet_view.fleet.workspace.shown(row.path)}:{row.line}"
                yield Problem(
                    key.span,
                    f"`{key.text}` is the gold question at {place}, word for word, so that row proves little",
                    "reword the question as someone else would ask it, or cut the key to its telling words",
                    key,
                )


def _rows_by_answer(fleet_view: FleetView) -> dict[str, list[GoldRow]]:
    found: dict[str, list[GoldRow]] = {}
    for gold in fleet_view.shared(gold_files).values():
        for row in gold.rows:
            for note_id in row.answers:
                found.setdefault(note_id, []).append(row)
    return found
