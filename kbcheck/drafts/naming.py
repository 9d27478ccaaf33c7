"""A draft that is named by a note's id, as a caller with no view of the disk names it."""

from __future__ import annotations

import os

from kbcheck.drafts.draft import Draft
from kbcheck.drafts.markers import closest_existing
from kbcheck.errors import UsageError
from kbcheck.files.paths import composed, join, resolve
from kbcheck.fleet.fleet import Fleet
from kbcheck.fleet.ids import base_of, is_note_name, path_in_base
from kbcheck.limits import MAX_NOTE_BYTES
from kbcheck.memory.answering import base_named
from kbcheck.memory.view import View


def draft_of_note(view: View, typed_id: str, text: str) -> tuple[Draft, str]:
    """Also gives the id as the fleet spells it."""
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
    """For a path that holds no note now. The draft is laid over the fleet whatever the disk has there."""
    full = fleet.workspace.absolute(path)
    if not fleet.is_note(path):
        return "has an extension that the index skips"
    if os.path.realpath(full) != full:
        return "goes through a symbolic link"
    if os.path.isdir(full) or not (os.path.lexists(full) or os.path.isdir(closest_existing(full))):
        return "cannot be saved as a file"
    return None
