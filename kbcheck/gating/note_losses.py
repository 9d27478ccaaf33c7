"""From a note's probes to what the change did to it, and the keys behind a loss."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import islice

from kbcheck.files.paths import join, name_of, parent, relative_to, upwards
from kbcheck.fleet.layout import base_of, is_note_name, is_walked
from kbcheck.gating.causes import Causes
from kbcheck.gating.changes import Changes, NoteChange
from kbcheck.gating.probes import AskedProbe, NoteScoreChange
from kbcheck.gating.questions import TEXT
from kbcheck.gating.result import Cause, Change, Effect, Kind, NoteLoss, NoteOutcome, Part, ProbeExample
from kbcheck.note.model import FILE_START, Note, Span
from kbcheck.search.keywords import KeywordIndex

_NEVER_SEARCHED = (".git", "node_modules")
_MOST_FOLDERS = 5000  # the shallowest come first


class Departures:
    def __init__(self, changes: Changes) -> None:
        self._control = changes.control
        self._fleet = changes.candidate

    def of(self, change: NoteChange, homes: Sequence[str]) -> NoteOutcome:
        """`homes` has the notes that now hold its text."""
        note_id, fleet = change.ids[0], self._fleet
        path = self._control.paths[note_id]
        effect = NoteOutcome(note_id, path, Effect.LEFT)
        if change.new_id is not None:
            return effect._replace(why="it has no key that is read", now_at=fleet.paths[change.new_id])
        if fleet.snapshot.has(path):
            return effect._replace(why=self._why_unread(path, note_id), now_at=path)
        if homes:
            return effect._replace(why=f"its text moved to {fleet.paths[homes[0]]}")
        marks = self._control.content_ids[note_id], _stem(path)
        if moved := next((self._new_files[mark] for mark in marks if mark in self._new_files), None):
            return effect._replace(why=f"it moved to {moved}, and {self._why_unread(moved)}", now_at=moved)
        return effect._replace(why="it was deleted")

    def _why_unread(self, path: str, note_id: str = "") -> str:
        fleet = self._fleet
        base = fleet.base_holding(path)
        if base is None:
            if note_id:
                return f"{base_of(note_id)} is no longer a base of the fleet"
            return "that is outside every base of the fleet"
        relative = relative_to(path, base.directory)
        if base.is_private(relative) and not fleet.workspace.include_private:
            return "it is now in the private layer"
        for folder in filter(None, upwards(parent(relative))):
            if not is_walked(folder, skips_builds=fleet.is_read_by_kb):
                return f"a folder named {name_of(folder)} is never read"
        if not fleet.is_note(path):
            return "only .md files are notes" if fleet.is_read_by_kb else "that is no Markdown file"
        return "it is no longer read as a note"

    @cached_property
    def _new_files(self) -> dict[str, str]:
        """The files that the change added and that are no notes, by stem and by content id."""
        old, new, notes = self._control.snapshot, self._fleet.snapshot, set(self._fleet.paths.values())
        found: dict[str, str] = {}
        # Outside a repository a snapshot spans the whole disk, which is none of our business.
        pending = ["" if self._fleet.workspace.anchor.is_repository else self._fleet.root]
        for directory in islice(pending, _MOST_FOLDERS):
            files, directories = new.listing(directory)
            pending += [join(directory, name) for name in sorted(directories) if name not in _NEVER_SEARCHED]
            for name in sorted(set(files).difference(old.listing(directory).files)):
                if (path := join(directory, name)) not in notes and _is_text_name(name):
                    found.setdefault(_stem(path), path)
                    found.setdefault(new.content_id(path), path)
        return found


def _stem(path: str) -> str:
    return name_of(path).partition(".")[0].lower()


def _is_text_name(name: str) -> bool:
    """A note's name, with its suffix changed, gone or followed by another."""
    return (
        is_note_name(name)
        or is_note_name(name.rpartition(".")[0])
        or "." not in name
        or name.endswith(".txt")
    )


_FEWEST_IF_UNEDITED = 2  # probes; nearly any edit turns a near tie of some neighbour


def note_effects(changes: Changes, shifts: Sequence[NoteScoreChange]) -> list[NoteOutcome]:
    effects = [effect for shift in shifts for effect in _of_shift(changes, shift)]
    effects += [
        NoteOutcome(change.ids[-1], changes.candidate.paths[change.ids[-1]], Effect.ARRIVED)
        for change in changes.notes
        if _is_entry_after(change) and not _is_entry_before(change)
    ]
    if left := [
        change for change in changes.notes if _is_entry_before(change) and not _is_entry_after(change)
    ]:
        departures, homes = Departures(changes), {shift.note_id: shift.homes for shift in shifts}
        effects += [departures.of(change, homes.get(change.ids[0], ())) for change in left]
    return sorted(effects, key=lambda effect: (list(Effect).index(effect.change), -effect.size, effect.note))


def _of_shift(changes: Changes, shift: NoteScoreChange) -> Iterator[NoteOutcome]:
    fleet, note_id = changes.candidate, shift.new_id
    if note_id is None or not fleet.note(note_id).keys:
        return
    _, asked, before, after = shift.tally
    if shift.is_loss or abs(after - before) >= (1 if note_id in changes.touched else _FEWEST_IF_UNEDITED):
        change = Effect.HARDER if shift.is_loss or after < before else Effect.EASIER
        yield NoteOutcome(note_id, fleet.paths[note_id], change, asked, before, after)


def _is_entry_before(change: NoteChange) -> bool:
    return bool(change.old and change.old.keys)


def _is_entry_after(change: NoteChange) -> bool:
    return bool(change.new and change.new.keys)


_EXAMPLES = 3
_MOST_CAUSES = 80


class NoteFindings:
    """What the probes found. The verdict reads `losses`, and blame is asked for afterwards."""

    def __init__(
        self,
        changes: Changes,
        control: KeywordIndex,
        candidate: KeywordIndex,
        shifts: Sequence[NoteScoreChange],
    ) -> None:
        self._changes = changes
        self._control = control
        self._candidate = candidate
        self._named = Causes(changes)
        self._by_id = {note_id: change for change in changes.notes for note_id in change.ids}
        self._shifts = {shift.note_id: shift for shift in shifts if shift.is_loss}
        self.is_probed = bool(shifts)
        self.probes = sum(shift.tally.made for shift in shifts)
        self.effects = note_effects(changes, shifts)
        self.losses = sorted(map(self._loss, self._shifts.values()), key=lambda loss: -loss.loss)
        # Deleting a note is plain to see. That a file is still there and no longer counts is not.
        self.losses += [
            NoteLoss(
                Kind.LEFT,
                effect.note,
                effect.note,
                detail=effect.why,
                causes=[Cause(effect.now_at, Part.NOTE, Change.REMOVED)],
                paths={effect.note: effect.path},
            )
            for effect in self.effects
            if effect.now_at and effect.note not in self._shifts
        ]

    def blame(self, loss: NoteLoss) -> NoteLoss:
        """Return the loss with its causes, its examples and the paths of the notes that they name."""
        if loss.kind == Kind.LEFT:
            return loss
        shift = self._shifts[loss.note]
        fallen = self._fallen(shift)
        examples = _examples(fallen)
        named = {loss.subject, loss.note, loss.home, *(example.top for example in examples)}
        fleets = self._changes.control, self._changes.candidate
        paths = {one: fleet.paths[one] for fleet in fleets for one in named if one and one in fleet.paths}
        return loss._replace(causes=self._causes(shift, fallen), examples=examples, paths=paths)

    def _loss(self, shift: NoteScoreChange) -> NoteLoss:
        homes = Counter(one.answers[0] for one in self._fallen(shift) if shift.new_id not in one.answers)
        home = max(homes, key=homes.__getitem__, default=None) if shift.kind == Kind.STRANDED else None
        return NoteLoss(
            shift.kind, shift.new_id or shift.note_id, shift.note_id, shift.loss, shift.is_clear_loss, home
        )

    def _fallen(self, shift: NoteScoreChange) -> list[AskedProbe]:
        floor = self._control.floor
        return sorted((one for one in shift.asked if one.fall(floor) > 0), key=lambda one: -one.fall(floor))

    def _causes(self, shift: NoteScoreChange, fallen: Sequence[AskedProbe]) -> list[Cause]:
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

    def _causes_of(self, shift: NoteScoreChange, one: AskedProbe) -> Iterator[Cause]:
        before, after = (index.expand(one.probe.question) for index in (self._control, self._candidate))
        if before != after:
            for index, changed, change in (
                (self._candidate, self._changes.added_aliases, Change.ADDED),
                (self._control, self._changes.removed_aliases, Change.REMOVED),
            ):
                matching = index.aliases.matching(one.probe.words)
                yield from (self._named.of_alias(alias, change) for alias in matching if alias in changed)
        if shift.new_id not in one.answers:
            has = {key.term for key in self._changes.candidate.note(one.answers[0]).keys}
            if one.probe.source != TEXT and " ".join(one.probe.words) not in has:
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
        part = Part.KEY if one.probe.source == Part.KEY else Part.TITLE
        return Cause(
            fleet.paths[home], part, Change.REMOVED, one.probe.question, _end_of_keys(fleet.note(home))
        )


def _end_of_keys(note: Note) -> Span:
    if not note.keys:
        return note.label or FILE_START
    return Span(note.keys[-1].line, note.keys[-1].end_column, note.keys[-1].end_column)


def _examples(fallen: Sequence[AskedProbe]) -> list[ProbeExample]:
    """Keys and titles read best, and a question that is lost says more than one that is at risk."""
    ranked = sorted(fallen, key=lambda one: (one.probe.source == TEXT, one.after.is_found))
    examples: dict[tuple[str, ...], ProbeExample] = {}
    for probe, answers, _, before, after in ranked:
        top, is_tie = answers[0] if after.is_found else after.rival, after.score == after.rival_score > 0
        examples.setdefault(probe.words, ProbeExample(probe.question, top, is_tie, before.score, after.score))
    return list(examples.values())[:_EXAMPLES]
