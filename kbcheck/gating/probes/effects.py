"""What a change did to each note's chance of being found."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from kbcheck.gating.changes import Changes, NoteChange
from kbcheck.gating.probes.weighing import NoteShift
from kbcheck.gating.result import ARRIVED, EASIER, HARDER, LEFT, NoteEffect

_ORDER = (HARDER, LEFT, EASIER, ARRIVED)
_FEWEST_IF_UNEDITED = 2  # probes; nearly any edit turns a near tie of some neighbour


def note_effects(changes: Changes, shifts: Sequence[NoteShift]) -> list[NoteEffect]:
    effects = [effect for shift in shifts for effect in _of_shift(changes, shift)]
    effects += [
        NoteEffect(change.ids[-1], changes.candidate.paths[change.ids[-1]], ARRIVED)
        for change in changes.notes
        if _is_entry_after(change) and not _is_entry_before(change)
    ]
    if left := [
        change for change in changes.notes if _is_entry_before(change) and not _is_entry_after(change)
    ]:
        from kbcheck.gating.probes.departures import Departures

        departures, homes = Departures(changes), {shift.note_id: shift.homes for shift in shifts}
        effects += [departures.of(change, homes.get(change.ids[0], ())) for change in left]
    return sorted(effects, key=lambda effect: (_ORDER.index(effect.change), -effect.size, effect.note))


def _of_shift(changes: Changes, shift: NoteShift) -> Iterator[NoteEffect]:
    fleet, note_id = changes.candidate, shift.new_id
    if note_id is None or not fleet.note(note_id).keys:
        return
    _, asked, before, after = shift.tally
    if shift.is_loss or abs(after - before) >= (1 if note_id in changes.touched else _FEWEST_IF_UNEDITED):
        change = HARDER if shift.is_loss or after < before else EASIER
        yield NoteEffect(note_id, fleet.paths[note_id], change, asked, before, after)


def _is_entry_before(change: NoteChange) -> bool:
    return bool(change.old and change.old.keys)


def _is_entry_after(change: NoteChange) -> bool:
    return bool(change.new and change.new.keys)
