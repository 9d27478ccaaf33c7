"""Parsed notes by content id, shared by every snapshot of a fleet."""

import marshal
from collections.abc import Callable, Collection
from typing import Any

from kbcheck.errors import InputError
from kbcheck.files.cache import JsonCache
from kbcheck.files.snapshot import Snapshot
from kbcheck.limits import MAX_NOTE_BYTES
from kbcheck.note.header import UNDECODABLE
from kbcheck.note.model import Field, FileLink, Key, Link, Note, ParseError, ParseOptions, Span, Suppression
from kbcheck.note.parse import parse_note, unreadable_note

# Beyond this many, notes are loaded again when needed, so that memory does not follow the fleet.
_HELD_NOTES = 2500

# marshal trusts what it reads. The cache checks each value, and has other files for another Python.
_ITEM_TYPES: dict[str, Any] = {
    "keys": Key,
    "fields": Field,
    "links": Link,
    "file_links": FileLink,
    "suppressions": Suppression,
    "unread": ParseError,
    "faults": ParseError,
}
_LISTS = [(Note._fields.index(name), item) for name, item in _ITEM_TYPES.items()]
_LABEL = Note._fields.index("label")


def note_to_bytes(note: Note) -> bytes:
    values: list[Any] = list(note)
    for at, _ in _LISTS:
        values[at] = tuple(map(tuple, values[at]))
    values[_LABEL] = note.label and tuple(note.label)
    return marshal.dumps(values)


def note_from_bytes(data: bytes) -> Note:
    values = marshal.loads(data)
    for at, item in _LISTS:
        values[at] = tuple(map(item._make, values[at]))
    values[_LABEL] = values[_LABEL] and Span(*values[_LABEL])
    return Note(*values)


class NoteCache:
    """`filtered` picks the files that may be encrypted, which are held in memory and never stored."""

    def __init__(
        self,
        reading: ParseOptions,
        json_cache: JsonCache,
        filtered: Callable[[Snapshot, Collection[str]], Collection[str]],
    ) -> None:
        self._filtered = filtered
        self.reading = reading
        self.live: Collection[str] = ()  # the content ids that must not be evicted
        self._json_cache = json_cache
        self._held: dict[str, Note] = {}

    def note(self, snapshot: Snapshot, path: str, content_id: str) -> Note:
        if content_id not in self._held:
            try:
                note = self._load(snapshot, path, content_id)
            except InputError as error:
                return unreadable_note(UNDECODABLE, f"the file {error.reason}")
            if len(self._held) >= _HELD_NOTES:
                self._held.popitem()
            self._held[content_id] = note
        return self._held[content_id]

    def _load(self, snapshot: Snapshot, path: str, content_id: str) -> Note:
        if (stored := self._json_cache.get_bytes(content_id)) is not None:
            return note_from_bytes(stored)
        note = parse_note(snapshot.read(path, MAX_NOTE_BYTES), self.reading)
        if not self._filtered(snapshot, [path]):
            self._json_cache.put_bytes(content_id, note_to_bytes(note))
        return note

    def close(self) -> None:
        self._json_cache.close(self.live)
