"""What every proposer of moves works with."""

from __future__ import annotations

from collections.abc import Mapping
from functools import cached_property
from typing import NamedTuple

from kbcheck.fleet.fleet import Fleet
from kbcheck.note.model import DEAD, Key
from kbcheck.note.words import words
from kbcheck.suggest.edit.first_line import HouseStyle, house_style
from kbcheck.suggest.phrases.candidates import Candidates
from kbcheck.suggest.phrases.corpus import Corpus
from kbcheck.suggest.trial.trials import MoveTrials


class KeyCountRange(NamedTuple):
    """How many working keys a note must have, and should."""

    minimum: int
    target: int
    waived: int = 0  # the minimum that a short first line is let off, and that the next run will apply


class ProposalContext:
    def __init__(
        self, fleet: Fleet, corpus: Corpus, trials: MoveTrials, editable: Mapping[str, KeyCountRange]
    ) -> None:
        self.fleet = fleet
        self.corpus = corpus
        self.candidates = Candidates(fleet, corpus)
        self.trials = trials
        self.editable = editable  # the notes that may change
        self.stopwords = fleet.stopwords

    @cached_property
    def house_style(self) -> HouseStyle:
        return house_style(self.fleet)

    def term_of(self, text: str) -> str:
        return " ".join(words(text, self.stopwords))

    def still_keyless(self) -> list[str]:
        return [note_id for note_id in self.editable if not self.trials.draft.note(note_id).keys]

    def working_terms(self, note_id: str) -> set[str]:
        return {key.term for key in self.trials.draft.note(note_id).keys if key.kind != DEAD}

    def working_keys(self, note_id: str) -> int:
        return len(self.working_terms(note_id))

    def can_spare(self, note_id: str) -> bool:
        return self.working_keys(note_id) > self.editable[note_id].minimum

    def keys_to_spare(self, note_id: str) -> int:
        """By the minimum that the next run will apply; negative on a thin line."""
        allowance = self.editable[note_id]
        return self.working_keys(note_id) - (allowance.minimum or allowance.waived)

    def is_protected(self, note_id: str, key: Key) -> bool:
        """Someone has silenced a rule for this key or its line, so they mean to keep it."""
        return bool(key.line) and any(
            silence.covers_line in (0, key.line) and self.term_of(silence.key) in ("", key.term)
            for silence in self.fleet.note(note_id).suppressions
            if silence.key or silence.rule.upper() in ("", "K04", "K05", "CONTESTED-KEY", "WEAK-KEY")
        )
