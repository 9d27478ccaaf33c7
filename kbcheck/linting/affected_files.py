"""Check one fleet: the named files, and the findings that a change causes in other files."""

from __future__ import annotations

from collections import Counter
from functools import cached_property
from typing import NamedTuple

from kbcheck.errors import InputError
from kbcheck.files.git import GITIGNORE
from kbcheck.files.paths import is_within, name_of
from kbcheck.fleet.fleet import Fleet
from kbcheck.fleet.layout import AGENT_CARD, MANIFEST, is_note_name
from kbcheck.fleet.locate import notice_left_out
from kbcheck.linting.linter import Linter
from kbcheck.linting.page_links import page_name, url_names
from kbcheck.linting.rule import Finding, FindingsByFile, LintContext, Moves
from kbcheck.linting.rules.private import private_places
from kbcheck.linting.rules.questions import gold_paths
from kbcheck.linting.rules.unread import unread_files
from kbcheck.linting.targets import CommitDiff, LintRequest, Target
from kbcheck.note.model import PHRASE, Note
from kbcheck.progress import Track, untracked


def _caused_findings(linter: Linter, target: Target, reach: _Reach, request: LintRequest) -> FindingsByFile:
    """Return the findings that the change brings to other files. The old commit is read only for those."""
    others = sorted(path for path in reach.files() - set(reach.changed_notes) if not target.covers(path))
    by_file = {path: findings for path, findings in linter.check_files(others).items() if findings}
    if not by_file:
        return {}
    try:
        before = Linter(reach.control, request).check_files(by_file)
    except InputError:  # the change may be the very repair of that fault
        return {}
    return {path: _new(findings, before.get(path, [])) for path, findings in by_file.items()}


def _new(findings: list[Finding], before: list[Finding]) -> list[Finding]:
    known = Counter(finding.identity for finding in before)
    new = []
    for finding in findings:
        known[finding.identity] -= 1
        if known[finding.identity] < 0:
            new.append(finding._replace(message=f"{finding.message} (new with this change)"))
    return new


class _Reach:
    """What a commit changes in a fleet, and which other files that can matter to."""

    def __init__(self, linter: Linter, change: CommitDiff) -> None:
        self._linter = linter
        self._change = change
        fleet = self._fleet = linter.fleet
        ids = ((path, fleet.id_at(path)) for path in change.paths if fleet.is_note(path))
        self.changed_notes = {path: note_id for path, note_id in ids if note_id}
        had = change.old_versions.has
        notes = self.changed_notes.items()
        self.came = [note_id for path, note_id in notes if note_id in fleet.paths and not had(path)]
        self.went = [note_id for path, note_id in notes if had(path) and not fleet.snapshot.has(path)]

    @cached_property
    def control(self) -> LintContext:
        from kbcheck.search.keyword_search import derive_index

        fleet = self._fleet
        before = Fleet.open(fleet.workspace, self._change.control, fleet.root, fleet.settings)
        return LintContext(before, lambda: derive_index(self._linter.context.index, fleet, before))

    def files(self) -> set[str]:
        """Return the files whose findings the change could have altered."""
        fleet, old = self._fleet, self._change.old_versions
        joined, left = self._regrouped()
        new_phrases: set[str] = set()
        has_lost_words = False
        for path, note_id in self.changed_notes.items():
            if note_id in fleet.paths:
                before = fleet.note_cache.note(old, path, old.content_id(path)) if old.has(path) else Note()
                after = fleet.note(note_id)
                new_phrases |= {term for _, term in _phrases(after) - _phrases(before)}
                has_lost_words = has_lost_words or not _words(before) <= _words(after)
        files = self._notes_near([*self.came, *joined, *self.went, *left], new_phrases)
        if self.went or left or has_lost_words:
            files.update(fleet.alias_paths)
        if self.went or left:
            files.update(self._linter.context.shared(gold_paths))
        return files

    def _regrouped(self) -> tuple[list[str], list[str]]:
        """Return the notes that joined and left the fleet because its bases or its private layer changed."""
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
        index = self._linter.context.index
        pages = list(map(page_name, moved))
        names = set(map(name_of, moved)).union(pages, *map(url_names, pages))
        linking = (note_id for name in names for note_id in index.notes_linking_to(name))
        sharing = (note_id for phrase in phrases for note_id in index.notes_with_phrase(phrase))
        return {self._fleet.paths[note_id] for note_id in (*linking, *sharing)}


def _phrases(note: Note) -> set[tuple[str, str]]:
    return {(key.text, key.term) for key in note.keys if key.kind == PHRASE}


def _words(note: Note) -> set[object]:
    """Return whatever an alias could lead to."""
    return {*((key.kind, key.term) for key in note.keys), *note.title_words, *note.purpose_words}


class Checked(NamedTuple):
    target: Target
    linter: Linter
    findings: FindingsByFile  # has every file that was checked, with or without findings
    notes: int


def check_target(target: Target, request: LintRequest, track: Track) -> Checked:
    fleet = target.fleet
    linter = Linter(LintContext(fleet), request)
    reach = _Reach(linter, target.change) if target.change and target.change.paths else None
    if reach and (reach.came or reach.went):
        names = {page_name(note_id.lower()) for note_id in (*reach.came, *reach.went)}
        linter.context.moves = Moves(reach.came, reach.went, names, lambda: reach.control)
    excludes = linter.selection.excludes
    note_ids = [note_id for note_id in target.note_ids() if not excludes(fleet.paths[note_id])]
    if track is not untracked and target.directories:
        # Otherwise the first rule to open the index would parse them all, with nothing to show for the wait.
        for note_id in track(note_ids, "Reading"):
            fleet.note(note_id)
    findings = {fleet.paths[note_id]: linter.check_note(note_id) for note_id in track(note_ids, "Checking")}
    # Said once, since a fleet in such a script would have a finding on every key.
    if linter.unspaced_key:
        fleet.workspace.notice(
            f"a key in a script without spaces, such as `{linter.unspaced_key}`, matches only when asked "
            "alone; `--select K14` lists such keys, and `ignore: [K14]` in the config ends this notice"
        )
    others = {path for path in target.files if not fleet.is_note(path)}
    if target.directories:
        notice_left_out(fleet)
        gold = linter.context.shared(gold_paths)
        others.update(filter(target.covers, (*fleet.alias_paths, *gold, *unread_files(fleet))))
    findings.update(linter.check_files(sorted(others)))
    touched = {*target.files, *(target.change.paths if target.change else ())} - findings.keys()
    if touched or target.directories:
        for place in _private_places(target, touched):
            findings[place] = linter.check_file(place, "private")
    if reach:
        findings.update(_caused_findings(linter, target, reach, request))
    return Checked(target, linter, findings, len(note_ids))


def _private_places(target: Target, touched: set[str]) -> list[str]:
    """Return the places that the target covers, that hold a touched file, or that one may have exposed."""
    places = private_places(target.fleet)
    if any(name_of(path) in (GITIGNORE, AGENT_CARD, MANIFEST) for path in touched):
        return places
    present = list(filter(target.fleet.snapshot.has, touched))
    return [
        place for place in places if target.covers(place) or any(is_within(path, place) for path in present)
    ]
