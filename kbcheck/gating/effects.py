"""What a change did to each note: which became easier or harder to find, which arrived, and why one left."""

from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from itertools import islice

from kbcheck.files.paths import bare_name, join, name_of, parent, relative_to, upwards
from kbcheck.fleet.layout import base_of, is_note_name, is_walked
from kbcheck.gating.changes import Changes, NoteChange
from kbcheck.gating.note_losses_by_keys import ProbedNote, Weighing
from kbcheck.gating.result import Cause, Change, Effect, Kind, NoteLoss, NoteOutcome, Part

_NEVER_SEARCHED = (".git", "node_modules")
_MOST_FOLDERS = 5000  # the shallowest come first
_FEWEST_IF_UNEDITED = 2  # probes; nearly any new key ties with a word of some neighbour


def losses_of_left(effects: Iterable[NoteOutcome]) -> Iterator[NoteLoss]:
    """Yield a warning for each file that is still there and no longer counts. A deletion is plain to see."""
    for effect in effects:
        if effect.now_at:
            cause = Cause(effect.now_at, Part.NOTE, Change.REMOVED)
            yield NoteLoss(Kind.LEFT, effect.note, effect.note, detail=effect.why, causes=[cause])


def effects_by_keys(changes: Changes, weighing: Weighing) -> list[NoteOutcome]:
    """Return the effects in the order of a report, the largest of each sort first."""
    weakened = {loss.note for loss in weighing.losses if loss.kind != Kind.STALE}
    effects = [
        effect
        for note in weighing.notes.values()
        for effect in _effect(changes, note, note.note_id in weakened)
    ]
    departures = Departures(changes)
    for change in changes.notes:
        if change.has_keys and not change.had_keys:
            note_id = change.ids[-1]
            effects.append(NoteOutcome(note_id, changes.candidate.paths[note_id], Effect.ARRIVED))
        elif change.had_keys and not change.has_keys:
            probed = weighing.notes.get(change.ids[0])
            effects.append(departures.of(change, probed.homes if probed else ()))
    order = list(Effect)
    return sorted(
        effects, key=lambda it: (order.index(it.change), -abs(it.found_after - it.found_before), it.note)
    )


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
        """Return the effect on a note that left. `homes` has the notes that now hold its text."""
        note_id, fleet = change.ids[0], self._fleet
        path = self._control.paths[note_id]
        effect = NoteOutcome(note_id, path, Effect.LEFT)
        if change.new_id is not None:
            return effect._replace(why="it has no key that is read", now_at=fleet.paths[change.new_id])
        if link := next(filter(fleet.snapshot.is_link, filter(None, upwards(path))), None):
            named = "it" if link == path else link
            return effect._replace(
                why=f"{named} is now a symbolic link, which is never followed", now_at=link
            )
        if fleet.snapshot.has(path):
            return effect._replace(why=self._why_unread(path, note_id), now_at=path)
        if homes:
            return effect._replace(why=f"its text moved to {fleet.paths[homes[0]]}")
        marks = self._control.content_ids[note_id], bare_name(path)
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
        files_by_mark: dict[str, str] = {}
        # Outside a repository a snapshot spans the whole disk, which is none of our business.
        pending = ["" if self._fleet.workspace.anchor.is_repository else self._fleet.root]
        for directory in islice(pending, _MOST_FOLDERS):
            files, directories = new.listing(directory)
            pending += [join(directory, name) for name in sorted(directories) if name not in _NEVER_SEARCHED]
            for name in sorted(set(files).difference(old.listing(directory).files)):
                if (path := join(directory, name)) not in notes and _is_text_name(name):
                    files_by_mark.setdefault(bare_name(path), path)
                    files_by_mark.setdefault(new.content_id(path), path)
        return files_by_mark


def _is_text_name(name: str) -> bool:
    """Return whether this may be a note's name with its suffix changed, gone or followed by another."""
    stem, dot, suffix = name.rpartition(".")
    return is_note_name(name) or is_note_name(stem) or not dot or suffix == "txt"
