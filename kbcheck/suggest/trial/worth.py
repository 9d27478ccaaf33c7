"""The questions that moves are tried on, and what a keyword costs in off-topic ones."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

from kbcheck.evaluation.grading import Outcome
from kbcheck.gold.rows import GoldRow
from kbcheck.index.keywords import KeywordIndex, Words
from kbcheck.note.words import fold
from kbcheck.suggest.moves import Move
from kbcheck.suggest.phrases.corpus import Corpus
from kbcheck.suggest.trial.draft import DraftChange

# A gold row; a sentence, which its own note should answer; a key, which must stay its note's.
GOLD, SENTENCE, KEY = range(3)

WEIGHTS = {GOLD: 2.0, SENTENCE: 1.0, KEY: 0.0}
_CLOSE_CALL = 0.3  # how much of a question's worth lies in its margin
_WRONG_HIT = 0.25
_ANSWERED_DECLINE = 1.5
_GUESS = 0.2


class Question(NamedTuple):
    row: GoldRow
    kind: int


def worth_of(kind: int, outcome: Outcome) -> float:
    """Margins count too: a lead that is wide on this wording is likelier to hold on another."""
    answers, routing = outcome.row.answers, outcome.routing
    if routing.top is None:
        return 0.0
    closeness = _CLOSE_CALL * routing.runner_up_score / routing.score
    if routing.top in answers:
        worth = 1 - closeness - (0 if outcome.is_hit else _GUESS)
    elif answers:
        worth = (closeness if routing.runner_up in answers else 0) - (_WRONG_HIT if outcome.is_hit else 0)
    else:
        worth = -_ANSWERED_DECLINE if outcome.is_hit else 0
    return WEIGHTS[kind] * worth


class Reach:
    """Questions by number, found by word or by phrase without scoring any."""

    def __init__(self) -> None:
        self._by_word: dict[str, set[int]] = defaultdict(set)
        self._by_gap: dict[str, list[tuple[int, str]]] = defaultdict(list)
        self._by_phrase: dict[str, tuple[int, set[int]]] = {}  # with how many of its gap's entries were read
        self._phrases_at: dict[str, set[str]] = {}

    def add(self, at: int, asked: Words) -> None:
        for word in asked:
            self._by_word[word].add(at)
        entry = at, " ".join(asked)
        for before, after in pairwise(asked):
            self._by_gap[before[-1] + after[0]].append(entry)

    def of(self, term: str) -> set[int]:
        """The caller must not change the result."""
        gap = term.find(" ")
        if gap < 0:
            return self._by_word.get(term, set())
        entries = self._by_gap.get(term[gap - 1] + term[gap + 1], [])
        seen, found = self._by_phrase.get(term) or (0, set())
        found.update(at for at, joined in entries[seen:] if term in joined)
        self._by_phrase[term] = len(entries), found
        return found

    def add_phrase(self, phrase: str) -> None:
        """It may match inside longer words, and then its own words' idf decides a score."""
        first, *_, last = phrase.split()
        for word in (first, last):
            self._phrases_at.setdefault(word, set()).add(phrase)

    def of_change(self, change: DraftChange) -> set[int]:
        through = (phrase for word in change.words for phrase in self._phrases_at.get(word, ()))
        return set().union(*map(self.of, (*change.words, *change.phrases, *through)))


# The off-topic words that a fleet hears while one note is asked the questions of a full sample.
_STRANGERS_WORDS = 14_000
# A word that other notes use would draw their like, from topics that the fleet does not have.
_PER_OTHER_NOTE = 0.11
_PER_KEYWORD = 0.11
_FULL_SAMPLE = 50
_RAREST = 1e-6


class OffTopicCost:
    """Nearly any keyword that matches clears the floor, so it answers every off-topic question that has it.

    A gold file holds few of those, and the frequency of the word in the language stands in for the rest.
    """

    def __init__(self, corpus: Corpus) -> None:
        self._corpus = corpus
        self._gold_rows: Counter[str] = Counter()

    def count(self, row: GoldRow) -> None:
        """A gold row that moves are now tried on."""
        self._gold_rows.update(row.answers)

    def cost(self, before: KeywordIndex, change: DraftChange, moves: Sequence[Move]) -> float:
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
