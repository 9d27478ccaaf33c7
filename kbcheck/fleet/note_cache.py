"""Parsed notes by content id, shared by every snapshot of a fleet."""

from __future__ import annotations

import json
from collections.abc import Collection, Generator, Iterator
from contextlib import suppress
from typing import TYPE_CHECKING, Any

from kbcheck.cache.json_cache import JsonCache
from kbcheck.errors import InputError
from kbcheck.files.snapshot import Snapshot
from kbcheck.limits import MAX_NOTE_BYTES
from kbcheck.note.codec import note_from_json, note_to_json
from kbcheck.note.model import Note, ParseOptions

if TYPE_CHECKING:
    from kbcheck.fleet.fleet import Fleet

# Beyond this many, notes are loaded again when needed, so that memory does not follow the fleet.
_HELD_NOTES = 2500
# A run that has had to parse this many notes is a cold one, and will want the rest.
COLD_AFTER = 100
# With fewer left to parse, starting other processes costs more than it saves.
PARALLEL_FROM = 1200
# A note further ahead than this is parsed here rather than waited for.
_LOOK_AHEAD = 256


class NoteCache:
    def __init__(self, reading: ParseOptions, json_cache: JsonCache) -> None:
        self.reading = reading
        self.live: Collection[str] = ()  # the content ids that must not be evicted
        self.parsed_elsewhere = 0
        self._json_cache = json_cache
        self._held: dict[str, Note] = {}
        self._loaded: set[str] = set()
        self._passing = ""  # held only until the next note comes from the cache
        self._parsed_here: set[str] = set()
        self._is_cold = False
        self._ahead: Generator[tuple[str, bytes], None, None] | None = None
        self._places: dict[str, int] = {}  # in the queue that other processes are working through

    def note(self, fleet: Fleet, note_id: str) -> Note:
        content_id = fleet.content_ids[note_id]
        note = self._held.get(content_id)
        if note is None:
            note = self._load(fleet.snapshot, fleet.paths[note_id], content_id)
            if len(self._parsed_here) >= COLD_AFTER and not self._is_cold:
                self._is_cold = True
                self._start_ahead(fleet, note_id)
        return note

    def note_at(self, snapshot: Snapshot, path: str) -> Note:
        """One file of any snapshot, at no cost for the others."""
        content_id = snapshot.content_id(path)
        return self._held.get(content_id) or self._load(snapshot, path, content_id)

    def _load(self, snapshot: Snapshot, path: str, content_id: str) -> Note:
        if (stored := self._json_cache.get(content_id) or self._from_ahead(content_id)) is not None:
            note = note_from_json(stored)
            # Most runs go through the notes once, and are faster if each one's memory is free for the next.
            if content_id not in self._loaded:
                self._loaded.add(content_id)
                self._held.pop(self._passing, None)
                self._held[content_id], self._passing = note, content_id
                return note
        else:
            from kbcheck.note.faults import UNDECODABLE
            from kbcheck.note.parse import parse_note, unreadable_note

            try:
                note = parse_note(snapshot.read(path, MAX_NOTE_BYTES), self.reading)
            except InputError as error:
                return unreadable_note(UNDECODABLE, f"the file {error.reason}")
            self._json_cache.put(content_id, note_to_json(note))
            self._parsed_here.add(content_id)
        if len(self._held) >= _HELD_NOTES:
            self._held.popitem()
        self._held[content_id] = note
        return note

    def close(self) -> None:
        if self._ahead is not None:
            self._ahead.close()
        self._json_cache.close(self.live)

    def _start_ahead(self, fleet: Fleet, note_id: str) -> None:
        """Have other processes parse the uncached notes that come after this one."""
        from kbcheck.fleet.parsers import parse_ahead, usable_cores

        note_ids, known = list(fleet.paths), self._json_cache.keys() | self._parsed_here
        later = {fleet.content_ids[other]: other for other in note_ids[note_ids.index(note_id) :]}
        wanted = {
            content_id: fleet.paths[other] for content_id, other in later.items() if content_id not in known
        }

        def files() -> Iterator[tuple[str, bytes]]:
            for content_id, path in wanted.items():
                with suppress(InputError):
                    yield content_id, fleet.snapshot.read(path, MAX_NOTE_BYTES)

        if len(wanted) >= PARALLEL_FROM and (cores := usable_cores()) > 1:
            self._places = {content_id: place for place, content_id in enumerate(wanted)}
            self._ahead = parse_ahead(files(), self.reading, cores)

    def _from_ahead(self, wanted: str) -> Any:
        place = self._places.get(wanted, -1)
        if self._ahead is None or not 0 <= place - self.parsed_elsewhere < _LOOK_AHEAD:
            return None
        for content_id, encoded in self._ahead:
            self.parsed_elsewhere = self._places[content_id] + 1
            self._json_cache.put_encoded(content_id, encoded)
            if self.parsed_elsewhere > place:
                return json.loads(encoded) if content_id == wanted else None
        return None
