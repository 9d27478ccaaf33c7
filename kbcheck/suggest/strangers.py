"""What a keyword costs in questions that nobody wrote down.

Nearly any keyword that matches clears the floor, so each one answers every off-topic question that happens
to have it. A gold file holds few of those, and the word's frequency in the language stands in for the rest.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence

from kbcheck.fleet.gold import GoldRow
from kbcheck.index.keywords import KeywordIndex
from kbcheck.note.words import fold
from kbcheck.suggest.corpus import Corpus
from kbcheck.suggest.draft import Change
from kbcheck.suggest.moves import Move
from kbcheck.suggest.questions import GOLD, WEIGHTS

# The off-topic words that a fleet hears while one note is asked the questions of a full sample.
_STRANGERS_WORDS = 14_000
# A word that other notes use would draw their like, from topics that the fleet does not have.
_PER_OTHER_NOTE = 0.11
_PER_KEYWORD = 0.11
_FULL_SAMPLE = 50
_RAREST = 1e-6


class Strangers:
    def __init__(self, corpus: Corpus) -> None:
        self._corpus = corpus
        self._gold_rows: Counter[str] = Counter()

    def count(self, row: GoldRow) -> None:
        """A gold row that moves are now tried on."""
        self._gold_rows.update(row.answers)

    def cost(self, before: KeywordIndex, change: Change, moves: Sequence[Move]) -> float:
        """In the units of a move's worth; negative where the moves remove such words."""
        texts = [text for move in moves for text in (move.new, move.old and move.old.text) if text]
        written = {fold(text): text for text in texts}
        exposure = sum(
            self._draw(word, written.get(word, word))
            * (_answers(change.index, word) - _answers(before, word))
            for word in change.words
        )
        # The more a note is asked, the more gain it can show, so it is charged in proportion.
        note_id = moves[0].note_id
        prose = self._corpus.prose.get(note_id)
        sentences = min(len(prose.sentences), _FULL_SAMPLE) if prose else 0
        return exposure * (sentences + WEIGHTS[GOLD] * self._gold_rows[note_id]) / _FULL_SAMPLE

    def _draw(self, word: str, written: str) -> float:
        in_language = max(self._corpus.languages.frequency(written), _RAREST) * _STRANGERS_WORDS
        return _PER_KEYWORD + in_language + max(self._corpus.notes_using(word) - 1, 0) * _PER_OTHER_NOTE


def _answers(index: KeywordIndex, word: str) -> bool:
    return max(index.word_points(word).values(), default=0.0) >= index.floor
