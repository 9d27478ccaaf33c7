"""From a note's loss to a finding that names the keys behind it."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Sequence

from kbcheck.gating.blame.causes import Causes
from kbcheck.gating.changes import Changes, NoteChange
from kbcheck.gating.kinds import STRANDED
from kbcheck.gating.probes import questions
from kbcheck.gating.probes.weighing import AskedProbe, NoteShift
from kbcheck.gating.result import ADDED, KEY, REMOVED, TITLE, Cause, GateRegression, ProbeExample
from kbcheck.index.keywords import KeywordIndex
from kbcheck.note.model import FILE_START, Note, Span

_EXAMPLES = 3
_MOST_CAUSES = 80


class NoteFindings:
    def __init__(self, changes: Changes, control: KeywordIndex, candidate: KeywordIndex) -> None:
        self._changes = changes
        self._control = control
        self._candidate = candidate
        self._named = Causes(changes)
        self._by_id = {note_id: change for change in changes.notes for note_id in change.ids}

    def of(self, shift: NoteShift, is_blaming: bool) -> GateRegression:
        floor = self._control.floor
        fallen = sorted((one for one in shift.asked if one.fall(floor) > 0), key=lambda one: -one.fall(floor))
        homes = Counter(one.answers[0] for one in fallen if shift.new_id not in one.answers)
        found = GateRegression(
            shift.kind,
            shift.new_id or shift.note_id,
            fleet=self._changes.candidate.root,
            note=shift.note_id,
            loss=shift.loss,
            home=max(homes, key=homes.__getitem__, default=None) if shift.kind == STRANDED else None,
        )
        if not is_blaming:
            return found
        examples = _examples(fallen)
        named = {found.subject, found.note, found.home, *(example.top for example in examples)}
        fleets = self._changes.control, self._changes.candidate
        paths = {one: fleet.paths[one] for fleet in fleets for one in named if one and one in fleet.paths}
        return found._replace(causes=self._causes(shift, fallen), examples=examples, paths=paths)

    def _causes(self, shift: NoteShift, fallen: Sequence[AskedProbe]) -> list[Cause]:
        """The file that did most harm comes first, and in it the key that did."""
        harm: dict[Cause, float] = {}
        by_file: dict[str, float] = {}
        for one in fallen:
            causes = list(self._causes_of(shift, one))
            for cause in causes:
                share = one.fall(self._control.floor) / len(causes)
                harm[cause] = harm.get(cause, 0.0) + share
                by_file[cause.path] = by_file.get(cause.path, 0.0) + share
        ranked = sorted(harm, key=lambda cause: (-by_file[cause.path], cause.path, -harm[cause]))
        if shift.new_id is None:
            ranked[:0] = self._named.of_note(self._by_id[shift.note_id])
        if not self._changes.is_read_alike:
            ranked[:0] = [self._named.of_settings("stopwords", "keys-from")]
        edits = (self._by_id.get(note_id) for note_id in shift.homes)
        return ranked[:_MOST_CAUSES] or [c for edit in edits if edit for c in self._named.of_note(edit)]

    def _causes_of(self, shift: NoteShift, one: AskedProbe) -> Iterator[Cause]:
        before, after = (index.expand(one.probe.question) for index in (self._control, self._candidate))
        if before != after:
            for index, changed, change in (
                (self._candidate, self._changes.added_aliases, ADDED),
                (self._control, self._changes.removed_aliases, REMOVED),
            ):
                matching = index.aliases.matching(one.probe.words)
                yield from (self._named.of_alias(alias, change) for alias in matching if alias in changed)
        if shift.new_id not in one.answers:
            has = {key.term for key in self._changes.candidate.note(one.answers[0]).keys}
            if one.probe.source != questions.TEXT and " ".join(one.probe.words) not in has:
                yield self._left_behind(one)
            return
        if own := self._by_id.get(shift.note_id):
            yield from self._terms(own, before, is_gain=False)
        if rival := self._by_id.get(one.after.rival or ""):
            yield from self._terms(rival, after, is_gain=True)

    def _terms(self, change: NoteChange, asked: Sequence[str], is_gain: bool) -> Iterator[Cause]:
        joined = " ".join(asked)
        for term in change.gained if is_gain else change.lost:
            if term in joined if " " in term else term in asked:
                yield from self._named.of_term(change, term)

    def _left_behind(self, one: AskedProbe) -> Cause:
        """The key or title, placed where it is wanted: after the keys of the note that now has the text."""
        fleet, home = self._changes.candidate, one.answers[0]
        part = KEY if one.probe.source == questions.KEY else TITLE
        return Cause(fleet.paths[home], part, REMOVED, one.probe.question, _end_of_keys(fleet.note(home)))


def _end_of_keys(note: Note) -> Span:
    if not note.keys:
        return note.label or FILE_START
    return Span(note.keys[-1].line, note.keys[-1].end_column, note.keys[-1].end_column)


def _examples(fallen: Sequence[AskedProbe]) -> list[ProbeExample]:
    """Keys and titles read best, and a question that is lost says more than one that is at risk."""
    ranked = sorted(fallen, key=lambda one: (one.probe.source == questions.TEXT, one.after.is_found))
    examples: dict[tuple[str, ...], ProbeExample] = {}
    for probe, answers, _, before, after in ranked:
        top, is_tie = answers[0] if after.is_found else after.rival, after.score == after.rival_score > 0
        examples.setdefault(probe.words, ProbeExample(probe.question, top, is_tie, before.score, after.score))
    return list(examples.values())[:_EXAMPLES]
