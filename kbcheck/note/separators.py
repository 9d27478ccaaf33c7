"""Marks that people put between keys and that `kb` does not split on."""

from __future__ import annotations

import re

from kbcheck.note.model import Key

_BETWEEN_QUOTED_KEYS = r"""[`"]([^\w`"]{1,5}| (?:and|or|e|ou) )[`"]"""
_IN_PLAIN_KEY = ("|", "\t", " · ", "•", " / ", "·")
_WIDE_SEPARATORS = ("、", "，", "；", "،")
_ANY_SEPARATOR = (*_WIDE_SEPARATORS, *_IN_PLAIN_KEY)
_ALSO_INSIDE_A_KEY = (" / ", "·")
_CATALAN_DOUBLE_L = "l·l"


def find_separators(keys: tuple[Key, ...], line: str) -> list[tuple[Key, str]]:
    """Each key of a line that is really several, with the mark that runs them together."""
    texts = ",".join([key.text for key in keys])
    if not any(map(texts.__contains__, ("`", '"', *_ANY_SEPARATOR))):
        return []
    marked = [key for key in keys if not key.text.replace(" ", "").isalnum()]
    return [(key, mark) for key in marked if (mark := _separator_in(key, line, len(keys) == 1))]


def separator_in_field(text: str, is_only_key: bool, is_list_item: bool) -> str:
    """The mark that runs several keys together in this one. One comma in an item is `Paris, Texas`."""
    if is_list_item and text.count(",") > 1:
        return ","
    return _first_mark(text, _WIDE_SEPARATORS if is_list_item else _ANY_SEPARATOR, is_only_key)


def _separator_in(key: Key, line: str, is_only_key: bool) -> str:
    before = line[key.column - 2]
    if before in '`"' and (gap := re.search(_BETWEEN_QUOTED_KEYS, key.text)):
        return _named(gap[1])
    # In backticks, `cat | grep` is one key on purpose; so is CI / CD in a list with commas.
    return _first_mark(key.text, _WIDE_SEPARATORS if before == "`" else _ANY_SEPARATOR, is_only_key)


def _first_mark(text: str, marks: tuple[str, ...], is_only_key: bool) -> str:
    for mark in marks:
        count = text.replace(_CATALAN_DOUBLE_L, "").strip(mark).count(mark)
        if count > 1 or (count and (is_only_key or mark not in _ALSO_INSIDE_A_KEY)):
            return _named(mark)
    return ""


def _named(separator: str) -> str:
    """A separator without its padding, unless that is what makes it one."""
    return separator if separator.strip() in ("", "/") else separator.strip()
