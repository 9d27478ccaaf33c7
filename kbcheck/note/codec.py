"""A note as bytes, for the cache. Loading these is much of a warm run, and marshal is twice as fast as JSON.

marshal trusts what it reads. The cache checks each value, and has other files for another version of Python.
"""

from __future__ import annotations

import marshal
from typing import Any

from kbcheck.note.model import Field, FileLink, Key, Link, Note, ParseIssue, Span, Suppression

_ITEM_TYPES: dict[str, Any] = {
    "keys": Key,
    "fields": Field,
    "links": Link,
    "file_links": FileLink,
    "suppressions": Suppression,
    "unread": ParseIssue,
    "faults": ParseIssue,
}
_LISTS = [(Note._fields.index(name), item) for name, item in _ITEM_TYPES.items()]
_LABEL = Note._fields.index("label")


def note_to_bytes(note: Note) -> bytes:
    values: list[Any] = list(note)
    for at, _ in _LISTS:
        values[at] = tuple(map(tuple, values[at]))
    values[_LABEL] = note.label and tuple(note.label)
    return marshal.dumps(values)


def note_from_bytes(data: bytes) -> Note:
    values = marshal.loads(data)
    for at, item in _LISTS:
        values[at] = tuple(map(item._make, values[at]))
    values[_LABEL] = values[_LABEL] and Span(*values[_LABEL])
    return Note(*values)
