"""A first gold file, made from the notes' titles."""

from __future__ import annotations

from collections.abc import Iterator

from kbcheck.fleet.fleet import Fleet
from kbcheck.fleet.ids import stem_of
from kbcheck.gold.editing import HEADER
from kbcheck.gold.rows import read_gold
from kbcheck.index.arithmetic import HIT
from kbcheck.index.build import open_index
from kbcheck.index.keywords import KeywordIndex
from kbcheck.note.words import tokens, words

_ROWS = 20
_TRIED_NOTES = 10 * _ROWS
_OFF_TOPIC = ("who painted the ceiling of the sistine chapel", "how far away is the andromeda galaxy")
_HEADER = f"{HEADER}# These rows were made from titles, so they are easy. Replace them with real questions.\n"


def starter_gold(fleet: Fleet) -> str | None:
    """None if no entry has a title or a name that would do."""
    index = open_index(fleet)
    entries = [note_id for note_id in sorted(fleet.paths) if index.postings.is_entry(note_id)]
    right: dict[str, str] = {}
    others: dict[str, str] = {}
    for note_id in _spread(entries, _TRIED_NOTES):
        for question in _questions(fleet, note_id):
            if index.route(index.expand(question)).top == note_id:
                right.setdefault(question, note_id)
                break
            others.setdefault(question, note_id)
    rows = [f"{question}\t{note_id}\n" for question, note_id in (right or others).items()]
    rows = _spread([row for row in rows if _reads_back(fleet, row)], _ROWS)
    return _HEADER + "".join([*rows, *_declines(index)]) if rows else None


def _questions(fleet: Fleet, note_id: str) -> Iterator[str]:
    """Only letters, digits and spaces, so that no spreadsheet takes one for a formula."""
    note = fleet.note(note_id)
    keys = [tokens(key.text) for key in note.keys]
    for text in (note.title, note.purpose, stem_of(note_id)):
        said = " ".join(tokens(text))
        # One word, such as `configure`, names a topic: several notes could rightly answer it.
        if len(set(words(said, fleet.stopwords))) > 1 and tokens(said) not in keys:
            yield said


def _reads_back(fleet: Fleet, row: str) -> bool:
    gold = read_gold(fleet, "", row.encode())
    return len(gold.rows) == 1 and not gold.faults and not gold.unknown


def _declines(index: KeywordIndex) -> list[str]:
    return [
        f"{question}\t-\n" for question in _OFF_TOPIC if index.route(index.expand(question)).verdict != HIT
    ]


def _spread(items: list[str], count: int) -> list[str]:
    return items if len(items) <= count else [items[at * len(items) // count] for at in range(count)]
