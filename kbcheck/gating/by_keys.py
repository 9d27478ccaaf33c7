"""Try a change on the search by keys, and trace each loss to the keys, titles and aliases behind it."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cached_property
from itertools import islice

from kbcheck.ask.grading import Grading, Outcome, grade, grade_lazily
from kbcheck.fleet.fleet import Fleet
from kbcheck.fleet.gold import GoldRow
from kbcheck.fleet.layout import base_of
from kbcheck.gating.blame import MOST_CAUSES, MOST_EXAMPLES, Causes, end_of_keys
from kbcheck.gating.changes import Changes, NoteChange
from kbcheck.gating.effects import effects_by_keys
from kbcheck.gating.note_losses_by_keys import CLEAR_LOSS, AskedProbe, Prober, Weighing
from kbcheck.gating.probes import Source, best_rival
from kbcheck.gating.question_losses import KeyComparison, regression_kind
from kbcheck.gating.result import (
    Cause,
    Change,
    Drift,
    Kind,
    NoteLoss,
    Part,
    Probed,
    ProbeExample,
    QuestionLoss,
    ScoreSheet,
)
from kbcheck.progress import Track
from kbcheck.search.keyword_index import KeywordIndex, best_first, explain
from kbcheck.search.keyword_search import derive_index

_MOST_SUSPECTS = 8  # notes for one question or term, however large the change
_LEAST_HARM = 0.25  # of the worst file's; one that only nudged an idf is not worth naming beside it
_MOST_NOTE_CAUSES = 80
_RIGHT, _WRONG = 1, -1  # the sides of a question, as the signs of their points


class KeyControl:
    """The control's side, which is kept so that each of many candidates costs only what it can reach."""

    def __init__(self, fleet: Fleet, index: KeywordIndex) -> None:
        self.index = index
        self.prober = Prober(fleet, index)
        self._graded: tuple[list[GoldRow], Grading] | None = None

    def grade(self, rows: list[GoldRow]) -> Grading:
        if self._graded is None or self._graded[0] != rows:
            self._graded = rows, grade_lazily(self.index, rows)
        return self._graded[1]


class KeyTrial:
    """One change, tried on the search by keys. `TextTrial` has the same methods for the other searches."""

    def __init__(self, changes: Changes, control: KeyControl, has_probes: bool, track: Track) -> None:
        self.changes = changes
        self._grade_control = control.grade
        self._control = control.index
        self._candidate = derive_index(control.index, changes.control, changes.candidate)
        self._weighing = Weighing({}, [])
        if has_probes and control.index.size:
            self._weighing = control.prober.after_change(changes, self._candidate, track)
        self._named = Causes(changes)

    def reached(self, rows: list[GoldRow]) -> list[GoldRow]:
        """Return the rows that the change could affect. The overlap may need them all."""
        return rows

    def compare(
        self, rows: list[GoldRow], followed: list[GoldRow], new_rows: list[GoldRow]
    ) -> tuple[KeyComparison, Sequence[Outcome]]:
        """Return `rows` on the control beside `followed` on the candidate, and how `new_rows` fare there."""
        before = self._grade_control(rows)
        after = before.after(self._candidate, followed)
        comparison = KeyComparison(before, after, self.changes.touched, self.changes.renames)
        return comparison, grade(self._candidate, new_rows).outcomes

    def probed(self) -> Probed:
        notes, losses = self._weighing
        asked = sum(len(note.asked) for note in notes.values())
        return Probed(losses, effects_by_keys(self.changes, self._weighing), asked, bool(notes or losses))

    def of_question(self, loss: QuestionLoss, before: Outcome, after: Outcome) -> QuestionLoss:
        """Return the loss with its causes, and the scores of the answer and its rival."""
        answer = self._answer(before, after)
        rival = after.routing.runner_up if after.is_right else after.routing.top
        sheets = [
            ScoreSheet(
                note_id,
                note_id == answer,
                explain(self._control, before.asked, self.changes.old_ids.get(note_id, note_id)),
                explain(self._candidate, after.asked, note_id),
            )
            for note_id in dict.fromkeys((answer, rival))
            if note_id is not None
        ]
        return loss._replace(causes=self._causes(loss.kind, before, after, loss.drift), sheets=sheets)

    def causes_for(self, old_row: GoldRow, new_row: GoldRow) -> list[Cause]:
        """Return the changes to keys that cost this question, for a search of which keys are one half."""
        (before,) = grade(self._control, [old_row]).outcomes
        (after,) = grade(self._candidate, [new_row]).outcomes
        kind = regression_kind(before, after)
        return [] if kind is None else self._causes(kind, before, after, None)

    def _answer(self, before: Outcome, after: Outcome) -> str | None:
        """Return the note that should have stayed ahead, by its id in the candidate."""
        was_top = self.changes.renames.get(before.routing.top or "", before.routing.top)
        return was_top if was_top in after.row.answers else next(iter(after.row.answers), None)

    def _causes(self, kind: Kind, before: Outcome, after: Outcome, drift: Drift | None) -> list[Cause]:
        if drift == Drift.FLEET_SIZE:
            return self._resized()
        harm = {} if drift == Drift.TIE else _shared_out(self._harms(kind, before, after))
        by_file = _by_file(harm)
        causes = [
            cause for cause in _ranked(harm) if by_file[cause.path] >= _LEAST_HARM * max(by_file.values())
        ]
        suspects = [before.routing.top, after.routing.top]
        if kind == Kind.MISROUTED:
            bases = {before.routing.agent, after.routing.agent}
            causes[:0] = [cause for cause in self._named.of_agents() if cause.text in bases]
            scored = best_first(self._candidate.scores(after.asked))
            suspects += [note_id for note_id, _ in scored if note_id in self.changes.old_ids][:MOST_CAUSES]
        causes += self._named.of_reading()
        return list(dict.fromkeys(causes or self._named.of_notes(suspects) or self._resized()))[:MOST_CAUSES]

    def _harms(self, kind: Kind, before: Outcome, after: Outcome) -> Iterator[tuple[float, list[Cause]]]:
        """Yield the points that each term cost the right answer against its rival, with what moved them."""
        by_term: dict[str, dict[str, float]] = defaultdict(lambda: defaultdict(float))
        contenders = self._contenders(kind, before, after)
        for note_id, sign in contenders.items():
            for scored in explain(self._control, before.asked, self.changes.old_ids.get(note_id, note_id)):
                by_term[scored.term][note_id] += sign * scored.points
            for scored in explain(self._at_control_size, after.asked, note_id):
                by_term[scored.term][note_id] -= sign * scored.points
        for term, by_note in sorted(by_term.items()):
            for note_id in list(by_note):
                if (change := self.changes.by_id.get(note_id)) and term in change.terms:
                    yield by_note.pop(note_id), self._named.of_term(change, term)
            yield sum(by_note.values()), list(self._outside_causes(term, before, after, contenders))

    def _outside_causes(
        self, term: str, before: Outcome, after: Outcome, contenders: Mapping[str, int]
    ) -> Iterator[Cause]:
        """Yield what moved the points of a term that a note kept: an alias, or other notes' use of a word."""
        for word in term.split():
            if before.asked.count(word) != after.asked.count(word):
                aliases = islice(self._named.aliases_in(after.row.question), _MOST_SUSPECTS)
                yield from (self._named.of_alias(alias, how) for alias, how in aliases if word in alias.adds)
            for change in self._by_term[word][:_MOST_SUSPECTS]:
                if contenders.get(change.ids[-1]) != _WRONG:  # The rival answers for its own points.
                    yield from self._named.of_term(change, word)

    def _contenders(self, kind: Kind, before: Outcome, after: Outcome) -> dict[str, int]:
        """Return the notes whose scores decided the question, each with its side."""
        if kind == Kind.MISROUTED:
            signs = {after.routing.agent or "": _WRONG} | dict.fromkeys(
                map(base_of, after.row.answers), _RIGHT
            )
            scores = self._control.scores(before.asked) | self._candidate.scores(after.asked)
            scored = (self.changes.renames.get(note_id, note_id) for note_id, _ in best_first(scores))
            notes = [note_id for note_id in scored if base_of(note_id) in signs]
            return {note_id: signs[base_of(note_id)] for note_id in notes[:_MOST_SUSPECTS]}
        answer = None if kind == Kind.BAITED else self._answer(before, after)
        rival = None if after.is_right else after.routing.top
        return {note_id: sign for note_id, sign in ((answer, _RIGHT), (rival, _WRONG)) if note_id}

    @cached_property
    def _at_control_size(self) -> KeywordIndex:
        """The candidate with the control's number of entries, so that drift hides no cause."""
        return self._candidate.what_if(size=self._control.size)

    def _resized(self) -> list[Cause]:
        """Return the notes that became entries or stopped being ones."""
        resized = (change.ids[0] for change in self.changes.notes if change.had_keys != change.has_keys)
        return self._named.of_notes(islice(resized, MOST_CAUSES))

    @cached_property
    def _by_term(self) -> dict[str, list[NoteChange]]:
        by_term = defaultdict(list)
        for change in self.changes.notes:
            for term in change.terms:
                by_term[term].append(change)
        return by_term

    def of_note(self, loss: NoteLoss) -> NoteLoss:
        """Return the loss with its causes and its examples."""
        if loss.kind == Kind.STALE:
            return loss._replace(causes=self._stale_keys(loss))
        note, falls = self._weighing.notes[loss.note], self._falls(loss)
        causes = _ranked(_shared_out((item.fall, list(self._causes_of(loss, item))) for item in falls))
        if note.new_id is None and not loss.taker:
            causes[:0] = self._named.of_notes([note.note_id])
        causes = causes[:_MOST_NOTE_CAUSES] or self._named.of_notes(note.homes)
        return loss._replace(causes=causes, examples=self._examples(falls))

    def _stale_keys(self, loss: NoteLoss) -> list[Cause]:
        """Return the keys that the text no longer bears out, each in its place."""
        path = self.changes.candidate.paths[loss.subject]
        spans = {key.text: key.span for key in self.changes.candidate.note(loss.subject).keys}
        causes = [Cause(path, Part.KEY, Change.STALE, key, spans[key]) for key in loss.words]
        return causes[:_MOST_NOTE_CAUSES] or [Cause(path, Part.NOTE, Change.CHANGED)]

    def _falls(self, loss: NoteLoss) -> list[AskedProbe]:
        """Return the probes that make up the loss, the greatest fall first."""
        notes = self._weighing.notes
        if loss.taker:
            falls = [
                item for owner in loss.taken_from for item in notes[owner].asked if loss.taker in item.takers
            ]
            return sorted(falls, key=lambda item: -item.fall)
        note = notes[loss.note]
        falls = [
            item for item in note.asked if item.fall > 0 and item.answers[0] == (loss.home or note.new_id)
        ]
        # A small edit is explained by the words that it dropped.
        named = [item for item in falls if item.probe.question in loss.words]
        return named if named and loss.loss < CLEAR_LOSS else falls

    def _causes_of(self, loss: NoteLoss, item: AskedProbe) -> Iterator[Cause]:
        probe, candidate = item.probe, self.changes.candidate
        if loss.taker:
            taker = self.changes.by_id[loss.taker]
            yield from self._terms(taker, taker.gained, self._candidate.expand(probe.question))
            return
        yield from (self._named.of_alias(*alias) for alias in self._named.aliases_in(probe.question))
        if loss.home:
            home = candidate.note(loss.home)
            if probe.source is not Source.TEXT and all(
                key.term != " ".join(probe.words) for key in home.keys
            ):
                part = Part.KEY if probe.source is Source.KEY else Part.TITLE
                yield Cause(
                    candidate.paths[loss.home], part, Change.REMOVED, probe.question, end_of_keys(home)
                )
        elif own := self.changes.by_id.get(loss.note):
            yield from self._terms(own, own.lost, self._control.expand(probe.question))

    def _terms(self, change: NoteChange, terms: Sequence[str], asked: Sequence[str]) -> Iterator[Cause]:
        joined = " ".join(asked)
        for term in terms:
            if term in joined if " " in term else term in asked:
                yield from self._named.of_term(change, term)

    def _examples(self, falls: Sequence[AskedProbe]) -> list[ProbeExample]:
        """Return a few probes. One that no longer finds the note says more than one that is only at risk."""

        def rank(item: AskedProbe) -> tuple[bool, bool]:
            # The `fi` of `Wi-Fi` is a fragment.
            is_fragment = item.probe.source is not Source.KEY and len(item.probe.question) < 3
            return is_fragment, item.before.is_first <= item.after.is_first

        examples: dict[str, ProbeExample] = {}
        for item in sorted(falls, key=rank):
            question = item.probe.question
            scores = self._candidate.scores(self._candidate.expand(question))
            own = max(scores.get(answer, 0.0) for answer in item.answers)
            top = item.answers[0] if item.after.is_first else best_rival(scores, item.answers)
            is_tie = not item.after.is_first and scores.get(top or "") == own
            examples.setdefault(question, ProbeExample(question, top, is_tie, item.before.score, own))
            if len(examples) == MOST_EXAMPLES:
                break
        return list(examples.values())


def _shared_out(harms: Iterable[tuple[float, Sequence[Cause]]]) -> dict[Cause, float]:
    """Return each cause's part of the harms. The causes of one harm share it evenly."""
    shares: dict[Cause, float] = defaultdict(float)
    for harm, causes in harms:
        for cause in causes if harm > 0 else ():
            shares[cause] += harm / len(causes)
    return shares


def _by_file(harm: Mapping[Cause, float]) -> dict[str, float]:
    totals: dict[str, float] = defaultdict(float)
    for cause, share in harm.items():
        totals[cause.path] += share
    return totals


def _ranked(harm: Mapping[Cause, float]) -> list[Cause]:
    """Return the causes. The file that did most harm comes first, and in it the key that did."""
    by_file = _by_file(harm)
    places = {path: at for at, path in enumerate(by_file)}
    return sorted(harm, key=lambda cause: (-by_file[cause.path], places[cause.path], -harm[cause]))
