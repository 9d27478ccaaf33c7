"""A note is stored as the JSON of its tuple. This turns that JSON data back into the note."""

from __future__ import annotations

from itertools import repeat
from typing import Any

from kbcheck.note.model import Field, Key, Link, Note, Remark, Span, Suppression

_ITEM_TYPES = {
    "keys": Key,
    "fields": Field,
    "links": Link,
    "suppressions": Suppression,
    "unread": Remark,
    "faults": Remark,
}
_LISTS = [(Note._fields.index(name), item) for name, item in _ITEM_TYPES.items()]
_WORDS = [Note._fields.index(name) for name in ("title_words", "purpose_words")]
_LABEL = Note._fields.index("label")


def note_from_json(values: list[Any]) -> Note:
    for at, item in _LISTS:
        # `tuple.__new__` skips the generated constructor, which would double the time to load a fleet.
        values[at] = tuple(map(tuple.__new__, repeat(item), values[at])) if values[at] else ()
    for at in _WORDS:
        values[at] = tuple(values[at])
    values[_LABEL] = values[_LABEL] and Span(*values[_LABEL])
    return Note(*values)
