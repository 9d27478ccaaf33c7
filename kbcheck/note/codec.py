"""A note as JSON data, for the cache. Loading these is most of a warm run, so keys go by column."""

from __future__ import annotations

from itertools import repeat

from kbcheck.light_typing import Any
from kbcheck.note.model import (
    DEAD,
    KEYWORD,
    PHRASE,
    Field,
    FileLink,
    Key,
    Link,
    Note,
    ParseIssue,
    Span,
    Suppression,
)

_ITEM_TYPES = {
    "fields": Field,
    "links": Link,
    "file_links": FileLink,
    "suppressions": Suppression,
    "unread": ParseIssue,
    "faults": ParseIssue,
}
_LISTS = [(Note._fields.index(name), item) for name, item in _ITEM_TYPES.items()]
_WORDS = [Note._fields.index(name) for name in ("title_words", "purpose_words", "aliases")]
_LABEL, _KEYS = Note._fields.index("label"), Note._fields.index("keys")
_KINDS = {kind[0]: kind for kind in (KEYWORD, PHRASE, DEAD)}


def note_to_json(note: Note) -> list[Any]:
    values: list[Any] = list(note)
    if note.keys:
        texts, terms, kinds, lines, columns, ends, sources = zip(*note.keys, strict=True)
        initials = "".join([kind[0] for kind in kinds])
        values[_KEYS] = [texts, ",".join(terms), initials, _once(lines), columns, ends, _once(sources)]
    return values


def note_from_json(values: list[Any]) -> Note:
    for at, item in _LISTS:
        # `tuple.__new__` skips the generated constructor, which is written in Python.
        values[at] = tuple(map(tuple.__new__, repeat(item), values[at])) if values[at] else ()
    for at in _WORDS:
        values[at] = tuple(values[at])
    values[_LABEL] = values[_LABEL] and Span(*values[_LABEL])
    values[_KEYS] = _keys(*values[_KEYS]) if values[_KEYS] else ()
    return Note(*values)


def _once(column: tuple[Any, ...]) -> Any:
    return column[0] if column.count(column[0]) == len(column) else column


def _keys(
    texts: list[str], terms: str, initials: str, lines: Any, columns: list[int], ends: list[int], sources: Any
) -> tuple[Key, ...]:
    lines, sources = (column if isinstance(column, list) else repeat(column) for column in (lines, sources))
    rows = zip(
        texts, terms.split(","), map(_KINDS.get, initials), lines, columns, ends, sources, strict=False
    )
    return tuple(map(tuple.__new__, repeat(Key), rows))
