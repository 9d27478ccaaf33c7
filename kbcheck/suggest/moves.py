"""The steps that a suggestion is made of."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from kbcheck.fleet.aliases import Alias
from kbcheck.note.keys import make_key
from kbcheck.note.model import Key, Note

THIN, KEYLESS = "W06", "E02"
# Why a move is made, where that is no rule's code.
FREED, STRAY, FAILING, MISSED, GATE = "more-keys", "stray-key", "gold", "miss", "gate"

# A move that nothing calls for must be worth this much. One that mends a finding may cost nearly as much,
# so that no later run finds it worth undoing. One answered question is worth about 1.
WORTHWHILE = 0.3
HARMLESS = -WORTHWHILE + 1e-6  # just short of it, or a key worth exactly that would come and go for ever
ANY_COST = float("-inf")

# Links, redirects and tag pages depend on each entry of these fields, exactly as it is written.
LINKED_FIELDS = ("aliases", "alias", "tags", "tag")


class Move(NamedTuple):
    """Remove, add or replace one key of a note; or, with `alias`, add one line to its base's aliases."""

    note_id: str
    old: Key | None
    new: str | None
    topic: str  # a rule's code, or one of the reasons above
    origin: str  # where the new words came from, or why the old ones go
    bar: float = WORTHWHILE  # the least that it must be worth
    alias: Alias | None = None
    questions: tuple[str, ...] = ()  # it must send one of these to the note


def with_moves(note: Note, moves: Iterable[Move], stopwords: frozenset[str]) -> Note:
    keys = list(note.keys)
    for move in moves:
        if move.old:
            keys.remove(move.old)
        if move.new:
            keys.append(make_key(move.new, stopwords))
    return note._replace(keys=tuple(keys))


def must_stay(key: Key, keys: Sequence[Key]) -> bool:
    """Something besides search depends on it, and no earlier entry of its field says exactly the same."""
    return key.source.lower() in LINKED_FIELDS and not any(
        (one.source, one.text) == (key.source, key.text) and one.span < key.span for one in keys
    )


def net_moves(moves: Iterable[Move]) -> list[Move]:
    """The same result, with each key that was added and then changed again written once."""
    net: list[Move | None] = []
    added_at: dict[tuple[str, str], int] = {}
    for move in moves:
        at = added_at.pop((move.note_id, move.old.text), None) if move.old and not move.old.line else None
        if at is None or (earlier := net[at]) is None:
            at = len(net)
            net.append(move)
        elif move.new or earlier.old:
            net[at] = earlier._replace(new=move.new, origin=move.origin)
        else:
            net[at] = None
        if move.new:
            added_at[move.note_id, move.new] = at
    return [move for move in net if move and not (move.old and move.old.text == move.new)]
