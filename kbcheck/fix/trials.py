"""Try moves one after another on the index, and keep those that break nothing."""

from __future__ import annotations

from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from functools import cached_property
from typing import NamedTuple

from kbcheck.ask.grading import AffectedQuestions, Grading, Outcome, grade
from kbcheck.fix.result import EditImpact, Move, must_stay, with_moves
from kbcheck.fleet.fleet import Fleet
from kbcheck.fleet.gold import GoldRow, find_gold_paths, question_key, read_gold
from kbcheck.gating.comparison import narrows_lead, regression_kind
from kbcheck.gating.questions import KEY, probes_of
from kbcheck.gating.result import QuestionLoss
from kbcheck.gating.verdict import verdict
from kbcheck.note.header import make_key
from kbcheck.note.model import DEAD, KEYWORD, Key, Note
from kbcheck.note.words import tokens
from kbcheck.search.keywords import KeywordIndex, Words
from kbcheck.search.postings import Posting, Postings


def moved_notes(index: KeywordIndex, moves: Iterable[Move]) -> dict[str, Note]:
    """The notes whose keys the moves change, as they would be."""
    by_note: dict[str, list[Move]] = {}
    for move in moves:
        if move.old or move.new:
            by_note.setdefault(move.note_id, []).append(move)
    return {one: with_moves(index.note(one) or Note(), own, index.stopwords) for one, own in by_note.items()}


def index_with(
    index: KeywordIndex, moves: Sequence[Move], notes: Mapping[str, Note] | None = None
) -> KeywordIndex:
    """N stands still, as the gate holds it, so the moves cost only the questions that they reach."""
    added = [move.alias for move in moves if move.alias]
    aliases = (*index.aliases.aliases, *added) if added else None
    return index.what_if(notes or moved_notes(index, moves), aliases=aliases, size=index.size)


class DraftIndex:
    """Unlike a pile of what-ifs, this costs no more after ten thousand moves than after one.

    Taking a move spoils every index that the draft gave before.
    """

    def __init__(self, start: KeywordIndex) -> None:
        self._start = start
        self._postings = _Revised(start.postings)
        self._notes: dict[str, Note] = {}
        self.index = self._index(start)

    def note(self, note_id: str) -> Note:
        return self._notes.get(note_id) or self._start.note(note_id) or Note()

    def take(self, note_id: str, after: KeywordIndex) -> None:
        """`after` is a what-if on `self.index` that changes at most this note and the aliases."""
        note = self._notes[note_id] = after.note(note_id) or Note()
        self._postings.revise(after, note_id, bool(note.keys))
        self.index = self._index(after)

    def _index(self, like: KeywordIndex) -> KeywordIndex:
        return KeywordIndex(self._postings, self.note, like.aliases, like.stopwords, like.agents, like.size)


class _Revised:
    def __init__(self, under: Postings) -> None:
        self._under = under
        self._postings: dict[str, Posting] = {}
        self._is_entry: dict[str, bool] = {}
        self.entry_count = under.entry_count

    def revise(self, after: KeywordIndex, note_id: str, is_entry: bool) -> None:
        self._postings.update({term: after.postings.get(term) for term in after.changed_terms})
        self._is_entry[note_id] = is_entry
        self.entry_count = after.postings.entry_count

    def is_entry(self, note_id: str) -> bool:
        return self._is_entry[note_id] if note_id in self._is_entry else self._under.is_entry(note_id)

    def get(self, term: str) -> Posting:
        posting = self._postings.get(term)
        return self._under.get(term) if posting is None else posting


class KeyAsQuestion(NamedTuple):
    note_id: str
    key: Key


class Wordings:
    def __init__(self, index: KeywordIndex, note_ids: Collection[str]) -> None:
        self._index = index
        self._all = [
            KeyAsQuestion(note_id, key)
            for note_id in note_ids
            if (note := index.note(note_id))
            for key in note.keys
            if key.term
        ]
        self._affected = AffectedQuestions(index, [self._asked(index, one) for one in self._all])
        self._before: dict[int, tuple[bool, bool]] = {}

    def broken_by(
        self, after: KeywordIndex, terms: Collection[str], given_up: Collection[KeyAsQuestion]
    ) -> Iterator[KeyAsQuestion]:
        """Those that these terms reach, and that lost their note, or are no longer sure of it."""
        for at in sorted(self._affected.of(terms)):
            wording = self._all[at]
            if at not in self._before:
                self._before[at] = self._standing(self._index, wording)
            was = self._before[at]
            if was[0] and wording not in given_up and self._standing(after, wording) < was:
                yield wording

    def _standing(self, index: KeywordIndex, wording: KeyAsQuestion) -> tuple[bool, bool]:
        note_id, score = index.top_note(self._asked(index, wording)) or (None, 0.0)
        return note_id == wording.note_id, score >= index.floor

    def _asked(self, index: KeywordIndex, wording: KeyAsQuestion) -> Words:
        return index.aliases.expand(tuple(wording.key.words))


def given_up_by(move: Move) -> list[KeyAsQuestion]:
    """Removing or replacing a key that works is the one way to lose a wording, and the step says so."""
    return [KeyAsQuestion(move.note_id, move.old)] if move.old and move.old.kind != DEAD else []


_MOST_NEIGHBOURS = 6
_MOST_PROBED_HOLDERS = 50  # a word on more notes than this is what none of them is found by


def found_by(index: KeywordIndex, asked: Words) -> str | None:
    """The note that these words, before aliases, put first."""
    top = index.top_note(index.aliases.expand(asked))
    return top and top[0]


def usable_gold(fleet: Fleet) -> list[GoldRow]:
    """Faulty rows are the linter's to report. Raises GoldError for a file that is named and missing."""
    rows = []
    for path in find_gold_paths(fleet):
        gold = read_gold(fleet, path)
        unknown = {answer.row for answer in gold.unknown}
        rows += [row for row in gold.rows if row not in unknown]
        if gold.faults or unknown:
            fleet.workspace.notice(
                f"{fleet.workspace.shown(path)} has faulty rows, which are not measured on"
            )
    return rows


def gold_effect(fleet: Fleet, before: Grading, after: Grading, touched: Collection[str]) -> EditImpact:
    pairs = [
        (old, new)
        for old, new in zip(before.outcomes, after.outcomes, strict=True)
        if old is not new and old.routing != new.routing
    ]
    if not pairs:
        return EditImpact()
    judged = verdict(before, after, fleet.settings.gate, touched=touched)
    overlap = judged.overlap
    return EditImpact(
        gained=[new for old, new in pairs if new.is_good and not old.is_good],
        lost=[new for old, new in pairs if old.is_good and not new.is_good],
        regressions=[loss for loss in judged.regressions if isinstance(loss, QuestionLoss) and loss.after],
        overlap=(overlap.before.inverted_share, overlap.after.inverted_share),
        fails_gate=not judged.passed,
        promoted=sum(old.is_right and new.is_right and new.is_hit and not old.is_hit for old, new in pairs),
    )


class ImpactMeter:
    """Measures changes to one index, which does not change itself."""

    def __init__(self, fleet: Fleet, index: KeywordIndex, gold: Sequence[GoldRow]) -> None:
        self.index = index
        self.gold = gold
        self._fleet = fleet
        self._probes: dict[str, list[Words]] = {}

    @cached_property
    def grading(self) -> Grading:
        return grade(self.index, self.gold)

    def on(self, index: KeywordIndex) -> ImpactMeter:
        """The same questions, from another index on."""
        effects = ImpactMeter(self._fleet, index, self.gold)
        effects._probes = self._probes
        return effects

    def on_gold(self, after: KeywordIndex, touched: Collection[str]) -> EditImpact:
        return gold_effect(self._fleet, self.grading, self.grading.after(after), touched)

    def of(self, after: KeywordIndex, touched: Collection[str]) -> EditImpact:
        """`after` is a what-if on this index."""
        return self.with_probes(self.on_gold(after, touched), self.index, after, touched)

    def of_undoing(self, without: KeywordIndex, touched: Collection[str]) -> EditImpact:
        """Of the change that leads here from `without`, a what-if on this index."""
        effect = gold_effect(self._fleet, self.grading.after(without), self.grading, touched)
        return self.with_probes(effect, without, self.index, touched)

    def with_probes(
        self, effect: EditImpact, before: KeywordIndex, after: KeywordIndex, touched: Collection[str]
    ) -> EditImpact:
        """Asks the touched notes' probes and their neighbours'. One index is a what-if on the other."""
        changed = (after if after.parent is before else before).changed_terms
        if not changed:
            return effect
        # An anchor stands for phrases, and is cut from their text.
        words = {term for term in changed if " " not in term}
        anchors = [term for term in changed if " " in term]
        gained, lost, asked = [], [], 0
        for note_id in [*sorted(touched), *self._neighbours(before, after, touched)]:
            for probe in self.probes(note_id):
                asked += 1
                if len(touched) > 1 or not words.isdisjoint(probe) or _has_any(probe, anchors):
                    was_right, is_right = (found_by(index, probe) == note_id for index in (before, after))
                    gained += [" ".join(probe)] * (is_right and not was_right)
                    lost += [" ".join(probe)] * (was_right and not is_right)
        return effect._replace(probes=asked, probes_gained=gained, probes_lost=lost)

    def probes(self, note_id: str) -> list[Words]:
        """Those made from its title and text. Its keys must go on finding it, so they are not weighed."""
        if note_id not in self._probes:
            made = probes_of(self._fleet, note_id) if note_id in self._fleet.paths else ()
            self._probes[note_id] = [one.words for one in made if one.source != KEY]
        return self._probes[note_id]

    def _neighbours(self, before: KeywordIndex, after: KeywordIndex, touched: Collection[str]) -> list[str]:
        found: set[str] = set()
        for note_id in touched:
            shared: Counter[str] = Counter()
            for word in sorted(set(_changed_words(before, after, note_id))):
                holders = before.postings.get(word)
                if 0 < len(holders) <= _MOST_PROBED_HOLDERS:
                    shared.update(dict.fromkeys(holders, _MOST_PROBED_HOLDERS // len(holders)))
            del shared[note_id]
            found.update(sorted(shared, key=lambda one: (-shared[one], one))[:_MOST_NEIGHBOURS])
        return sorted(found.difference(touched))


def _changed_words(before: KeywordIndex, after: KeywordIndex, note_id: str) -> Iterator[str]:
    old, new = (set(note.keys if (note := index.note(note_id)) else ()) for index in (before, after))
    for key in old ^ new:
        yield from key.words


def _has_any(probe: Words, parts: Iterable[str]) -> bool:
    return any(map(" ".join(probe).__contains__, parts))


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
        self._given_up: set[KeyAsQuestion] = set()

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

    def gold_effect(self, trial: Trial) -> EditImpact:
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
