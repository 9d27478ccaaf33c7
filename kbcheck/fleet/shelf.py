"""Parsed notes by content id, shared by every snapshot of a fleet."""

from __future__ import annotations

from collections.abc import Collection

from kbcheck.cache.memo import Memo
from kbcheck.errors import InputError
from kbcheck.files.snapshot import Snapshot
from kbcheck.limits import MAX_NOTE_BYTES
from kbcheck.note.codec import note_from_json
from kbcheck.note.model import Note, Reading

# Beyond this many, notes are loaded again when needed, so that memory does not follow the fleet.
_HELD_NOTES = 2500


class Shelf:
    def __init__(self, reading: Reading, memo: Memo) -> None:
        self.reading = reading
        self._memo = memo
        self._held: dict[str, Note] = {}
        self.live: Collection[str] = ()

    def note(self, snapshot: Snapshot, path: str, content_id: str) -> Note:
        note = self._held.get(content_id)
        if note is not None:
            return note
        if (stored := self._memo.get(content_id)) is not None:
            note = note_from_json(stored)
        else:
            from kbcheck.note.parse import parse_note, unreadable_note

            try:
                note = parse_note(snapshot.read(path, MAX_NOTE_BYTES), self.reading)
            except InputError as error:
                return unreadable_note("undecodable", f"the file {error.reason}")
            self._memo.put(content_id, note)
        if len(self._held) >= _HELD_NOTES:
            self._held.popitem()
        self._held[content_id] = note
        return note

    def close(self) -> None:
        self._memo.close(self.live)
