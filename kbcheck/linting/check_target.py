"""Everything that a run checks in one fleet: the named files, and what the change does to others."""

from __future__ import annotations

from typing import NamedTuple

from kbcheck.files.git import GITIGNORE
from kbcheck.files.paths import is_within, name_of
from kbcheck.fleet.layout import AGENT_CARD, MANIFEST
from kbcheck.linting.finding import FindingsByFile
from kbcheck.linting.linter import Linter
from kbcheck.linting.request import LintRequest
from kbcheck.linting.rule import PRIVATE, FleetView
from kbcheck.linting.targets import Target
from kbcheck.progress import Track, untracked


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
    # Said once, since a fleet in such a script would have a finding on every key.
    if linter.unspaced_key:
        fleet.workspace.notice(
            f"a key in a script without spaces, such as `{linter.unspaced_key}`, matches only when asked "
            "alone; `--select K14` lists such keys, and `ignore: [K14]` in the config ends this notice"
        )
    others = {path for path in target.files if not fleet.is_note(path)}
    if target.directories:
        from kbcheck.fleet.left_out import notice_left_out
        from kbcheck.linting.lookups.unread_files import unread_files

        notice_left_out(fleet)
        others.update(filter(target.covers, (*fleet.alias_paths, *linter.gold_paths(), *unread_files(fleet))))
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
