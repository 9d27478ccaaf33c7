"""Try a change on the search by keys, and trace each loss by undoing its suspects in a what-if index."""

from collections.abc import Sequence
from functools import cached_property
from itertools import chain, islice
from typing import NamedTuple

from kbcheck.ask.grading import Grading, Outcome, grade, grade_lazily
from kbcheck.fleet.aliases import Alias
from kbcheck.fleet.fleet import Fleet
from kbcheck.fleet.gold import GoldRow
from kbcheck.fleet.layout import base_of
from kbcheck.gating.blame import MOST_CAUSES, Causes
from kbcheck.gating.changes import Changes, NoteChange
from kbcheck.gating.comparison import regression_kind
from kbcheck.gating.note_losses import NoteFindings
from kbcheck.gating.result import (
    Cause,
    Change,
    Drift,
    Kind,
    NoteLoss,
    Probed,
    QuestionLoss,
    ScoreSheet,
)
from kbcheck.gating.weighing import Prober, Weighing
from kbcheck.note.model import Note
from kbcheck.progress import Track
from kbcheck.search.build import derive_index
from kbcheck.search.keywords import KeywordIndex, Words, best_first, explain, fold_agents

# These bound the work for one question, however large the change.
_MOST_SUSPECTS = 8
_KEPT_INDEXES = 200  # each holds copies of the postings that it has read


class _Case(NamedTuple):
    kind: Kind
    before: Outcome
    after: Outcome
    answer: str | None  # the note that should have stayed ahead, by its id in the candidate
    rival: str | None


class _Undoing(NamedTuple):
    gain: float  # how far the undoing helps the right answer
    causes: Sequence[Cause]


class KeyControl:
    """The control's side, which is kept so that each of many candidates costs only what it can reach."""

    def __init__(self, fleet: Fleet, index: KeywordIndex) -> None:
        self.fleet = fleet
        self.index = index
        self.prober = Prober(fleet, index)
        self._graded: tuple[list[GoldRow], Grading] | None = None

    def grade(self, rows: list[GoldRow]) -> Grading:
        if self._graded is None or self._graded[0] != rows:
            self._graded = rows, grade_lazily(self.index, rows)
        return self._graded[1]


class KeyTrial:
    def __init__(self, changes: Changes, control: KeyControl, has_probes: bool, track: Track) -> None:
        self.changes = changes
        self._grade_control = control.grade
        self._control = control.index
        self._candidate = derive_index(control.index, control.fleet, changes.candidate)
        weighing = Weighing({}, [])
        if has_probes and control.index.size:
            weighing = control.prober.after_change(changes, self._candidate, track)
        self._notes = NoteFindings(changes, self._control, self._candidate, weighing)
        self._named = Causes(changes)
        self._undone: dict[object, KeywordIndex] = {}

    def reached(self, rows: list[GoldRow]) -> list[GoldRow]:
        """Return every row, since the overlap may need them all. One is scored only when it is read."""
        return rows

    def grade(
        self, rows: list[GoldRow], followed: list[GoldRow], new_rows: list[GoldRow]
    ) -> tuple[Grading, Grading, Sequence[Outcome]]:
        before = self._grade_control(rows)
        return before, before.after(self._candidate, followed), grade(self._candidate, new_rows).outcomes

    def probed(self) -> Probed:
        return Probed(self._notes.losses, self._notes.effects, self._notes.probes, self._notes.is_probed)

    def of_note(self, loss: NoteLoss) -> NoteLoss:
        return self._notes.blame(loss)

    def of_question(self, loss: QuestionLoss, before: Outcome, after: Outcome) -> QuestionLoss:
        case = self._case(loss.kind, before, after)
        rival = case.rival or (after.routing.runner_up if after.is_right else None)
        sheets = [
            ScoreSheet(
                note_id,
                note_id == case.answer,
                explain(self._control, before.asked, self.changes.old_ids.get(note_id, note_id)),
                explain(self._candidate, after.asked, note_id),
            )
            for note_id in dict.fromkeys((case.answer, rival))
            if note_id is not None
        ]
        return loss._replace(causes=self._causes(case, loss.drift), sheets=sheets)

    def causes_for(self, old_row: GoldRow, new_row: GoldRow) -> list[Cause]:
        """Return the changes to keys that cost this question, for a search of which keys are one half."""
        (before,) = grade(self._control, [old_row]).outcomes
        (after,) = grade(self._candidate, [new_row]).outcomes
        kind = regression_kind(before, after)
        return [] if kind is None else self._causes(self._case(kind, before, after), None)

    def _case(self, kind: Kind, before: Outcome, after: Outcome) -> _Case:
        was_top = self.changes.renames.get(before.routing.top or "", before.routing.top)
        answer = was_top if was_top in after.row.answers else next(iter(after.row.answers), None)
        return _Case(kind, before, after, answer, None if after.is_right else after.routing.top)

    def _causes(self, case: _Case, drift: Drift | None) -> list[Cause]:
        if drift == Drift.FLEET_SIZE:
            return self._resized
        undoings = [] if drift == Drift.TIE else self._undoings(case)
        causes = [cause for undoing in undoings for cause in undoing.causes]
        if case.kind == Kind.MISROUTED:
            bases = {case.before.routing.agent, case.after.routing.agent}
            causes[:0] = [cause for cause in self._named.of_agents() if cause.text in bases]
        causes += self._named.of_reading()
        return list(dict.fromkeys(causes or self._moves(case) or self._resized))[:MOST_CAUSES]

    def _undoings(self, case: _Case) -> list[_Undoing]:
        """Return the undoings that help, most helpful first."""
        if len(self._undone) > _KEPT_INDEXES:
            self._undone.clear()
        before, asked = case.before, case.after.asked
        standing = self._standing(case, self._present, asked)
        undoings = []
        aliases = self._named.aliases_in(case.after.row.question) if before.asked != asked else ()
        for alias, change in islice(aliases, _MOST_SUSPECTS):
            index = self._without_alias(alias, change)
            gain = self._standing(case, index, index.expand(case.after.row.question)) - standing
            undoings.append(_Undoing(gain, [self._named.of_alias(alias, change)]))
        read = self._terms_read(before.asked, asked)
        for suspect in self._suspect_notes(case, read):
            index = self._without_change(suspect)
            if (gain := self._standing(case, index, asked) - standing) > 0:
                undoings.append(_Undoing(gain, self._culprits(case, suspect, index, read)))
        undoings = sorted(
            (undoing for undoing in undoings if undoing.gain > 0 and undoing.causes),
            key=lambda undoing: -undoing.gain,
        )
        # A change that only nudged an idf is not worth naming beside one that did the harm.
        return [undoing for undoing in undoings if 4 * undoing.gain >= undoings[0].gain]

    def _standing(self, case: _Case, index: KeywordIndex, asked: Words) -> float:
        """Return how well the right answer stands against what beat it."""
        scores = index.scores(asked)
        if case.kind == Kind.MISROUTED:
            right, chosen = set(map(base_of, case.after.row.answers)), case.after.routing.agent
            totals = fold_agents(best_first(scores), index.agents | self._control.agents)
            ours = max((total.score for total in totals if total.agent in right), default=0.0)
            return ours - sum(total.score for total in totals if total.agent == chosen)
        ours, theirs = (
            max(scores.get(note_id, 0.0), scores.get(self.changes.old_ids.get(note_id, note_id), 0.0))
            for note_id in (case.answer or "", case.rival or "")
        )
        return {Kind.LOST: ours - theirs, Kind.DEMOTED: ours}.get(case.kind, -theirs)

    def _culprits(
        self, case: _Case, change: NoteChange, undone: KeywordIndex, read: list[str]
    ) -> list[Cause]:
        """Return the note's changed terms that the question reads, the costliest first."""
        asked, terms = case.after.asked, [term for term in read if term in change.terms]
        harm = dict.fromkeys(terms, 0.0)
        if case.kind == Kind.MISROUTED:
            is_ours = base_of(change.ids[-1]) in map(base_of, case.after.row.answers)
        else:
            is_ours = case.answer in change.ids
        for index, note_id, sign in ((undone, change.old_id, 1), (self._present, change.new_id, -1)):
            for scored in explain(index, asked, note_id or ""):
                if scored.term in harm:
                    harm[scored.term] += scored.points * (sign if is_ours else -sign)
        harmful = sorted((term for term in terms if harm[term] > 0), key=lambda term: -harm[term])
        return [cause for term in harmful or terms for cause in self._named.of_term(change, term)]

    def _terms_read(self, *askings: Words) -> list[str]:
        indexes = (self._control, self._present)
        phrases = {
            phrase for asked in set(askings) for index in indexes for _, phrase in index.phrases_in(asked)
        }
        return sorted({*chain(*askings), *phrases, *chain(*map(str.split, phrases))})

    def _suspect_notes(self, case: _Case, read: list[str]) -> list[NoteChange]:
        """Return the two notes at issue, then those that moved the rarest of the words."""
        at_issue = (self.changes.by_id.get(note_id) for note_id in (case.answer, case.rival))
        holders = sorted((self._by_term.get(term, ()) for term in read), key=len)
        suspects = islice(chain(filter(None, at_issue), *holders), _MOST_SUSPECTS)
        return list({change[:2]: change for change in suspects}.values())

    def _without_alias(self, alias: Alias, change: Change) -> KeywordIndex:
        if (alias, change) not in self._undone:
            aliases = [other for other in self._present.aliases.aliases if other[:2] != alias[:2]]
            if change == Change.REMOVED:
                aliases.append(alias)
            self._undone[alias, change] = self._present.what_if(aliases=aliases, size=self._present.size)
        return self._undone[alias, change]

    def _without_change(self, change: NoteChange) -> KeywordIndex:
        if change[:2] not in self._undone:
            notes: dict[str, Note | None] = dict.fromkeys(change.ids)
            notes[change.ids[0]] = change.old
            self._undone[change[:2]] = self._present.what_if(notes, size=self._present.size)
        return self._undone[change[:2]]

    def _moves(self, case: _Case) -> list[Cause]:
        tops = (case.before.routing.top, case.after.routing.top)
        scored = self._candidate.scores(case.after.asked) if case.kind == Kind.MISROUTED else {}
        moved = [note_id for note_id, _ in best_first(scored) if note_id in self.changes.old_ids]
        changed = (self.changes.by_id.get(note_id) for note_id in (*tops, *moved[:MOST_CAUSES]))
        return [cause for change in changed if change for cause in self._named.of_note(change)]

    @cached_property
    def _present(self) -> KeywordIndex:
        """The candidate at the control's N, so that drift hides no cause."""
        size = self._control.size
        return self._candidate if self._candidate.size == size else self._candidate.what_if(size=size)

    @cached_property
    def _resized(self) -> list[Cause]:
        """The notes that became entries or stopped being ones."""
        changes = (
            change
            for change in self.changes.notes
            if bool(change.old and change.old.keys) != bool(change.new and change.new.keys)
        )
        return [cause for change in islice(changes, MOST_CAUSES) for cause in self._named.of_note(change)]

    @cached_property
    def _by_term(self) -> dict[str, list[NoteChange]]:
        by_term: dict[str, list[NoteChange]] = {}
        for change in self.changes.notes:
            for term in change.terms:
                by_term.setdefault(term, []).append(change)
        return by_term
