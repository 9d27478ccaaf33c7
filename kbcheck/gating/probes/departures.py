"""Why a note can no longer be found at all."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cached_property
from itertools import islice

from kbcheck.files.paths import join, name_of, parent, relative_to, upwards
from kbcheck.fleet.ids import base_of, is_note_name
from kbcheck.fleet.layout import is_walked
from kbcheck.gating.changes import Changes, NoteChange
from kbcheck.gating.result import LEFT, NoteEffect

_NEVER_SEARCHED = (".git", "node_modules")
_MOST_FOLDERS = 5000  # the shallowest come first


class Departures:
    def __init__(self, changes: Changes) -> None:
        self._control = changes.control
        self._fleet = changes.candidate

    def of(self, change: NoteChange, homes: Sequence[str]) -> NoteEffect:
        """`homes` has the notes that now hold its text."""
        note_id, fleet = change.ids[0], self._fleet
        path = self._control.paths[note_id]
        effect = NoteEffect(note_id, path, LEFT)
        if change.new_id is not None:
            return effect._replace(why="it has no key that is read", now_at=fleet.paths[change.new_id])
        if fleet.snapshot.has(path):
            return effect._replace(why=self._why_unread(path, note_id), now_at=path)
        if homes:
            return effect._replace(why=f"its text moved to {fleet.paths[homes[0]]}")
        marks = self._control.content_ids[note_id], _stem(path)
        if moved := next((self._new_files[mark] for mark in marks if mark in self._new_files), None):
            return effect._replace(why=f"it moved to {moved}, and {self._why_unread(moved)}", now_at=moved)
        return effect._replace(why="it was deleted")

    def _why_unread(self, path: str, note_id: str = "") -> str:
        fleet = self._fleet
        base = fleet.base_holding(path)
        if base is None:
            if note_id:
                return f"{base_of(note_id)} is no longer a base of the fleet"
            return "that is outside every base of the fleet"
        relative = relative_to(path, base.directory)
        if base.is_private(relative) and not fleet.workspace.include_private:
            return "it is now in the private layer"
        for folder in filter(None, upwards(parent(relative))):
            if not is_walked(folder, skips_builds=fleet.is_read_by_kb):
                return f"a folder named {name_of(folder)} is never read"
        if not fleet.is_note(path):
            return "only .md files are notes" if fleet.is_read_by_kb else "that is no Markdown file"
        return "it is no longer read as a note"

    @cached_property
    def _new_files(self) -> dict[str, str]:
        """The files that the change added and that are no notes, by stem and by content id."""
        old, new, notes = self._control.snapshot, self._fleet.snapshot, set(self._fleet.paths.values())
        found: dict[str, str] = {}
        # Outside a repository a snapshot spans the whole disk, which is none of our business.
        pending = ["" if self._fleet.workspace.anchor.is_repository else self._fleet.root]
        for directory in islice(pending, _MOST_FOLDERS):
            files, directories = new.listing(directory)
            pending += [join(directory, name) for name in sorted(directories) if name not in _NEVER_SEARCHED]
            for name in sorted(set(files).difference(old.listing(directory).files)):
                if (path := join(directory, name)) not in notes and _is_text_name(name):
                    found.setdefault(_stem(path), path)
                    found.setdefault(new.content_id(path), path)
        return found


def _stem(path: str) -> str:
    return name_of(path).partition(".")[0].lower()


def _is_text_name(name: str) -> bool:
    """A note's name, with its suffix changed, gone or followed by another."""
    return (
        is_note_name(name)
        or is_note_name(name.rpartition(".")[0])
        or "." not in name
        or name.endswith(".txt")
    )
