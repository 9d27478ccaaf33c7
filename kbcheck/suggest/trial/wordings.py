"""The keys as people wrote them, each asked as a question. One that finds its note must go on finding it."""

from __future__ import annotations

from collections.abc import Collection, Iterator
from typing import NamedTuple

from kbcheck.evaluation.affected import AffectedQuestions
from kbcheck.index.keywords import KeywordIndex, Words
from kbcheck.note.model import DEAD, Key
from kbcheck.suggest.moves import Move


class Wording(NamedTuple):
    note_id: str
    key: Key


class Wordings:
    def __init__(self, index: KeywordIndex, note_ids: Collection[str]) -> None:
        self._index = index
        self._all = [
            Wording(note_id, key)
            for note_id in note_ids
            if (note := index.note(note_id))
            for key in note.keys
            if key.term
        ]
        self._affected = AffectedQuestions(index, [self._asked(index, one) for one in self._all])
        self._before: dict[int, tuple[bool, bool]] = {}

    def broken_by(
        self, after: KeywordIndex, terms: Collection[str], given_up: Collection[Wording]
    ) -> Iterator[Wording]:
        """Those that these terms reach, and that lost their note, or are no longer sure of it."""
        for at in sorted(self._affected.of(terms)):
            wording = self._all[at]
            if at not in self._before:
                self._before[at] = self._standing(self._index, wording)
            was = self._before[at]
            if was[0] and wording not in given_up and self._standing(after, wording) < was:
                yield wording

    def _standing(self, index: KeywordIndex, wording: Wording) -> tuple[bool, bool]:
        note_id, score = index.top_note(self._asked(index, wording)) or (None, 0.0)
        return note_id == wording.note_id, score >= index.floor

    def _asked(self, index: KeywordIndex, wording: Wording) -> Words:
        return index.aliases.expand(tuple(wording.key.words))


def given_up_by(move: Move) -> list[Wording]:
    """Removing or replacing a key that works is the one way to lose a wording, and the step says so."""
    return [Wording(move.note_id, move.old)] if move.old and move.old.kind != DEAD else []
