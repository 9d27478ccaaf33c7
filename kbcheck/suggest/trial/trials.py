"""Try moves one after another, and keep those that are worth it and break nothing."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from kbcheck.evaluation.grading import Outcome
from kbcheck.gating.gold.row_matching import question_key
from kbcheck.gating.kinds import paired_overlap, regression_kind
from kbcheck.gold.rows import GoldRow
from kbcheck.index.keywords import KeywordIndex, Words
from kbcheck.index.terms import IN_KEYWORDS
from kbcheck.note.keys import make_key
from kbcheck.note.model import DEAD, PHRASE, Key
from kbcheck.note.words import tokens
from kbcheck.suggest.moves import ANY_COST, Move, must_stay
from kbcheck.suggest.trial.draft import Draft, DraftChange, Matches, Remembering, change_of
from kbcheck.suggest.trial.effect import is_good
from kbcheck.suggest.trial.worth import GOLD, KEY, OffTopicCost, Question, Reach, worth_of


def key_question(note_id: str, key: Key) -> Question:
    return Question(GoldRow(key.term, (note_id,)), KEY)


def is_answered(index: KeywordIndex, question: str, note_id: str) -> bool:
    routing = index.route(index.expand(question))
    return routing.top == note_id and routing.score >= index.floor


def wins_own_key(index: KeywordIndex, move: Move) -> bool:
    return not move.new or is_answered(index, move.new, move.note_id)


def upsets_a_keyword(before: KeywordIndex, change: DraftChange) -> bool:
    """One falls under the floor; or one rises above it, and turns out to be contested."""
    after = change.index
    for word in change.words:
        old, new = before.word_points(word), after.word_points(word)
        for note_id, fields in after.postings.get(word).items():
            if fields & IN_KEYWORDS and note_id in old:
                was_weak, is_weak = old[note_id] < after.floor, new[note_id] < after.floor
                if was_weak != is_weak and (is_weak or after.route(after.expand(word)).top != note_id):
                    return True
    return False


_FOR_TWINS = ("K01", "K02")


class Terms(NamedTuple):
    """What a move may cost."""

    allow_trades: bool
    tolerance: float
    accepted: frozenset[str] = frozenset()  # the questions of a pending acceptance, by `question_key`


class Trial(NamedTuple):
    change: DraftChange
    scorer: KeywordIndex
    outcomes: dict[int, Outcome]  # of the questions scored so far


class MoveTrials:
    """N stands still throughout, as the gate holds it, so a move costs only the questions it reaches."""

    def __init__(
        self, index: KeywordIndex, questions: Iterable[Question], strangers: OffTopicCost, terms: Terms
    ) -> None:
        self.questions: list[Question] = []
        self.gold: list[int] = []
        self.accepted: set[int] = set()  # gold questions whose loss someone chose, so no move undoes it
        self.banned: set[Move | str] = set()  # moves, and the ids of notes to leave alone
        self.stopped_by_gate: set[str] = set()  # notes with a move that only the gate refused
        self.tradable: set[str] = set()  # those of them where it gained more than it lost
        self._start = index
        self._strangers = strangers
        self._terms = terms
        self._reach = Reach()
        self._asked: list[Words] = []
        self._outcomes: dict[int, Outcome] = {}
        self._changed_at: list[int] = []  # how many moves were taken when each question last changed
        self._gold_wordings: set[tuple[str, ...]] = set()
        self.draft = Draft(index, index.size)
        self.start_again()
        for question in questions:
            self.ask(question)

    def start_again(self, size: int | None = None) -> None:
        """With the same questions and no move taken; `size` is another N."""
        if size is None:
            size = self.draft.index.size
        elif size != self.draft.index.size:
            self._outcomes = {}
        if self.draft.index.aliases is not self._start.aliases:
            self._asked = [self._start.expand(question.row.question) for question in self.questions]
        self.draft = Draft(self._start, size)
        self.taken: list[tuple[Move, ...]] = []
        self.narrowing_lead: set[Move] = set()  # taken, though they bring hits and misses closer
        self._outcomes = {at: outcome for at, outcome in self._outcomes.items() if not self._changed_at[at]}
        self._matches: dict[Words, Matches] = {}
        self._changed_at = [0] * len(self.questions)
        self._refused: dict[Move, tuple[int, set[int]]] = {}

    def ask(self, question: Question) -> int:
        at, index = len(self.questions), self.draft.index
        asked = index.expand(question.row.question)
        self.questions.append(question)
        self._asked.append(asked)
        self._changed_at.append(0)
        self._reach.add(at, asked)
        if question.kind == GOLD:
            self.gold.append(at)
            self._strangers.count(question.row)
            if self._terms.accepted and question_key(question.row.question) in self._terms.accepted:
                self.accepted.add(at)
            self._gold_wordings.add(tuple(tokens(question.row.question)))
        elif question.kind == KEY and " " in question.row.question:
            self._reach.add_phrase(question.row.question)
        return at

    def outcome(self, at: int) -> Outcome:
        outcome = self._outcomes.get(at)
        if outcome is None:
            asked = self._asked[at]
            outcome = self._outcomes[at] = Outcome(
                self.questions[at].row, asked, self.draft.index.route(asked)
            )
        return outcome

    def reached_by(self, term: str) -> set[int]:
        return self._reach.of(term)

    def offer(self, *moves: Move) -> bool:
        """Take these moves if together they clear the first one's bar."""
        if not all(map(self.fits, moves)) or (len(moves) == 1 and self._is_refused(moves[0])):
            return False
        trial = self._begin(moves)
        reached = self._reach.of_change(trial.change)
        # Most moves fall short on the questions that they are meant for, and the rest need not be scored.
        looked_at = self._concerning(moves[0], reached) if len(moves) == 1 else reached
        if not self._clears_bar(trial, moves, looked_at):
            depends_on = reached if moves[0].old else looked_at
        elif not self._breaks_nothing(trial, moves, reached):
            return False  # any later move may lift this, so it is not remembered
        elif not self._clears_bar(trial, moves, reached):
            depends_on = reached
        else:
            self._take(trial, moves)
            return True
        if len(moves) == 1:
            self._refused[moves[0]] = len(self.taken), depends_on
        return False

    def is_worth_it(self, move: Move) -> bool:
        """On the questions that concern its note, without taking it."""
        if self._is_refused(move):
            return False
        trial = self._begin([move])
        reached = self._reach.of_change(trial.change)
        if self._clears_bar(trial, [move], self._concerning(move, reached)):
            return True
        self._refused[move] = len(self.taken), reached
        return False

    def impose(self, *moves: Move) -> None:
        self._take(self._begin(moves), moves)

    def fits(self, move: Move) -> bool:
        if move in self.banned or move.note_id in self.banned:
            return False
        if move.alias:
            return all(alias.trigger != move.alias.trigger for alias in self.draft.index.aliases.aliases)
        keys = self.draft.note(move.note_id).keys
        if move.old and (move.old not in keys or (not move.new and len(keys) == 1)):
            return False
        if move.old and must_stay(move.old, keys):
            return False
        if move.old and move.topic not in _FOR_TWINS and _has_later_twin(move.old, keys):
            return False  # the twin would inherit its findings, and still draw its questions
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

    def _begin(self, moves: Sequence[Move]) -> Trial:
        change = change_of(self.draft.index, moves, self.draft.index.size)
        return Trial(change, Remembering(change.index, change.phrases, self._matches), {})

    def _concerning(self, move: Move, reached: set[int]) -> set[int]:
        """The questions that the note should answer and, if it loses a key, those that it does answer."""
        own = {at for at in reached if move.note_id in self.questions[at].row.answers}
        return (
            own.union(at for at in reached if self.outcome(at).routing.top == move.note_id)
            if move.old
            else own
        )

    def _after(self, trial: Trial, at: int) -> Outcome:
        outcome = trial.outcomes.get(at)
        if outcome is None:
            row, asked, _ = self.outcome(at)
            if trial.scorer.aliases is not self.draft.index.aliases:
                asked = trial.scorer.expand(row.question)
            outcome = trial.outcomes[at] = Outcome(row, asked, trial.scorer.route(asked))
        return outcome

    def _clears_bar(self, trial: Trial, moves: Sequence[Move], asked: set[int]) -> bool:
        if moves[0].bar == ANY_COST:
            return True
        worth = -self._strangers.cost(self.draft.index, trial.change, moves)
        for at in sorted(asked):
            if (kind := self.questions[at].kind) != KEY:
                before, after = self.outcome(at), self._after(trial, at)
                if before.routing != after.routing:
                    worth += worth_of(kind, after) - worth_of(kind, before)
        return worth >= moves[0].bar

    def _breaks_nothing(self, trial: Trial, moves: Sequence[Move], reached: set[int]) -> bool:
        if moves[0].questions and not self._answers_one(trial.change.index, moves[0]):
            return False
        if not all(wins_own_key(trial.change.index, move) for move in moves):
            return False
        if upsets_a_keyword(self.draft.index, trial.change) or self._takes_a_key(trial, reached):
            return False
        if any(
            _standing(self.outcome(at)) != _standing(self._after(trial, at)) for at in reached & self.accepted
        ):
            return False
        return self._passes_gate(trial, moves, reached)

    def _passes_gate(self, trial: Trial, moves: Sequence[Move], reached: set[int]) -> bool:
        gold = [
            (self.outcome(at), self._after(trial, at)) for at in reached if self.questions[at].kind == GOLD
        ]
        has_net_gain = sum(is_good(after) - is_good(before) for before, after in gold) > 0
        if self._terms.allow_trades and has_net_gain:
            return True
        fails = any(regression_kind(*pair) for pair in gold) or (
            any(_narrows_lead(*pair) for pair in gold) and self._worsens_overlap(trial)
        )
        if fails:
            self.stopped_by_gate.update(move.note_id for move in moves)
            self.tradable.update(move.note_id for move in moves if has_net_gain)
        return not fails

    def _takes_a_key(self, trial: Trial, reached: set[int]) -> bool:
        """A key that found its own note no longer does."""
        for at in reached:
            if (
                self.questions[at].kind == KEY
                and self.outcome(at).is_right
                and not self._after(trial, at).is_right
            ):
                term, (holder,), *_ = self.questions[at].row
                note = trial.change.notes.get(holder) or self.draft.note(holder)
                if any(key.term == term and key.kind != DEAD for key in note.keys):
                    return True
        return False

    def _answers_one(self, index: KeywordIndex, move: Move) -> bool:
        return any(
            is_answered(index, question, move.note_id)
            and not is_answered(self.draft.index, question, move.note_id)
            for question in move.questions
        )

    def _worsens_overlap(self, trial: Trial) -> bool:
        before = [self.outcome(at) for at in self.gold]
        after = [trial.outcomes.get(at) or old for at, old in zip(self.gold, before, strict=True)]
        return paired_overlap(before, after).is_worse(self._terms.tolerance)

    def _take(self, trial: Trial, moves: Sequence[Move]) -> None:
        change = trial.change
        reached = self._reach.of_change(change)
        for at in reached:
            if self.questions[at].kind == GOLD and _narrows_lead(self.outcome(at), self._after(trial, at)):
                self.narrowing_lead.update(moves)
        self.draft.take(change)
        self.taken.append(tuple(moves))
        for at in reached:
            self._changed_at[at] = len(self.taken)
            # What the trial did not score is scored when it is next needed.
            self._outcomes.pop(at, None)
            if change.phrases:
                self._matches.pop(self._asked[at], None)
            if at in trial.outcomes:
                self._outcomes[at] = trial.outcomes[at]
            if any(move.alias for move in moves):
                self._asked[at] = self.draft.index.expand(self.questions[at].row.question)
                self._matches.pop(self._asked[at], None)
                self._reach.add(at, self._asked[at])
        for move in moves:
            if move.new and not move.alias:
                at = self.ask(key_question(move.note_id, make_key(move.new, self.draft.index.stopwords)))
                self._changed_at[at] = len(self.taken)


def _has_later_twin(key: Key, keys: tuple[Key, ...]) -> bool:
    later = keys[keys.index(key) + 1 :]
    return key.kind != DEAD and any(one.term == key.term and one.kind != DEAD for one in later)


def _standing(outcome: Outcome) -> tuple[bool, bool]:
    return is_good(outcome), outcome.is_right and outcome.is_hit


def _narrows_lead(before: Outcome, after: Outcome) -> bool:
    """A right answer's score fell, or a wrong one's rose."""
    rise = after.routing.score - before.routing.score
    is_paired = bool(after.row.answers) and before.is_right == after.is_right
    return is_paired and (rise < 0 if after.is_right else rise > 0)
