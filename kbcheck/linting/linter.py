"""Run the chosen rules over a target's notes, alias files, gold files and private places."""

from __future__ import annotations

from collections.abc import Collection, Iterable
from typing import TYPE_CHECKING, NamedTuple

from kbcheck.files.git import GITIGNORE
from kbcheck.files.paths import is_within, name_of
from kbcheck.fleet.ids import is_note_name
from kbcheck.fleet.layout import AGENT_CARD, MANIFEST
from kbcheck.linting.baseline.locate import load_baseline
from kbcheck.linting.finding import FindingsByFile, LintFinding
from kbcheck.linting.request import LintRequest
from kbcheck.linting.rule import (
    ALIASES,
    GOLD,
    NOTE,
    PRIVATE,
    SUPPRESSIONS,
    FileView,
    FleetView,
    NoteView,
    Problem,
)
from kbcheck.linting.selection import ActiveRule, Selection
from kbcheck.linting.targets import Target
from kbcheck.note.model import Key
from kbcheck.progress import Track, untracked

if TYPE_CHECKING:
    from kbcheck.linting.baseline.matching import Baseline

_Found = list[tuple[ActiveRule, Problem]]


def lint_files(fleet_view: FleetView, paths: Iterable[str], request: LintRequest) -> list[LintFinding]:
    """What a run would report on these notes, gold files and alias files, named as the snapshot names them.

    The config's selection, suppressions, `exclude` and the baseline apply; other paths are passed over.
    """
    found = Linter(fleet_view, request).check_files(list(paths))
    if request.use_baseline and any(found.values()) and (baseline := fleet_view.shared(_baseline)):
        found = baseline.sift(fleet_view.fleet, found).fresh
    return [finding for findings in found.values() for finding in findings]


def _baseline(fleet_view: FleetView) -> Baseline | None:
    return load_baseline(fleet_view.fleet)


class Linter:
    """Findings before the baseline has its say."""

    def __init__(self, fleet_view: FleetView, request: LintRequest) -> None:
        self.fleet_view = fleet_view
        self.fleet = fleet_view.fleet
        self.selection = Selection(fleet_view.fleet.settings, request)

    def check_files(self, paths: Collection[str]) -> FindingsByFile:
        """Only the paths that some rule could read are in the result."""
        fleet, found = self.fleet, {}
        for path in paths:
            if is_note_name(path):
                if fleet.paths.get(note_id := fleet.id_at(path) or "") == path:
                    found[path] = self.check_note(note_id)
            elif path in fleet.alias_paths:
                found[path] = self.check_file(path, ALIASES)
            elif path in self.gold_paths():
                found[path] = self.check_file(path, GOLD)
        return found

    def gold_paths(self) -> list[str]:
        from kbcheck.linting.lookups.gold_files import gold_paths

        return self.fleet_view.shared(gold_paths)

    def check_note(self, note_id: str) -> list[LintFinding]:
        path = self.fleet.paths[note_id]
        rules, codes = self.selection.for_file(path, NOTE)
        note = self.fleet.note(note_id)
        view = NoteView(note_id, note, self.fleet.is_exempt(note_id), self.fleet_view, codes)
        found = _run(rules, view)
        if note.suppressions:
            found = self._unsuppressed(path, view, found)
        elif found:
            found = _one_per_key(found)
        return self._findings(path, note_id, found, self.fleet.lines(path)) if found else []

    def check_file(self, path: str, reads: str) -> list[LintFinding]:
        found = _run(self.selection.for_file(path, reads).rules, FileView(path, self.fleet_view))
        # What is private must not be quoted in a log.
        return self._findings(path, None, found, self.fleet.lines(path) if found and reads != PRIVATE else [])

    def _unsuppressed(self, path: str, view: NoteView, found: _Found) -> _Found:
        from kbcheck.linting.suppression import Suppressions

        comments = Suppressions(view.note)
        # A comment is in use even where another rule has taken its key, since that rule may be off next time.
        silenced = {
            (active.rule, problem.span)
            for active, problem in found
            if comments.silences(active.rule, problem)
        }
        kept = [
            (active, problem)
            for active, problem in _one_per_key(found)
            if (active.rule, problem.span) not in silenced
        ]
        unused = view._replace(note=view.note._replace(suppressions=comments.unused()))
        about_comments = _run(self.selection.for_file(path, SUPPRESSIONS).rules, unused)
        return kept + [item for item in about_comments if not comments.silences(item[0].rule, item[1])]

    def _findings(self, path: str, note_id: str | None, found: _Found, lines: list[str]) -> list[LintFinding]:
        workspace = self.fleet.workspace
        shown = workspace.shown(path)
        return [
            LintFinding(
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


def _run(rules: Iterable[ActiveRule], view: NoteView | FileView) -> _Found:
    return [(active, problem) for active in rules for problem in active.check(view, active.options)]


def _one_per_key(found: _Found) -> _Found:
    spoken_for: set[Key] = set()
    kept = []
    for active, problem in found:
        if problem.key not in spoken_for:
            kept.append((active, problem))
        spoken_for.update(problem.explains, [problem.key] if problem.key else ())
    return kept


class Checked(NamedTuple):
    target: Target
    linter: Linter
    found: FindingsByFile  # has every file that was checked, with or without findings
    notes: int


def check_target(target: Target, request: LintRequest, track: Track) -> Checked:
    fleet = target.fleet
    linter = Linter(FleetView(fleet), request)
    note_ids = [
        note_id for note_id in target.note_ids() if not linter.selection.excludes(fleet.paths[note_id])
    ]
    if track is not untracked and target.directories:
        # Otherwise the first rule to open the index would parse them all, with nothing to show for the wait.
        for note_id in track(note_ids, "Reading"):
            fleet.note(note_id)
    found = {fleet.paths[note_id]: linter.check_note(note_id) for note_id in track(note_ids, "Checking")}
    others = {path for path in target.files if not is_note_name(path)}
    if target.directories:
        from kbcheck.fleet.left_out import notice_left_out

        notice_left_out(fleet)
        others.update(filter(target.covers, (*fleet.alias_paths, *linter.gold_paths())))
    found.update(linter.check_files(sorted(others)))
    touched = [
        path for path in (*target.files, *(target.change.paths if target.change else ())) if path not in found
    ]
    if touched or target.directories:
        found.update((place, linter.check_file(place, PRIVATE)) for place in _private_places(target, touched))
    if target.change is not None and target.change.paths:
        from kbcheck.linting.side_effects import caused_findings

        found.update(caused_findings(linter, target, target.change, request))
    return Checked(target, linter, found, len(note_ids))


def _private_places(target: Target, touched: list[str]) -> list[str]:
    """Those that the target covers, that hold a touched file, or that a touched file may have exposed."""
    from kbcheck.linting.lookups.private import private_places

    places = private_places(target.fleet)
    if any(name_of(path) in (GITIGNORE, AGENT_CARD, MANIFEST) for path in touched):
        return places
    present = list(filter(target.fleet.snapshot.has, touched))
    return [
        place for place in places if target.covers(place) or any(is_within(path, place) for path in present)
    ]
