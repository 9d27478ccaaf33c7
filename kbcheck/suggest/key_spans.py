"""Where a note's keys are written, and in what style."""

from __future__ import annotations

import re
from typing import NamedTuple

from kbcheck.note.model import SEARCH_FOR, Key, Note
from kbcheck.suggest.document import Document

_WRAPPERS = '`"*'
_BARE_IN_YAML = r"[^\W\d_][\w '’./+-]*"
_NOT_TEXT_IN_YAML = frozenset({"true", "false", "yes", "no", "on", "off", "null", "y", "n"})


class Written(NamedTuple):
    """One key, from its opening backtick or quote to its closing one."""

    key: Key
    start: int
    end: int
    opening: str
    is_item: bool  # a value of its own in a YAML list, not a part of a line or a string
    enclosing_quote: str = ""  # of the YAML string that it is a part of

    def spell(self, text: str) -> str:
        """Another key, written as this one is."""
        quote = self.opening
        if self.key.source == SEARCH_FOR:
            return f"{quote}{text}{quote[::-1]}"
        if self.is_item and not quote and not is_bare_in_yaml(text):
            quote = '"'
        inside = quote or self.enclosing_quote
        return quote + (text.replace("'", "''") if inside == "'" else text) + quote


def is_bare_in_yaml(text: str) -> bool:
    return bool(re.fullmatch(_BARE_IN_YAML, text)) and text.lower() not in _NOT_TEXT_IN_YAML


def written_lists(document: Document, note: Note) -> list[list[Written]]:
    """The keys of the `Search for` line, and of each front-matter field."""
    lists: dict[str, list[Written]] = {}
    scalars = {field.name.lower(): field for field in note.fields if field.value}
    for key in note.keys:
        start, end = document.offset(key.line, key.column), document.offset(key.line, key.end_column)
        if key.source == SEARCH_FOR:
            written = _on_the_line(document.text, key, start, end)
        elif field := scalars.get(key.source.lower()):
            before = document.text[document.offset(field.line, field.column) - 1]
            end = _end_in_yaml(document.text, key, start, end)
            written = Written(key, start, end, "", False, before if before in "'\"" else "")
        else:
            end = _end_in_yaml(document.text, key, start, end)
            quote = document.text[start - 1]
            quote = quote if quote in "'\"" and document.text[end : end + 1] == quote else ""
            written = Written(key, start - len(quote), end + len(quote), quote, True)
        lists.setdefault(key.source, []).append(written)
    return list(lists.values())


def _on_the_line(text: str, key: Key, start: int, end: int) -> Written:
    # The parser drops dots and dashes from a key's ends; inside its backticks they are still part of it.
    before = re.search(r"`[ .*+-]{0,8}$", text[max(start - 9, 0) : start])
    after = re.match(r"[ .*]{0,8}`", text[end : end + 9])
    if before and after:
        start, end, opening = start - len(before[0]), end + len(after[0]), "`"
    else:
        opening = ""
    while start and text[start - 1] in _WRAPPERS and text[end : end + 1] == text[start - 1]:
        start, end, opening = start - 1, end + 1, text[start - 1] + opening
    return Written(key, start, end, opening, False)


def _end_in_yaml(text: str, key: Key, start: int, end: int) -> int:
    """A key's span stops at its first line, and YAML may fold it onto more."""
    if text[end : end + 200].lstrip(" \t")[:1] not in ("\r", "\n") or text[start:end] == key.text:
        return end
    pattern = r"\s+".join(re.escape(part).replace("'", "''?") for part in key.text.split())
    whole = re.compile(pattern).match(text, start)
    return whole.end() if whole else end
