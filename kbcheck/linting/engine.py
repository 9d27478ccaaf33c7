"""Run the chosen rules over some of a fleet's files."""

from __future__ import annotations

from collections.abc import Iterable

from kbcheck.linting.finding import Finding
from kbcheck.linting.request import LintRequest
from kbcheck.linting.rule import NOTE, FleetView, NoteView, Problem
from kbcheck.linting.selection import ActiveRule, Selection
from kbcheck.note.model import Key


def lint_files(whole: FleetView, paths: Iterable[str], request: LintRequest) -> list[Finding]:
    """What a run would report on these notes, gold files and alias files, named as the snapshot names them.

    The config's selection, suppressions, `exclude` and the baseline apply; other paths are passed over.
    """
    fleet, linter = whole.fleet, Linter(whole, request)
    note_ids = [note_id for path in paths if (note_id := fleet.id_at(path) or "") in fleet.paths]
    return [finding for note_id in note_ids for finding in linter.check_note(note_id)]


class Linter:
    def __init__(self, whole: FleetView, request: LintRequest) -> None:
        self.whole = whole
        self.fleet = whole.fleet
        self.selection = Selection(whole.fleet.settings, request)

    def check_note(self, note_id: str) -> list[Finding]:
        path = self.fleet.paths[note_id]
        rules, codes = self.selection.for_file(path, NOTE)
        if not rules:
            return []
        view = NoteView(note_id, self.fleet.note(note_id), self.fleet.is_exempt(note_id), self.whole, codes)
        found = [(active, problem) for active in rules for problem in active.check(view, active.options)]
        return self._findings(path, note_id, _one_per_key(found)) if found else []

    def _findings(
        self, path: str, note_id: str | None, found: list[tuple[ActiveRule, Problem]]
    ) -> list[Finding]:
        workspace = self.fleet.workspace
        shown, lines = workspace.shown(path), self.fleet.lines(path)
        return [
            Finding(
                active.rule.code,
                active.rule.name,
                active.severity,
                shown,
                *problem.span,
                message=problem.message,
                advice=problem.advice,
                repository_path=path if workspace.repository else shown,
                note_id=note_id,
                key=problem.key.text if problem.key else None,
                source_line=lines[problem.span.line - 1] if problem.span.line <= len(lines) else "",
                subject=problem.subject,
                measure=problem.measure,
            )
            for active, problem in found
        ]


def _one_per_key(found: list[tuple[ActiveRule, Problem]]) -> list[tuple[ActiveRule, Problem]]:
    spoken_for: set[Key] = set()
    kept = []
    for active, problem in found:
        if problem.key not in spoken_for:
            kept.append((active, problem))
        spoken_for.update(problem.explains, [problem.key] if problem.key else ())
    return kept
