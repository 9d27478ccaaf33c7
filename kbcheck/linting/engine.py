"""Run rules over a fleet's notes."""

from __future__ import annotations

from collections.abc import Iterable, Iterator

from kbcheck.linting.finding import Finding
from kbcheck.linting.rule import FleetView, NoteView, Problem, Rule
from kbcheck.linting.rules import RULES
from kbcheck.note.model import Key


def lint_notes(whole: FleetView, note_ids: Iterable[str]) -> Iterator[Finding]:
    fleet = whole.fleet
    for note_id in note_ids:
        view = NoteView(note_id, fleet.note(note_id), fleet.is_exempt(note_id), whole)
        if problems := list(_problems(view)):
            path = fleet.paths[note_id]
            shown, lines = fleet.workspace.shown(path), fleet.lines(path)
            for rule, problem in problems:
                yield Finding(
                    rule.code,
                    rule.name,
                    rule.severity,
                    shown,
                    *problem.span,
                    message=problem.message,
                    advice=problem.advice,
                    repository_path=path if fleet.workspace.repository else shown,
                    note_id=note_id,
                    key=problem.key.text if problem.key else None,
                    source_line=lines[problem.span.line - 1] if problem.span.line <= len(lines) else "",
                    subject=problem.subject,
                    measure=problem.measure,
                )


def _problems(view: NoteView) -> Iterator[tuple[Rule, Problem]]:
    spoken_for: set[Key] = set()
    for rule in RULES:
        for problem in rule.check_note(view, rule.options):
            if problem.key not in spoken_for:
                yield rule, problem
            if problem.key is not None:
                spoken_for.add(problem.key)
