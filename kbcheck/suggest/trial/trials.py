"""Try moves one after another on the index, and keep those that break nothing."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from typing import NamedTuple

from kbcheck.evaluation.affected import AffectedQuestions
from kbcheck.evaluation.grading import Grading, Outcome
from kbcheck.fleet.fleet import Fleet
from kbcheck.gating.gold.row_matching import question_key
from kbcheck.gating.kinds import regression_kind
from kbcheck.index.keywords import KeywordIndex
from kbcheck.note.keys import make_key
from kbcheck.note.model import DEAD, KEYWORD
from kbcheck.note.words import tokens
from kbcheck.suggest.moves import Move, must_stay
from kbcheck.suggest.result import Effect
from kbcheck.suggest.trial.draft import DraftIndex, index_with
from kbcheck.suggest.trial.effect import gold_effect
from kbcheck.suggest.trial.wordings import Wording, Wordings, given_up_by

_MOST_HOLDERS = 40  # a word that more notes have tells none of them apart


class Trial(NamedTuple):
    move: Move
    after: KeywordIndex
    gold: dict[int, Outcome]  # the rows whose outcome changes, by position
    objection: str  # empty if the move is sound


def is_answered(index: KeywordIndex, question: str, note_id: str) -> bool:
    """The note is first, and clears the floor."""
    top = index.top_note(index.expand(question))
    return top is not None and top[0] == note_id and top[1] >= index.floor


class MoveTrials:
    def __init__(
        self,
        fleet: Fleet,
        start: Grading,
        wordings: Wordings,
        allow_trades: bool = False,
        accepted: Collection[str] = (),
    ) -> None:
        """`accepted` has the questions, by `question_key`, whose loss someone chose, so no move undoes it."""
        self.draft = DraftIndex(start.index)
        self.gold = list(start.outcomes)  # as the moves so far leave them
        self.taken: list[Move] = []
        self.accepted = {at for at, one in enumerate(self.gold) if question_key(one.row.question) in accepted}
        self._fleet = fleet
        self._start = start
        self.wordings = wordings
        self._allow_trades = allow_trades
        self._affected = AffectedQuestions(start.index, [one.asked for one in self.gold])
        self._gold_texts = {tuple(tokens(one.row.question)) for one in self.gold}
        self._given_up: set[Wording] = set()

    def offer(self, move: Move) -> str:
        """Takes the move, or says why not."""
        trial = self.attempt(move)
        if not trial.objection:
            self.take(trial)
        return trial.objection

    def attempt(self, move: Move, in_full: bool = False) -> Trial:
        """With `in_full`, a move is measured even where there is an objection to it."""
        before = self.draft.index
        objection = self._unfit(move)
        if objection and not in_full:
            return Trial(move, before, {}, objection)
        after = index_with(before, [move])
        terms = {*after.changed_terms, *(move.alias.trigger if move.alias else ())}
        objection = objection or self._misses_its_aim(move, after)
        gold = {}
        for at in self._affected.of(terms) if in_full or not objection else ():
            old = self.gold[at]
            asked = after.expand(old.row.question) if move.alias else old.asked
            if (routing := after.route(asked)) != old.routing:
                gold[at] = Outcome(old.row, asked, routing)
        objection = objection or self._breaks_a_wording(move, after, terms) or self._harms_gold(after, gold)
        return Trial(move, after, gold, objection)

    def take(self, trial: Trial) -> None:
        self.draft.take(trial.move.note_id, trial.after)
        self.taken.append(trial.move)
        self._given_up.update(given_up_by(trial.move))
        for at, outcome in trial.gold.items():
            self.gold[at] = outcome

    def net_gain(self, gold: dict[int, Outcome]) -> int:
        return sum(outcome.is_good - self.gold[at].is_good for at, outcome in gold.items())

    def gold_effect(self, trial: Trial) -> Effect:
        before = Grading(self.draft.index, self.gold, ())
        return gold_effect(self._fleet, before, self._grading(trial.after, trial.gold), [trial.move.note_id])

    def _unfit(self, move: Move) -> str:
        index, keys = self.draft.index, self.draft.note(move.note_id).keys
        if move.alias and any(alias.trigger == move.alias.trigger for alias in index.aliases.aliases):
            return "there is an alias for that word already"
        if move.old and move.old not in keys:
            return "the key is gone already"
        if move.old and must_stay(move.old, keys):
            return f"links and tag pages depend on each entry of `{move.old.source}`"
        if move.old and not move.new and len(keys) == 1:
            return "it is the note's only key"
        if not move.new:
            return ""
        new = make_key(move.new, index.stopwords)
        if new.kind == DEAD:
            left = f"only `{new.term}`" if new.term else "nothing"
            return f"`{move.new}` can never match, since the index keeps {left} of it"
        if any(key.term == new.term and key.kind != DEAD for key in keys):
            return f"the note has `{move.new}` already"
        if tuple(tokens(move.new)) in self._gold_texts:
            return f"`{move.new}` is a whole gold question, which would flatter the measurements"
        if new.kind == KEYWORD and len(index.postings.get(new.term)) >= _MOST_HOLDERS:
            return f"too many notes have `{move.new}`"
        return ""

    def _misses_its_aim(self, move: Move, after: KeywordIndex) -> str:
        questions, note_id = move.questions, move.note_id
        if questions and not any(is_answered(after, question, note_id) for question in questions):
            top = after.top_note(after.expand(questions[0]))
            if top and top[0] != note_id:
                return f'"{questions[0]}" would still go to {top[0]}'
            return f'"{questions[0]}" would still score too little to count as an answer'
        asked = after.expand(move.new or "")
        if len(asked) == 1 and after.word_points(asked[0]).get(note_id, after.floor) < after.floor:
            return f"too many notes have `{move.new}`"
        return ""

    def _breaks_a_wording(self, move: Move, after: KeywordIndex, terms: Collection[str]) -> str:
        own = given_up_by(move)
        for wording in self.wordings.broken_by(after, terms, self._given_up):
            if wording not in own:
                return f"the key `{wording.key.text}` would no longer find {wording.note_id}"
        return ""

    def _harms_gold(self, after: KeywordIndex, gold: dict[int, Outcome]) -> str:
        pairs = [(self.gold[at], outcome) for at, outcome in sorted(gold.items())]
        if any(gold[at].is_good != self.gold[at].is_good for at in self.accepted.intersection(gold)):
            return "it would undo a trade that was accepted"
        is_trade = self.net_gain(gold) > 0
        if is_trade and self._allow_trades:
            return ""
        hint = "; it gains more than it loses, so --allow-trades offers it" * is_trade
        if harmed := [new for old, new in pairs if regression_kind(old, new)]:
            return f'it would fail the gate on "{harmed[0].row.question}"{hint}'
        # Each may be slight, but overlap adds up, so it is judged from the start.
        if not self._allow_trades and any(narrows_lead(*pair) for pair in pairs):
            whole = gold_effect(self._fleet, self._start, self._grading(after, gold), self._fleet.paths)
            if whole.fails_gate:
                return "it would fail the gate, as right and wrong answers become harder to tell apart"
        return ""

    def _grading(self, after: KeywordIndex, gold: dict[int, Outcome]) -> Grading:
        outcomes: Sequence[Outcome] = [gold.get(at, outcome) for at, outcome in enumerate(self.gold)]
        return Grading(after, outcomes, sorted(gold))


def narrows_lead(before: Outcome, after: Outcome) -> bool:
    """A right answer's score fell, or a wrong one's rose."""
    rise = after.routing.score - before.routing.score
    is_paired = bool(after.row.answers) and before.is_right == after.is_right
    return is_paired and (rise < 0 if after.is_right else rise > 0)
