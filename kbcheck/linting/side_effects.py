"""Findings that a change causes in files that it does not touch."""

from __future__ import annotations

from collections import Counter
from functools import cached_property

from kbcheck.errors import InputError
from kbcheck.files.paths import name_of
from kbcheck.fleet.fleet import Fleet
from kbcheck.fleet.ids import is_note_name
from kbcheck.fleet.layout import AGENT_CARD, MANIFEST
from kbcheck.linting.commit_diff import CommitDiff
from kbcheck.linting.finding import FindingsByFile, LintFinding
from kbcheck.linting.linter import Linter
from kbcheck.linting.request import LintRequest
from kbcheck.linting.rule import FleetView
from kbcheck.linting.targets import Target
from kbcheck.note.model import PHRASE, Note


def caused_findings(
    linter: Linter, target: Target, change: CommitDiff, request: LintRequest
) -> FindingsByFile:
    """Those that are new with the change. The commit before is read only if there is a finding."""
    reach = _Reach(linter, change)
    changed_notes = set(filter(linter.fleet.is_note, change.paths))
    others = sorted(path for path in reach.files() - changed_notes if not target.covers(path))
    found = {path: findings for path, findings in linter.check_files(others).items() if findings}
    if not found:
        return {}
    try:
        before = Linter(reach.control, request).check_files(found)
    except InputError:  # the change may be the very repair of that fault
        return {}
    return {path: _new(findings, before.get(path, [])) for path, findings in found.items()}


def _new(findings: list[LintFinding], before: list[LintFinding]) -> list[LintFinding]:
    known = Counter(finding.identity for finding in before)
    new = []
    for finding in findings:
        known[finding.identity] -= 1
        if known[finding.identity] < 0:
            new.append(finding._replace(message=f"{finding.message} (new with this change)"))
    return new


class _Reach:
    def __init__(self, linter: Linter, change: CommitDiff) -> None:
        self._linter = linter
        self._fleet_view = linter.fleet_view
        self._fleet = linter.fleet
        self._change = change

    @cached_property
    def control(self) -> FleetView:
        from kbcheck.index.build import derive_index

        fleet = self._fleet
        before = Fleet.open(fleet.workspace, self._change.control, fleet.root, fleet.settings)
        return FleetView(before, lambda: derive_index(self._fleet_view.index, fleet, before))

    def files(self) -> set[str]:
        """The files whose findings the change could have altered."""
        fleet, old = self._fleet, self._change.old_versions
        came, went = self._regrouped()
        new_phrases: set[str] = set()
        has_lost_words = False
        for path in filter(fleet.is_note, self._change.paths):
            note_id = fleet.id_at(path)
            if note_id is None:
                continue
            if note_id not in fleet.paths:
                went += [note_id] if old.has(path) and not fleet.snapshot.has(path) else []
                continue
            came += [] if old.has(path) else [note_id]
            before = fleet.note_cache.note(old, path, old.content_id(path)) if old.has(path) else Note()
            after = fleet.note(note_id)
            new_phrases |= {term for _, term in _phrases(after) - _phrases(before)}
            has_lost_words = has_lost_words or not _words(before) <= _words(after)
        files = self._notes_near(came + went, new_phrases)
        if went or has_lost_words:
            files.update(fleet.alias_paths)
        if went:
            files.update(self._linter.gold_paths())
        return files

    def _regrouped(self) -> tuple[list[str], list[str]]:
        """The notes that joined and left the fleet because its bases or its private layer changed."""
        if not any(map(self._may_regroup, self._change.paths)):
            return [], []
        try:
            before = self.control.fleet.paths.keys()
        except InputError:
            return [], []
        return [*(self._fleet.paths.keys() - before)], [*(before - self._fleet.paths.keys())]

    def _may_regroup(self, path: str) -> bool:
        if name_of(path) in (AGENT_CARD, MANIFEST):
            return True
        # A base goes with its map, or with its last note. Either then lies outside every base.
        return is_note_name(path) and not self._fleet.snapshot.has(path) and self._fleet.id_at(path) is None

    def _notes_near(self, moved: list[str], phrases: set[str]) -> set[str]:
        if not moved and not phrases:
            return set()
        index = self._fleet_view.index
        names = set(map(name_of, moved))
        if moved:
            from kbcheck.linting.lookups.page_urls import page_of, url_names

            pages = [name_of(page_of(note_id)) for note_id in moved]
            names.update(pages, *map(url_names, pages))
        linking = (note_id for name in names for note_id in index.notes_linking_to(name))
        sharing = (note_id for phrase in phrases for note_id in index.notes_with_phrase(phrase))
        return {self._fleet.paths[note_id] for note_id in (*linking, *sharing)}


def _phrases(note: Note) -> set[tuple[str, str]]:
    return {(key.text, key.term) for key in note.keys if key.kind == PHRASE}


def _words(note: Note) -> set[object]:
    """Whatever an alias could lead to."""
    return {*((key.kind, key.term) for key in note.keys), *note.title_words, *note.purpose_words}
