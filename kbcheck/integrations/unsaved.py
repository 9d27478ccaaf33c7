"""Check text that is not saved yet, in the fleet that it is meant for."""

from __future__ import annotations

import os
from collections.abc import Callable, Mapping
from functools import cached_property
from typing import TYPE_CHECKING

from kbcheck.ask.lookup import base_named
from kbcheck.ask.session import Session
from kbcheck.errors import KbcheckError, UsageError
from kbcheck.files.disk import ChangedWhileReadError
from kbcheck.files.git import find_repository_root
from kbcheck.files.paths import composed, is_within, join, resolve
from kbcheck.files.snapshot import Snapshot
from kbcheck.fleet.fleet import Fleet
from kbcheck.fleet.gold import find_gold_paths
from kbcheck.fleet.layout import AGENT_CARD, MANIFEST, MAP_NAMES, base_of, is_note_name, path_in_base
from kbcheck.fleet.locate import Locator
from kbcheck.fleet.settings import CONFIG_NAME
from kbcheck.fleet.workspace import Workspace
from kbcheck.gating.blame import blame
from kbcheck.gating.result import FleetResult
from kbcheck.gating.run import OpenGate, gate_from, gate_from_head
from kbcheck.limits import MAX_NOTE_BYTES
from kbcheck.linting.linter import lint_files
from kbcheck.linting.rule import Finding, LintContext, in_order
from kbcheck.linting.rules.questions import gold_paths
from kbcheck.linting.targets import LintRequest
from kbcheck.search.keyword_search import derive_index

if TYPE_CHECKING:
    from kbcheck.fix.result import Plan

    GateOf = Callable[[Session], OpenGate | None]


# The command line checks whatever it is pointed at. An editor or an agent points at every file that it
# touches, so there a marker must say that the file is ours.
# A config with the other spelling is a marker too, so that its owner is told to rename it.
_MARKERS = frozenset({CONFIG_NAME, CONFIG_NAME.replace("yaml", "yml"), MANIFEST, AGENT_CARD, *MAP_NAMES})
_TABLE_SUFFIXES = (".tsv", ".csv", ".txt")


def may_be_ours(path: str) -> bool:
    """Return False if the absolute path is surely in no fleet, without reading its repository."""
    directory, name = os.path.split(path)
    if is_note_name(name) or name == CONFIG_NAME:
        return is_marked(directory)
    return name.lower().endswith(_TABLE_SUFFIXES) and may_be_in_fleet(directory)


def fleets_of_file(workspace: Workspace, path: str) -> list[Fleet]:
    """Return the marked fleets that may read the file, the nearest first. It need not exist yet."""
    snapshot = workspace.working_tree()
    roots = Locator(workspace, snapshot).roots_meant(path, is_directory=False)
    innermost_first = sorted(roots, key=lambda root: (not is_within(path, root), -len(root)))
    return [*filter(has_marker, (Fleet.open(workspace, snapshot, root) for root in innermost_first))]


def is_marked(directory: str) -> bool:
    """Return whether a marker is in this absolute directory or above it, within its repository."""
    top = find_repository_root(directory)
    while _MARKERS.isdisjoint(_names_in(directory)):
        if directory in (top, os.path.dirname(directory)):
            return False
        directory = os.path.dirname(directory)
    return True


def may_be_in_fleet(directory: str) -> bool:
    """Return whether the directory or a child is marked. It looks no deeper, as this may be a home."""
    inside = (os.path.join(directory, name) for name in _names_in(directory))
    return is_marked(directory) or any(not _MARKERS.isdisjoint(_names_in(path)) for path in inside)


def has_marker(fleet: Fleet) -> bool:
    places = (fleet.root, *(base.directory for base in fleet.bases.values()))
    return any(is_marked(fleet.workspace.absolute(place)) for place in places)


def has_lost_marker(before: Snapshot, now: Snapshot) -> bool:
    """Return whether a marker was deleted, as happens when a whole fleet is."""
    return any(
        not now.has(join(directory, name))
        for directory, names in before.walk("", lambda _: True)
        for name in _MARKERS.intersection(names)
    )


def closest_existing(path: str) -> str:
    while not os.path.lexists(path) and path != os.path.dirname(path):
        path = os.path.dirname(path)
    return path


def _names_in(directory: str) -> list[str]:
    """Return the names in their true case: on macOS `INDEX.md` exists wherever `index.md` does."""
    try:
        return os.listdir(directory)
    except (OSError, ValueError):
        return []


class Draft:
    """A fleet with some unsaved texts in place, by their paths. It reuses the session's index."""

    def __init__(self, view: Session, texts: Mapping[str, bytes]) -> None:
        view.count_draft()
        self.view = view
        self.texts = texts
        fleet: Fleet = view.fleet.patched(texts)
        self.fleet = fleet
        self.fleet_view = LintContext(fleet, lambda: derive_index(view.index, view.fleet, fleet))
        self._plans: dict[tuple[str, GateOf], Plan] = {}

    def note_at(self, path: str) -> str | None:
        """Return the id of the note at this path, if the fleet serves one there."""
        note_id = self.fleet.id_at(path)
        return note_id if self.fleet.paths.get(note_id or "") == path else None

    def is_gold(self, path: str) -> bool:
        return not self.fleet.is_note(path) and path in self.fleet_view.shared(gold_paths)

    def findings(self, path: str, info: bool = False) -> list[Finding]:
        """Return what `kbcheck PATH` would report if the texts were saved."""
        return self.fleet_view.shared(_findings, path, info)

    def against_disk(self) -> FleetResult:
        """Return the gate's verdict against the saved files. Raises KbcheckError if the gold is faulty."""
        return blame(self.view.shared(gate_of_disk).verdict(self.fleet))

    @cached_property
    def against_head(self) -> FleetResult | None:
        """What `kbcheck gate` would say once the texts are saved, or None if there is no commit."""
        gate = self.view.shared(gate_of_head)
        return gate and blame(gate.verdict(self.fleet))

    def suggestions(self, note_id: str, gate_of: GateOf) -> Plan:
        """Return suggestions. If the draft fails that gate, the first is the smallest edit that passes."""
        from kbcheck.fix.plan import suggest_for_note

        if (note_id, gate_of) not in self._plans:
            self._plans[note_id, gate_of] = suggest_for_note(self.fleet_view, note_id, self._usable(gate_of))
        return self._plans[note_id, gate_of]

    def text_in(self, plan: Plan, note_id: str) -> bytes | None:
        """Return the note with all of the plan's suggestions taken, or None if none changes it."""
        full = self.fleet.workspace.absolute(self.fleet.paths[note_id])
        return next((change.new for change in plan.files if change.absolute == full), None)

    def _usable(self, gate_of: GateOf) -> OpenGate | None:
        """Return the gate, or None if it cannot run. Keys can be suggested without one."""
        try:
            gate = self.view.shared(gate_of)
            return gate if gate and gate.can_judge(self.fleet) else None
        except ChangedWhileReadError:
            raise
        except KbcheckError:
            return None


def _findings(context: LintContext, path: str, info: bool) -> list[Finding]:
    return in_order(lint_files(context, [path], LintRequest(info=info)))


def draft_of_note(view: Session, typed_id: str, text: str) -> tuple[Draft, str]:
    """Return the draft, and the note's id as the fleet spells it."""
    fleet = view.fleet
    typed = composed(resolve("", typed_id.strip()))
    in_base = path_in_base(typed)
    if typed.startswith(("/", "../")) or not is_note_name(in_base) or not in_base.isprintable():
        raise UsageError(f"`{typed_id}` is no note's id; write it as base/folder/name.md")
    base = base_named(fleet, base_of(typed))
    note_id = f"{base}/{in_base}"
    if fleet.is_private(note_id) and not fleet.workspace.include_private:
        raise UsageError(f"{note_id} would be in the private layer, which only --all opens")
    data = text.encode("utf-8", "replace")
    if len(data) > MAX_NOTE_BYTES:
        raise UsageError(f"the draft is over the limit of {MAX_NOTE_BYTES >> 20} MiB")
    path = fleet.paths.get(note_id) or join(fleet.bases[base].directory, in_base)
    if note_id not in fleet.paths and (reason := _why_unread(fleet, path)):
        raise UsageError(f"{note_id} {reason}, so no question could reach it")
    draft = Draft(view, {path: data})
    if note_id not in draft.fleet.paths:
        raise UsageError(f"{note_id} is in a folder that the index skips, so no question could reach it")
    return draft, note_id


def _why_unread(fleet: Fleet, path: str) -> str | None:
    """Return why a new note saved at this path would not be read, if it would not."""
    full = fleet.workspace.absolute(path)
    if not fleet.is_note(path):
        return "has an extension that the index skips"
    if os.path.realpath(full) != full:
        return "goes through a symbolic link"
    if os.path.isdir(full) or not (os.path.lexists(full) or os.path.isdir(closest_existing(full))):
        return "cannot be saved as a file"
    return None


def gate_of_disk(view: Session) -> OpenGate:
    return gate_from(view.fleet, view.index, find_gold_paths(view.fleet))


def gate_of_head(view: Session) -> OpenGate | None:
    return gate_from_head(view.fleet, view.index)
