"""From moves to the bytes of files, read back to confirm that they hold the keys that were meant."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Sequence
from functools import cached_property, lru_cache
from typing import NamedTuple

from kbcheck.files.decoding import UndecodableError
from kbcheck.fix.edit import EditableText, Splice, suppression_splice
from kbcheck.fix.key_edits import HouseStyle, house_style, splices_for
from kbcheck.fix.result import Comment, Move, with_moves
from kbcheck.fix.safe import Version, keeps_page
from kbcheck.fix.unread import shield, wraps_prose
from kbcheck.fleet.fleet import Fleet
from kbcheck.note.model import Note
from kbcheck.note.parse import parse_note


class Rendered(NamedTuple):
    data: bytes
    splices: dict[Move, list[Splice]] | None  # None where the moves can only be applied together


class Renderer:
    def __init__(self, fleet: Fleet) -> None:
        self._fleet = fleet
        self.document = lru_cache(maxsize=4)(self._document)
        self._done: dict[tuple[Move, ...], Rendered | None] = {}

    def path_of(self, move: Move) -> str:
        return move.alias.path if move.alias else self._fleet.paths[move.note_id]

    def _document(self, path: str) -> EditableText:
        snapshot = self._fleet.snapshot
        return EditableText(snapshot.read(path) if snapshot.has(path) else b"")

    def files(self, moves: Iterable[Move]) -> tuple[dict[str, Rendered], list[Move]]:
        """Each changed file by path, and the moves that cannot be written."""
        by_path: dict[str, list[Move]] = {}
        for move in moves:
            by_path.setdefault(self.path_of(move), []).append(move)
        files, unwritable = {}, []
        for path, own in by_path.items():
            if rendered := self._file(path, own):
                files[path] = rendered
            else:
                unwritable += [move for move in own if not self._file(path, [move])] or own
        return files, unwritable

    @cached_property
    def _style(self) -> HouseStyle:
        return house_style(self._fleet)

    def _file(self, path: str, moves: Sequence[Move]) -> Rendered | None:
        key = tuple(moves)
        if key not in self._done:
            try:
                self._done[key] = (self._aliases if moves[0].alias else self._note)(path, moves)
            except (UnicodeEncodeError, UndecodableError):
                self._done[key] = None
        return self._done[key]

    def _aliases(self, path: str, moves: Sequence[Move]) -> Rendered:
        document = self.document(path)
        end, newline = len(document.text), document.newline
        form = f"{newline}{{}}" if document.lines[-1] else f"{{}}{newline}"
        splices = {move: [Splice(end, end, form.format(move.alias.text))] for move in moves if move.alias}
        return Rendered(document.spliced(own[0] for own in splices.values()), splices)

    def _note(self, path: str, moves: Sequence[Move]) -> Rendered | None:
        on_keys = [move for move in moves if not move.comment]
        rendered = self._keys(path, on_keys) if on_keys else Rendered(self.document(path).data, None)
        for comment in (move.comment for move in moves if move.comment):
            rendered = rendered and self._commented(path, rendered.data, comment)
        return rendered

    def _keys(self, path: str, moves: Sequence[Move]) -> Rendered | None:
        fleet, document = self._fleet, self.document(path)
        note = fleet.note(moves[0].note_id)
        splices, are_separable = splices_for(document, note, moves, self._style)
        data = document.spliced(splice for own in splices for splice in own)
        after = parse_note(data, fleet.settings.reading)
        if _facts(after, fleet) != _facts(with_moves(note, moves, fleet.stopwords), fleet):
            return None
        if not keeps_page(fleet, path, Version(document, note), Version(EditableText(data), after)):
            return None
        if len(data) > len(document.data) and wraps_prose(fleet.snapshot, path):
            longer = EditableText(data)
            if comment := shield(longer, after, path):
                return Rendered(longer.spliced(comment), None)
        return Rendered(data, dict(zip(moves, splices, strict=True)) if are_separable else None)

    def _commented(self, path: str, data: bytes, comment: Comment) -> Rendered | None:
        fleet, document = self._fleet, EditableText(data)
        note = parse_note(data, fleet.settings.reading)
        data = document.spliced([suppression_splice(document, note, *comment, path=path)])
        after = parse_note(data, fleet.settings.reading)
        is_read = len(after.suppressions) > len(note.suppressions)
        return Rendered(data, None) if is_read and _facts(after, fleet) == _facts(note, fleet) else None


def _facts(note: Note, fleet: Fleet) -> tuple[object, ...]:
    """What an edit of keys must come to, and what it must leave."""
    sources = {name.lower() for name in fleet.settings.reading.keys_from}
    others = [field[:2] for field in note.fields if field.value and field.name.lower() not in sources]
    keys = Counter(key.text for key in note.keys)
    return keys, note.title, note.purpose, others, len(note.unread), len(note.faults)
