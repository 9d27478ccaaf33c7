"""Try moves on the index, and keep those that break nothing. Every key passes here, whoever wrote it."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import NamedTuple

from kbcheck.ask.grading import AffectedQuestions, Grading, Outcome
from kbcheck.fix.key_edits import Move, by_note, must_stay, with_moves
from kbcheck.fix.measurement import gold_effect, top_of
from kbcheck.fix.result import REFUSAL
from kbcheck.fleet.fleet import Fleet
from kbcheck.fleet.gold import question_key
from kbcheck.gating.question_losses import regression_kind
from kbcheck.note.header import make_key
from kbcheck.note.model import DEAD, KEYWORD, Key, Note, Suppression
from kbcheck.note.words import tokens
from kbcheck.search.keyword_index import KeywordIndex
from kbcheck.search.postings import RevisedPostings
from kbcheck.search.terms import IN_KEYWORDS, WORD_WEIGHTS, idf


def refusals_in(note: Note) -> list[Suppression]:
    """Return the note's `suggest` comments. One that names no key rules out every suggestion."""
    return [comment for comment in note.suppressions if comment.rule.lower() == REFUSAL]


def takes_suggestions(note: Note) -> bool:
    return all(comment.key for comment in refusals_in(note))


def moved_notes(index: KeywordIndex, moves: Iterable[Move]) -> dict[str, Note]:
    """Return the notes whose keys the moves change, as they would be."""
    grouped = by_note(move for move in moves if move.old or move.new).items()
    return {name: with_moves(index.note(name) or Note(), own, index.stopwords) for name, own in grouped}


def index_with(
    index: KeywordIndex, moves: Sequence[Move], notes: Mapping[str, Note] | None = None
) -> KeywordIndex:
    """Return a what-if with these notes and the moves. N stands still, as the gate holds it."""
    aliases = None
    if any(move.alias for move in moves):
        dropped = {move.alias for move in moves if move.drops_alias}
        added = [move.alias for move in moves if move.alias and not move.drops_alias]
        aliases = [alias for alias in (*index.aliases.aliases, *added) if alias not in dropped]
    return index.what_if(notes or moved_notes(index, moves), aliases=aliases, size=index.size)


def is_answered(index: KeywordIndex, question: str, note_id: str) -> bool:
    """Return whether the note is first for the question, and clears the floor."""
    top, score = index.top_note(index.expand(question)) or (None, 0.0)
    return top == note_id and score >= index.floor


class WorkingKeys:
    """The fleet's keys, each asked as a question. One that found its note must go on finding it."""

    def __init__(self, index: KeywordIndex, note_ids: Iterable[str]) -> None:
        self._index = index
        notes = ((note_id, index.note(note_id) or Note()) for note_id in note_ids)
        self._keys = [(note_id, key) for note_id, note in notes for key in note.keys if key.term]
        self._affected = AffectedQuestions(index, [index.expand(key.text) for _, key in self._keys])
        self._before: dict[int, tuple[bool, bool]] = {}

    def first_broken(
        self, after: KeywordIndex, terms: Collection[str], given_up: Collection[tuple[str, Key | None]]
    ) -> tuple[str, Key] | None:
        """Return a note and a key of it that these terms made lose the note, or fall under the floor."""
        for at in sorted(self._affected.of(terms)):
            if at not in self._before:
                self._before[at] = self._standing(self._index, at)
            before = self._before[at]
            if before[0] and self._keys[at] not in given_up and self._standing(after, at) < before:
                return self._keys[at]
        return None

    def _standing(self, index: KeywordIndex, at: int) -> tuple[bool, bool]:
        note_id, key = self._keys[at]
        top, score = index.top_note(index.aliases.expand(tuple(key.words))) or (None, 0.0)
        return top == note_id, score >= index.floor


class Trial(NamedTuple):
    moves: Sequence[Move]  # all for one note
    after: KeywordIndex
    gold: dict[int, Outcome]  # the rows whose outcome changes, by position
    objection: str  # empty if the moves are sound


class Trials:
    """The fleet as the moves taken so far leave it. Taking a move spoils every index that it gave before."""

    def __init__(self, fleet: Fleet, start: Grading, allow_trades: bool, accepted: Collection[str]) -> None:
        """`accepted` has the questions, by `question_key`, whose loss someone chose, so no move undoes it."""
        self.start = start
        self._fleet, self._working_keys = fleet, WorkingKeys(start.index, fleet.paths)
        self._allow_trades, self._accepted = allow_trades, accepted
        self.ruled_out: dict[Move, str] = {}  # by a check of the whole, with the reason
        self.restart()

    def restart(self, gold: Sequence[Outcome] | None = None) -> None:
        """Forget every move. `gold` may be a part of the start's, to which the trials are then held."""
        self._first = self.start if gold is None else Grading(self.start.index, gold)
        self.index, self.gold = self.start.index, list(self._first.outcomes)
        self.taken: list[Move] = []
        self._notes: dict[str, Note] = {}
        self._given_up: set[tuple[str, Key | None]] = set()
        self._postings = RevisedPostings(self.index.postings)
        self._affected = AffectedQuestions(self.index, [outcome.asked for outcome in self.gold])
        self._gold_texts = {tuple(tokens(outcome.row.question)) for outcome in self.gold}

    def is_accepted(self, outcome: Outcome) -> bool:
        return question_key(outcome.row.question) in self._accepted

    def note(self, note_id: str) -> Note:
        return self._notes.get(note_id) or self.start.index.note(note_id) or Note()

    def terms(self, note_id: str) -> set[str]:
        """Return the note's working keys, as the index holds them."""
        return {key.term for key in self.note(note_id).keys if key.kind != DEAD}

    def offer(self, move: Move) -> str:
        """Take the move, or return why not."""
        return self.offer_all([move]).get(move, "")

    def offer_all(self, moves: Sequence[Move]) -> dict[Move, str]:
        """Take the sound ones among one note's moves, and return why each of the others is not.

        Most are sound, so they are tried together, and in halves only where that fails.
        """
        objections = {move: objection for move in moves if (objection := self.unfit(move))}
        if not (fit := [move for move in moves if move not in objections]):
            return objections
        trial = self.attempt(fit)
        if not trial.objection:
            self.take(trial)
        elif len(fit) == 1:
            objections[fit[0]] = trial.objection
        else:
            objections |= self.offer_all(fit[: len(fit) // 2])
            objections |= self.offer_all(fit[len(fit) // 2 :])
        return objections

    def attempt(self, moves: Sequence[Move]) -> Trial:
        """Measure one note's moves without taking them."""
        after = index_with(self.index, moves)
        terms = {*after.changed_terms, *(word for move in moves if move.alias for word in move.alias.trigger)}
        gold = {}
        for at in self._affected.of(terms):
            old = self.gold[at]
            asked = after.expand(old.row.question)
            if (routing := after.route(asked)) != old.routing:
                gold[at] = Outcome(old.row, asked, routing)
        missed_aims = (_missed_aim(move, after) for move in moves)
        objection = next(filter(None, missed_aims), "") or self._broken_key(moves, after, terms)
        return Trial(moves, after, gold, objection or self._harm_to_gold(after, gold))

    def take(self, trial: Trial) -> None:
        after, note_id = trial.after, trial.moves[0].note_id
        self._notes[note_id] = after.note(note_id) or Note()
        self._postings.revise(after.postings, after.changed_terms, note_id)
        self.index = KeywordIndex(
            self._postings, self.note, after.aliases, after.stopwords, after.agents, after.size
        )
        self.taken += trial.moves
        self._given_up |= _given_up_by(trial.moves)
        for at, outcome in trial.gold.items():
            self.gold[at] = outcome

    def net_gain(self, gold: Mapping[int, Outcome]) -> int:
        return sum(outcome.is_good - self.gold[at].is_good for at, outcome in gold.items())

    def grading(self, index: KeywordIndex, changed: Mapping[int, Outcome]) -> Grading:
        """Return the gold as it stands, but for these rows."""
        return Grading(index, [changed.get(at, old) for at, old in enumerate(self.gold)])

    def unfit(self, move: Move) -> str:
        """Return what rules the move out before anything is measured, or an empty string."""
        keys = self.note(move.note_id).keys
        if refusal := self.refusal(move) or self.ruled_out.get(move):
            return refusal
        if move.alias and not move.drops_alias:
            if any(alias.trigger == move.alias.trigger for alias in self.index.aliases.aliases):
                return "there is an alias for that word already"
        elif move.old and move.old not in keys:
            return "the key is gone already"
        elif move.old and must_stay(move.old, keys):
            return f"links and tag pages depend on each entry of `{move.old.source}`"
        elif move.old and not move.new and len(keys) == 1:
            return "it is the note's only key"
        if not move.new:
            return ""
        new = make_key(move.new, self.index.stopwords)
        if new.kind == DEAD:
            left = f"only `{new.term}`" if new.term else "nothing"
            return f"`{move.new}` can never match, since the index keeps {left} of it"
        if any(key.term == new.term and key.kind != DEAD for key in keys):
            return f"the note has `{move.new}` already"
        if new.kind == KEYWORD:
            holders = {move.note_id: 0, **self.index.postings.get(new.term)}
            if (
                WORD_WEIGHTS[holders[move.note_id] | IN_KEYWORDS] * idf(self.index.size, len(holders))
                < self.index.floor
            ):
                return f"too many notes have `{move.new}`"
        if tuple(tokens(move.new)) in self._gold_texts:
            return f"`{move.new}` is a whole gold question, which would flatter the measurements"
        return ""

    def refusal(self, move: Move) -> str:
        """Return the reason if a comment in the note rules the move out, or an empty string."""
        for comment in refusals_in(self.note(move.note_id)):
            texts = (move.old and move.old.text, move.new, move.alias and " ".join(move.alias.trigger))
            if not comment.key or tokens(comment.key) in [tokens(text) for text in texts if text]:
                return f"a `{REFUSAL}` comment in the note rules it out"
        return ""

    def _broken_key(self, moves: Sequence[Move], after: KeywordIndex, terms: Collection[str]) -> str:
        broken = self._working_keys.first_broken(after, terms, self._given_up | _given_up_by(moves))
        if broken is None:
            return ""
        note_id, key = broken
        if self._fleet.is_secret(self._fleet.paths[note_id]):
            return "a key of a private or encrypted note would no longer find it"
        return f"the key `{key.text}` would no longer find {note_id}"

    def _harm_to_gold(self, after: KeywordIndex, gold: dict[int, Outcome]) -> str:
        pairs = [(self.gold[at], outcome) for at, outcome in sorted(gold.items())]
        if any(old.is_good != new.is_good and self.is_accepted(old) for old, new in pairs):
            return "it would undo a trade that was accepted"
        is_trade = self.net_gain(gold) > 0
        if is_trade and self._allow_trades:
            return ""
        if harmed := [new for old, new in pairs if regression_kind(old, new)]:
            hint = "; it gains more than it loses, so --allow-trades offers it" if is_trade else ""
            return f'it would fail the gate on "{harmed[0].row.question}"{hint}'
        # Each may be slight, but overlap adds up, so it is judged from the start.
        if pairs and not self._allow_trades:
            whole = gold_effect(self._fleet, self._first, self.grading(after, gold), self._fleet.paths)
            if whole.fails_gate:
                return "it would fail the gate, as right and wrong answers become harder to tell apart"
        return ""


def _given_up_by(moves: Sequence[Move]) -> set[tuple[str, Key | None]]:
    """Return the working keys that go, but for one that a move names as a question it must still answer."""
    going = (move for move in moves if move.old and move.old.kind != DEAD and not move.questions)
    return {(move.note_id, move.old) for move in going}


def _missed_aim(move: Move, after: KeywordIndex) -> str:
    questions, note_id = move.questions, move.note_id
    if questions and not any(is_answered(after, question, note_id) for question in questions):
        if (top := top_of(after, questions[0])) not in (None, note_id):
            return f'"{questions[0]}" would still go to {top}'
        return f'"{questions[0]}" would still score too little to count as an answer'
    return ""
