"""The header, read as `kb` reads it: the title, the `Search for` line and `Exists to`."""

from __future__ import annotations

from typing import NamedTuple

from kbcheck.limits import MAX_HEADER_LINE_CHARS
from kbcheck.note.keys import split_keys
from kbcheck.note.model import Key, Span

SEARCH_LABELS = ("search for", "buscar por")
PURPOSE_LABELS = ("exists to", "existe para")
_EMPHASIS = "*_ \t"


class Header(NamedTuple):
    end: int  # how many lines it has
    title: str
    title_line: int
    purpose: str
    label: Span | None
    keys: tuple[Key, ...]
    overlong_line: int = 0  # the `Search for` line, if it is past the limit and so was not read


def label_of(line: str) -> str:
    """The text before the first colon, in lower case and without emphasis."""
    colon = line.find(":")
    return line[:colon].strip(_EMPHASIS).lower() if colon > 0 else ""


def read_header(lines: list[str], front_matter_end: int, stopwords: frozenset[str]) -> Header:
    sections = (at for at, line in enumerate(lines) if "##" in line and line.lstrip().startswith("##"))
    end = next(sections, len(lines))
    purpose = ""
    label: Span | None = None
    keys: list[Key] = []
    overlong_line = 0
    for number, line in enumerate(lines[:end], 1):
        if ":" not in line:
            continue
        name = label_of(line)
        if name in SEARCH_LABELS and not keys and not overlong_line:
            colon = line.index(":")
            if len(line) > MAX_HEADER_LINE_CHARS:
                overlong_line = number
            else:
                keys = split_keys(line, colon + 1, number, stopwords)
            if keys or overlong_line or label is None:
                label = Span(number, len(line) - len(line.lstrip(_EMPHASIS)) + 1, colon + 2)
        elif name in PURPOSE_LABELS and not purpose:
            purpose = line.partition(":")[2].lstrip(_EMPHASIS).rstrip()
        if keys and purpose:
            break
    return Header(end, *_find_title(lines, front_matter_end), purpose, label, tuple(keys), overlong_line)


def _find_title(lines: list[str], front_matter_end: int) -> tuple[str, int]:
    for number, line in enumerate(lines[front_matter_end:], front_matter_end + 1):
        if line.lstrip().startswith("# "):
            return line.lstrip()[2:].strip(), number
    return "", 0
