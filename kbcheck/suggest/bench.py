"""Try moves one after another, and keep those that are worth it and break nothing."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from kbcheck.evaluation.grading import Outcome
from kbcheck.fleet.gold import GoldRow
from kbcheck.gating.kinds import paired_overlap, regression_kind
from kbcheck.index.keywords import KeywordIndex
from kbcheck.index.terms import IN_KEYWORDS
from kbcheck.note.keys import make_key
from kbcheck.note.model import DEAD, PHRASE, Key
from kbcheck.note.words import tokens
from kbcheck.suggest.draft import Change, Draft, change_of
from kbcheck.suggest.effects import is_good
from kbcheck.suggest.moves import ANY_COST, Move
from kbcheck.suggest.questions import GOLD, KEY, Question, Reach, worth_of
from kbcheck.suggest.strangers import Strangers


class Terms(NamedTuple):
    """What a move may cost."""

    allow_trades: bool
    tolerance: float


class Trial(NamedTuple):
    change: Change
    outcomes: dict[int, Outcome]  # of the questions that it reaches


class Bench:
    """N stands at `size` throughout, as the gate holds it, so a move costs only the questions it reaches."""

    def __init__(
        self,
        index: KeywordIndex,
        size: int,
        questions: Iterable[Question],
        strangers: Strangers,
        terms: Terms,
    ) -> None:
        self.draft = Draft(index, size)
        self.taken: list[tuple[Move, ...]] = []
        self.banned: set[Move | str] = set()  # moves, and the ids of notes to leave alone
        self.narrowing_lead: set[Move] = set()  # taken, though they bring hits and misses closer
        self.questions: list[Question] = []
        self.gold: list[int] = []
        self._strangers = strangers
        self._terms = terms
        self._reach = Reach()
        self._outcomes: dict[int, Outcome] = {}
        self._changed_at: list[int] = []  # for each question, how many moves were taken when it last changed
        self._refused: dict[Move, tuple[int, set[int]]] = {}
        self._gold_wordings: set[tuple[str, ...]] = set()
        for question in questions:
            self.ask(question)

    def ask(self, question: Question) -> int:
        at, index = len(self.questions), self.draft.index
        asked = index.expand(question.row.question)
        self.questions.append(question)
        self._changed_at.append(0)
        self._reach.add(at, asked)
        if question.kind == GOLD:
            self.gold.append(at)
            self._gold_wordings.add(tuple(tokens(question.row.question)))
            self._follow_phrases(at, asked)
        return at

    def outcome(self, at: int) -> Outcome:
        outcome = self._outcomes.get(at)
        if outcome is None:
            row, index = self.questions[at].row, self.draft.index
            asked = index.expand(row.question)
            outcome = self._outcomes[at] = Outcome(row, asked, index.route(asked))
        return outcome

    def reached_by(self, term: str) -> set[int]:
        return self._reach.of(term)

    def offer(self, *moves: Move) -> bool:
        """Take these moves if together they clear the first one's bar."""
        if not all(map(self.fits, moves)) or (len(moves) == 1 and self._is_refused(moves[0])):
            return False
        change = change_of(self.draft.index, moves, self.draft.index.size)
        reached = self._reach.of_change(change)
        trial = self._try(change, moves, reached)
        if trial is None:
            if len(moves) == 1:
                self._refused[moves[0]] = len(self.taken), reached
            return False
        self._take(trial, moves)
        return True

    def impose(self, *moves: Move) -> None:
        change = change_of(self.draft.index, moves, self.draft.index.size)
        self._take(Trial(change, self._score(change, self._reach.of_change(change))), moves)

    def fits(self, move: Move) -> bool:
        if move in self.banned or move.note_id in self.banned:
            return False
        if move.alias:
            return all(alias.trigger != move.alias.trigger for alias in self.draft.index.aliases.aliases)
        keys = self.draft.note(move.note_id).keys
        if move.old and (move.old not in keys or (not move.new and len(keys) == 1)):
            return False
        if not move.new:
            return True
        new = make_key(move.new, self.draft.index.stopwords)
        if new.kind == DEAD or tuple(tokens(move.new)) in self._gold_wordings:
            return False
        if new.kind == PHRASE:
            return not self.draft.index.notes_with_phrase(new.term)
        return all(key.term != new.term or key.kind == DEAD for key in keys)

    def _is_refused(self, move: Move) -> bool:
        when, reached = self._refused.get(move, (0, None))
        return reached is not None and max(map(self._changed_at.__getitem__, reached), default=0) <= when

    def _try(self, change: Change, moves: Sequence[Move], reached: set[int]) -> Trial | None:
        keys = {at for at in reached if self.questions[at].kind == KEY}
        if not self._keeps_keys_sound(change, moves, keys):
            return None
        gold = {at for at in reached if self.questions[at].kind == GOLD}
        outcomes = self._score(change, gold)
        gain = self._gold_gain(outcomes)
        may_trade = self._terms.allow_trades and gain > 0
        if not may_trade and any(regression_kind(self.outcome(at), outcomes[at]) for at in gold):
            return None
        if moves[0].questions and not self._answers_one(change.index, moves[0]):
            return None
        outcomes.update(self._score(change, reached - gold - keys))
        if moves[0].bar != ANY_COST and self._worth(change, moves, outcomes) < moves[0].bar:
            return None
        if not may_trade and self._worsens_overlap(outcomes, gold):
            return None
        return Trial(change, {**outcomes, **self._score(change, keys)})

    def _score(self, change: Change, reached: Iterable[int]) -> dict[int, Outcome]:
        index, outcomes = change.index, {}
        has_new_aliases = index.aliases is not self.draft.index.aliases
        for at in reached:
            row, asked, _ = self.outcome(at)
            asked = index.expand(row.question) if has_new_aliases else asked
            outcomes[at] = Outcome(row, asked, index.route(asked))
        return outcomes

    def _keeps_keys_sound(self, change: Change, moves: Sequence[Move], keys: set[int]) -> bool:
        """No key, old or new, becomes contested or weak."""
        before, after = self.draft.index, change.index
        if not all(wins_own_key(after, move) for move in moves):
            return False
        for word in change.words:
            old, new = before.word_points(word), after.word_points(word)
            for note_id, fields in after.postings.get(word).items():
                if fields & IN_KEYWORDS and new[note_id] < after.floor <= old.get(note_id, 0):
                    return False
        for at in keys:
            row = self.questions[at].row
            holder = row.answers[0]
            if self.outcome(at).is_right and not self._score(change, [at])[at].is_right:
                note = change.notes.get(holder) or self.draft.note(holder)
                if any(key.term == row.question and key.kind != DEAD for key in note.keys):
                    return False
        return True

    def _gold_gain(self, outcomes: dict[int, Outcome]) -> int:
        return sum(is_good(after) - is_good(self.outcome(at)) for at, after in outcomes.items())

    def _answers_one(self, index: KeywordIndex, move: Move) -> bool:
        return any(
            is_answered(index, question, move.note_id)
            and not is_answered(self.draft.index, question, move.note_id)
            for question in move.questions
        )

    def _worth(self, change: Change, moves: Sequence[Move], outcomes: dict[int, Outcome]) -> float:
        worth = 0.0
        for at, after in outcomes.items():
            before, kind = self._outcomes[at], self.questions[at].kind
            if before.routing != after.routing:
                worth += worth_of(kind, after) - worth_of(kind, before)
        return worth - self._strangers.cost(self.draft.index, change, moves)

    def _worsens_overlap(self, outcomes: dict[int, Outcome], gold: set[int]) -> bool:
        if not any(_narrows_lead(self.outcome(at), outcomes[at]) for at in gold):
            return False
        before = [self.outcome(at) for at in self.gold]
        after = [outcomes.get(at) or old for at, old in zip(self.gold, before, strict=True)]
        return paired_overlap(before, after).is_worse(self._terms.tolerance)

    def _take(self, trial: Trial, moves: Sequence[Move]) -> None:
        self.draft.take(trial.change)
        self.taken.append(tuple(moves))
        for at, after in trial.outcomes.items():
            before, self._outcomes[at] = self._outcomes[at], after
            self._changed_at[at] = len(self.taken)
            if self.questions[at].kind == GOLD and _narrows_lead(before, after):
                self.narrowing_lead.update(moves)
            if before.asked != after.asked:
                self._reach.add(at, after.asked)
            if trial.change.phrases and self.questions[at].kind == GOLD:
                self._follow_phrases(at, after.asked)
        for move in moves:
            if move.new and not move.alias:
                at = self.ask(key_question(move.note_id, make_key(move.new, self.draft.index.stopwords)))
                self._changed_at[at] = len(self.taken)

    def _follow_phrases(self, at: int, asked: tuple[str, ...]) -> None:
        """A phrase may match inside longer words, and then its own words' idf decides the score."""
        phrases = self.draft.index.phrases_in(asked)
        self._reach.add_words(at, (word for _, phrase in phrases for word in phrase.split()))


def _narrows_lead(before: Outcome, after: Outcome) -> bool:
    """A right answer's score fell, or a wrong one's rose."""
    rise = after.routing.score - before.routing.score
    is_paired = bool(after.row.answers) and before.is_right == after.is_right
    return is_paired and (rise < 0 if after.is_right else rise > 0)


def wins_own_key(index: KeywordIndex, move: Move) -> bool:
    return not move.new or is_answered(index, move.new, move.note_id)


def is_answered(index: KeywordIndex, question: str, note_id: str) -> bool:
    routing = index.route(index.expand(question))
    return routing.top == note_id and routing.score >= index.floor


def key_question(note_id: str, key: Key) -> Question:
    return Question(GoldRow(key.term, (note_id,)), KEY)
