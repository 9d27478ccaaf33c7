"""The questions that moves are tried on, and which of them a changed word or phrase can reach."""

from __future__ import annotations

from collections import defaultdict
from itertools import pairwise
from typing import NamedTuple

from kbcheck.evaluation.grading import Outcome
from kbcheck.fleet.gold import GoldRow
from kbcheck.index.keywords import Words
from kbcheck.suggest.draft import Change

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

    def of_change(self, change: Change) -> set[int]:
        through = (phrase for word in change.words for phrase in self._phrases_at.get(word, ()))
        return set().union(*map(self.of, (*change.words, *change.phrases, *through)))
