"""The keys of the last commit that a note lost, or that stayed behind when their text moved."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from kbcheck.fleet.fleet import Fleet
from kbcheck.gating.result import KEY, REMOVED, GateRegression
from kbcheck.index.build import changed_notes
from kbcheck.note.model import DEAD, Key
from kbcheck.suggest.moves import GATE, Move

WAS_THERE = "removed since the last commit"


def lost_keys(control: Fleet, fleet: Fleet, regressions: Sequence[GateRegression]) -> list[Move]:
    """All of them, since just enough to pass the gate would leave the note nearly as hard to find."""
    wanted = [
        (note_id, key, WAS_THERE)
        for note_id, note in changed_notes(control, fleet).items()
        if note and not note.keys and note_id in control.paths
        for key in control.note(note_id).keys
    ]
    for found in regressions:
        wanted += [
            (home, key, origin_of(control, found, home)) for home, key in _homes(control, fleet, found)
        ]
    moves: dict[tuple[str, str], Move] = {}
    for home, key, origin in wanted:
        kept = {one.term for one in fleet.note(home).keys if one.kind != DEAD}
        if key.term not in kept and (key.kind != DEAD or not kept):
            moves.setdefault((home, key.term), Move(home, None, key.text, GATE, origin))
    return list(moves.values())


def origin_of(control: Fleet, found: GateRegression, home: str) -> str:
    if found.note is None or home == found.subject:
        return WAS_THERE
    return f"its text moved here from {control.workspace.shown(control.paths[found.note])}"


def _homes(control: Fleet, fleet: Fleet, found: GateRegression) -> Iterator[tuple[str, Key]]:
    """A key goes where the gate says that its text went. The others stay with a note that is still there."""
    removed = [cause for cause in found.causes if cause.change == REMOVED]
    if found.note is None or not removed:
        return
    named = {cause.text: fleet.id_at(cause.path) for cause in removed if cause.part == KEY}
    rest = found.home if found.subject not in fleet.paths else None if found.home else found.subject
    for key in control.note(found.note).keys:
        if (home := named.get(key.text) or rest) and home in fleet.paths:
            yield home, key
