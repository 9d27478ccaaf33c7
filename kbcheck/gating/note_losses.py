"""What the probes found, note by note, and the keys behind each loss."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import islice

from kbcheck.files.paths import join, name_of, parent, relative_to, upwards
from kbcheck.fleet.layout import base_of, is_note_name, is_walked
from kbcheck.gating.blame import Causes, end_of_keys
from kbcheck.gating.changes import Changes, NoteChange
from kbcheck.gating.probes import Source, best_rival
from kbcheck.gating.result import Cause, Change, Effect, Kind, NoteLoss, NoteOutcome, Part, ProbeExample
from kbcheck.gating.weighing import CLEAR_LOSS, AskedProbe, ProbedNote, Weighing
from kbcheck.search.keywords import KeywordIndex

_NEVER_SEARCHED = (".git", "node_modules")
_MOST_FOLDERS = 5000  # the shallowest come first
_FEWEST_IF_UNEDITED = 2  # probes; nearly any new key ties with a word of some neighbour
_EXAMPLES = 3
_MOST_CAUSES = 80

_Fall = tuple[ProbedNote, AskedProbe]


class NoteFindings:
    """The verdict reads `losses`, and blame is asked for afterwards."""

    def __init__(
        self, changes: Changes, control: KeywordIndex, candidate: KeywordIndex, weighing: Weighing
    ) -> None:
        self._changes = changes
        self._control = control
        self._candidate = candidate
        self._notes = weighing.notes
        self._named = Causes(changes)
        self.is_probed = bool(weighing.notes or weighing.losses)
        self.probes = sum(len(note.asked) for note in weighing.notes.values())
        self.effects = _effects(changes, weighing)
        weighed = {loss.note for loss in weighing.losses}
        self.losses = [
            *weighing.losses,
            *(loss for loss in losses_of_left(self.effects) if loss.note not in weighed),
        ]

    def blame(self, loss: NoteLoss) -> NoteLoss:
        """Return the loss with its causes and its examples."""
        if loss.kind == Kind.LEFT:
            return loss
        if loss.kind == Kind.STALE:
            return loss._replace(causes=stale_causes(self._changes, loss))
        falls = self._falls(loss)
        return loss._replace(causes=self._causes(loss, falls), examples=self._examples(falls))

    def _falls(self, loss: NoteLoss) -> list[_Fall]:
        """Return the probes that make up the loss, the greatest fall first."""
        if loss.taker:
            owners = [self._notes[note_id] for note_id in loss.taken_from]
            falls = [(note, item) for note in owners for item in note.asked if loss.taker in item.takers]
            return sorted(falls, key=lambda fall: -fall[1].fall)
        note = self._notes[loss.note]
        home = loss.home or note.new_id
        falls = [(note, item) for item in note.asked if item.fall > 0 and item.answers[0] == home]
        # A small edit is explained by the words that it dropped.
        named = [(note, item) for _, item in falls if item.probe.question in loss.words]
        return named if named and loss.loss < CLEAR_LOSS else falls

    def _causes(self, loss: NoteLoss, falls: Sequence[_Fall]) -> list[Cause]:
        """Return the causes. The file that did most harm comes first, and in it the key that did."""
        harm: dict[Cause, float] = defaultdict(float)
        by_file: dict[str, float] = defaultdict(float)
        for note, item in falls:
            causes = list(self._causes_of(loss, note, item))
            for cause in causes:
                harm[cause] += item.fall / len(causes)
                by_file[cause.path] += item.fall / len(causes)
        ranked = sorted(harm, key=lambda cause: (-by_file[cause.path], cause.path, -harm[cause]))
        note = self._notes[loss.note]
        if note.new_id is None and not loss.taker:
            ranked[:0] = self._named.of_note(self._changes.by_id[note.note_id])
        edits = [self._changes.by_id[note_id] for note_id in note.homes if note_id in self._changes.by_id]
        return ranked[:_MOST_CAUSES] or [cause for edit in edits for cause in self._named.of_note(edit)]

    def _causes_of(self, loss: NoteLoss, note: ProbedNote, item: AskedProbe) -> Iterator[Cause]:
        before, after = (index.expand(item.probe.question) for index in (self._control, self._candidate))
        if loss.taker:
            taker = self._changes.by_id[loss.taker]
            yield from self._terms(taker, taker.gained, after)
            return
        yield from (self._named.of_alias(*alias) for alias in self._named.aliases_in(item.probe.question))
        if loss.home:
            home = self._changes.candidate.note(loss.home)
            has_key = " ".join(item.probe.words) in {key.term for key in home.keys}
            if item.probe.source is not Source.TEXT and not has_key:
                part = Part.KEY if item.probe.source is Source.KEY else Part.TITLE
                path = self._changes.candidate.paths[loss.home]
                yield Cause(path, part, Change.REMOVED, item.probe.question, end_of_keys(home))
        elif own := self._changes.by_id.get(note.note_id):
            yield from self._terms(own, own.lost, before)

    def _terms(self, change: NoteChange, terms: Sequence[str], asked: Sequence[str]) -> Iterator[Cause]:
        joined = " ".join(asked)
        for term in terms:
            if term in joined if " " in term else term in asked:
                yield from self._named.of_term(change, term)

    def _examples(self, falls: Sequence[_Fall]) -> list[ProbeExample]:
        """A question that no longer finds the note says more than one that is only at risk."""

        def rank(fall: _Fall) -> tuple[bool, bool]:
            probe, _, before, after, _ = fall[1]
            is_fragment = probe.source is not Source.KEY and len(probe.question) < 3  # the `fi` of `Wi-Fi`
            return is_fragment, before.is_first <= after.is_first

        examples: dict[str, ProbeExample] = {}
        for _, item in sorted(falls, key=rank):
            question = item.probe.question
            scores = self._candidate.scores(self._candidate.expand(question))
            own = max(scores.get(answer, 0.0) for answer in item.answers)
            top = item.answers[0] if item.after.is_first else best_rival(scores, item.answers)
            is_tie = not item.after.is_first and scores.get(top or "") == own
            examples.setdefault(question, ProbeExample(question, top, is_tie, item.before.score, own))
            if len(examples) == _EXAMPLES:
                break
        return list(examples.values())


def losses_of_left(effects: Sequence[NoteOutcome]) -> list[NoteLoss]:
    """Return a warning for each file that is still there and no longer counts. A deletion is plain to see."""
    return [
        NoteLoss(
            Kind.LEFT,
            effect.note,
            effect.note,
            detail=effect.why,
            causes=[Cause(effect.now_at, Part.NOTE, Change.REMOVED)],
        )
        for effect in effects
        if effect.now_at
    ]


def stale_causes(changes: Changes, loss: NoteLoss) -> list[Cause]:
    """Return the keys that the text no longer bears out, each in its place."""
    path = changes.candidate.paths[loss.subject]
    spans = {key.text: key.span for key in changes.candidate.note(loss.subject).keys}
    causes = [Cause(path, Part.KEY, Change.STALE, key, spans[key]) for key in loss.words[:_MOST_CAUSES]]
    return causes or [Cause(path, Part.NOTE, Change.CHANGED)]


def _effects(changes: Changes, weighing: Weighing) -> list[NoteOutcome]:
    weakened = {loss.note for loss in weighing.losses if loss.kind != Kind.STALE}
    effects = [
        effect
        for note in weighing.notes.values()
        for effect in _effect(changes, note, note.note_id in weakened)
    ]
    departures = Departures(changes)
    for change in changes.notes:
        was_entry, is_entry = (bool(note and note.keys) for note in (change.old, change.new))
        if is_entry and not was_entry:
            note_id = change.ids[-1]
            effects.append(NoteOutcome(note_id, changes.candidate.paths[note_id], Effect.ARRIVED))
        elif was_entry and not is_entry:
            probed = weighing.notes.get(change.ids[0])
            effects.append(departures.of(change, probed.homes if probed else ()))
    return sorted(effects, key=lambda effect: (list(Effect).index(effect.change), -effect.size, effect.note))


def _effect(changes: Changes, note: ProbedNote, is_weakened: bool) -> Iterator[NoteOutcome]:
    """Yield whether the note is found first by more probes or by fewer, and by which."""
    fleet, note_id = changes.candidate, note.new_id
    if note_id is None or not fleet.note(note_id).keys:
        return
    note = note._replace(asked=[item for item in note.asked if note_id in item.answers])
    if is_weakened or len(note.lost) >= len(note.gained):
        # What it gained did not make up for the rest, and would make the counts say otherwise.
        note = note._replace(asked=[item for item in note.asked if item.fall >= 0])
    asked = note.asked
    before, after = sum(item.before.is_first for item in asked), sum(item.after.is_first for item in asked)
    if abs(after - before) >= (1 if is_weakened or note_id in changes.touched else _FEWEST_IF_UNEDITED):
        change, words = (Effect.HARDER, note.lost) if after < before else (Effect.EASIER, note.gained[::-1])
        yield NoteOutcome(note_id, fleet.paths[note_id], change, len(asked), before, after, words=words)


class Departures:
    """Says why notes left the fleet."""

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
