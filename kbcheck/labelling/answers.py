"""The notes that may answer a question, and the notes that someone named."""

from __future__ import annotations

import os
from functools import cached_property
from typing import NamedTuple

from kbcheck.errors import UsageError
from kbcheck.files.typed_path import tidy_path
from kbcheck.fleet.fleet import Fleet
from kbcheck.fleet.ids import base_of, stem_of
from kbcheck.gold.cells import DECLINES
from kbcheck.gold.rows import describe_unknown, resolve_answer
from kbcheck.index.build import open_index
from kbcheck.index.fusion import fuse
from kbcheck.index.keywords import Routing
from kbcheck.index.similar_keys import SimilarKeys
from kbcheck.index.text import TextIndex
from kbcheck.note.words import words

_OFFERED = 5
_DEPTH = 30
_WAYS = ("keys", "text", "a key spelt alike")


class LikelyNote(NamedTuple):
    note_id: str
    title: str
    found_by: tuple[str, ...]


class AnswerFinder:
    def __init__(self, fleet: Fleet) -> None:
        self._fleet = fleet
        self._index = open_index(fleet)

    def route(self, question: str) -> Routing:
        return self._index.route(self._index.expand(question))

    def likely(self, question: str, base: str | None = None) -> list[LikelyNote]:
        """The best first. With `base`, that base's notes come before all others."""
        fleet, asked = self._fleet, self._index.expand(question)
        by_keys = [note_id for note_id, _ in self._index.rank(asked, _DEPTH)]
        matches = self._text.search(asked, _DEPTH)
        similar = [] if by_keys else SimilarKeys(fleet).of(words(question, fleet.stopwords))
        by_spelling = [note_id for key in similar for note_id in key.note_ids]
        fused = fuse([by_keys, [match.note_id for match in matches], by_spelling])
        fused.sort(key=lambda found: base is not None and base_of(found.note_id).lower() != base.lower())
        return [
            LikelyNote(
                note_id,
                fleet.note(note_id).title,
                tuple(way for way, rank in zip(_WAYS, ranks, strict=True) if rank),
            )
            for note_id, _, ranks in fused[:_OFFERED]
        ]

    @cached_property
    def _text(self) -> TextIndex:
        # With a table for each base, as `kb` has, the bases would take turns whatever their scores.
        return TextIndex(self._fleet, one_table=True)


def notes_named(fleet: Fleet, typed: str) -> tuple[str, ...]:
    """The ids in `a|b`, or none for `-`. Raises UsageError."""
    if typed.strip() in DECLINES:
        return ()
    parts = [part.strip() for part in typed.split("|") if part.strip()]
    if not parts:
        raise UsageError("the answer is empty; name a note, or give `-` if no note should answer")
    return tuple(dict.fromkeys(_note_named(fleet, part) for part in parts))


def _note_named(fleet: Fleet, typed: str) -> str:
    """By its path from where the user stands, by its id, or by a file name that only it has."""
    is_file = os.path.isfile(typed)
    note_id = fleet.id_at(fleet.workspace.relative(typed)) if is_file else None
    note_id = note_id or resolve_answer(fleet, tidy_path(typed))
    if note_id in fleet.paths:
        return note_id
    if fleet.is_private(note_id) and not fleet.workspace.include_private:
        raise UsageError(f"`{typed}` is in the private layer; to name it in the gold file, add --all")
    if is_file:
        raise UsageError(f"{typed} is not one of the fleet's notes")
    wanted = tidy_path(typed).lower()
    namesakes = [
        other for other in fleet.paths if wanted in (stem_of(other).lower(), other.rpartition("/")[2].lower())
    ]
    if len(namesakes) > 1:
        raise UsageError(f"several notes are called `{typed}`, such as {namesakes[0]} and {namesakes[1]}")
    if not namesakes:
        raise UsageError(describe_unknown(fleet, note_id))
    return namesakes[0]
