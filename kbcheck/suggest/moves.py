"""The steps that a suggestion is made of."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from kbcheck.fleet.aliases import Alias
from kbcheck.note.keys import make_key
from kbcheck.note.model import Key, Note, Suppression, last_name

THIN, KEYLESS, DEAD_KEY, COLLAPSED, CONTESTED, WEAK = "W06", "E02", "W07", "K02", "K04", "K05"
# Why a move is made, where that is no rule's code.
MORE_KEYS, STRAY, FAILING, MISSED, GATE = "more-keys", "stray-key", "gold", "miss", "gate"
GENERAL_TITLE = "title"  # only ever pointed out
FILLING = (THIN, KEYLESS, MORE_KEYS)  # the topics that add a note's own words to its line

REFUSAL = "suggest"  # stands for a rule in a comment that keeps a key, or a note, from being offered

# Links, redirects and tag pages depend on each entry of these fields, exactly as it is written.
LINKED_FIELDS = ("aliases", "alias", "tags", "tag", "categories")


class Comment(NamedTuple):
    """A suppression comment."""

    rule: str
    keys: tuple[str, ...] = ()
    reason: str = ""


class Move(NamedTuple):
    """Remove, add or replace one key of a note; or add a line to its base's aliases, or a comment to it."""

    note_id: str
    old: Key | None
    new: str | None
    topic: str  # a rule's code, or one of the reasons above
    origin: str  # where the new words came from, or why the old ones go
    alias: Alias | None = None
    questions: tuple[str, ...] = ()  # it must send one of these to the note
    comment: Comment | None = None


def with_moves(note: Note, moves: Iterable[Move], stopwords: frozenset[str]) -> Note:
    keys = list(note.keys)
    for move in moves:
        if move.old:
            keys.remove(move.old)
        if move.new:
            keys.append(make_key(move.new, stopwords))
    return note._replace(keys=tuple(keys))


def refusals_in(note: Note) -> list[Suppression]:
    """One with no key rules out every suggestion for the note."""
    return [one for one in note.suppressions if one.rule.lower() == REFUSAL]


def must_stay(key: Key, keys: Sequence[Key]) -> bool:
    """Something besides search depends on it, and no earlier entry of its field says exactly the same."""
    return last_name(key.source) in LINKED_FIELDS and not any(
        (one.source, one.text) == (key.source, key.text) and one.span < key.span for one in keys
    )
