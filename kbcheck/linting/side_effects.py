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
from kbcheck.linting.linter import Linter
from kbcheck.linting.rule import PRIVATE, FindingsByFile, LintContext, LintFinding
from kbcheck.linting.targets import CommitDiff, LintRequest, Target
from kbcheck.note.model import PHRASE, Note
from kbcheck.progress import Track, untracked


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
    def control(self) -> LintContext:
        from kbcheck.search.build import derive_index

        fleet = self._fleet
        before = Fleet.open(fleet.workspace, self._change.control, fleet.root, fleet.settings)
        return LintContext(before, lambda: derive_index(self._fleet_view.index, fleet, before))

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
            from kbcheck.linting.page_links import page_of, url_names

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


class Checked(NamedTuple):
    target: Target
    linter: Linter
    found: FindingsByFile  # has every file that was checked, with or without findings
    notes: int


def check_target(target: Target, request: LintRequest, track: Track) -> Checked:
    fleet = target.fleet
    linter = Linter(LintContext(fleet), request)
    note_ids = [
        note_id for note_id in target.note_ids() if not linter.selection.excludes(fleet.paths[note_id])
    ]
    if track is not untracked and target.directories:
        # Otherwise the first rule to open the index would parse them all, with nothing to show for the wait.
        for note_id in track(note_ids, "Reading"):
            fleet.note(note_id)
    found = {fleet.paths[note_id]: linter.check_note(note_id) for note_id in track(note_ids, "Checking")}
    # Said once, since a fleet in such a script would have a finding on every key.
    if linter.unspaced_key:
        fleet.workspace.notice(
            f"a key in a script without spaces, such as `{linter.unspaced_key}`, matches only when asked "
            "alone; `--select K14` lists such keys, and `ignore: [K14]` in the config ends this notice"
        )
    others = {path for path in target.files if not fleet.is_note(path)}
    if target.directories:
        from kbcheck.fleet.locate import notice_left_out
        from kbcheck.linting.rules.unread import unread_files

        notice_left_out(fleet)
        others.update(filter(target.covers, (*fleet.alias_paths, *linter.gold_paths(), *unread_files(fleet))))
    found.update(linter.check_files(sorted(others)))
    touched = [
        path for path in (*target.files, *(target.change.paths if target.change else ())) if path not in found
    ]
    if touched or target.directories:
        found.update((place, linter.check_file(place, PRIVATE)) for place in _private_places(target, touched))
    if target.change is not None and target.change.paths:
        found.update(caused_findings(linter, target, target.change, request))
    return Checked(target, linter, found, len(note_ids))


def _private_places(target: Target, touched: list[str]) -> list[str]:
    """Those that the target covers, that hold a touched file, or that a touched file may have exposed."""
    from kbcheck.linting.rules.private import private_places

    places = private_places(target.fleet)
    if any(name_of(path) in (GITIGNORE, AGENT_CARD, MANIFEST) for path in touched):
        return places
    present = list(filter(target.fleet.snapshot.has, touched))
    return [
        place for place in places if target.covers(place) or any(is_within(path, place) for path in present)
    ]
