"""Cut a note into the passages that the text scorer reads."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import NamedTuple

from kbcheck.note.header import SEARCH_LABELS, find_front_matter_end, label_of
from kbcheck.note.markdown.fences import fenced_lines

WINDOW = 1800
OVERLAP = 300
EARLIEST_CUT = 600

_HEADING = re.compile(r"[ ]{0,3}(#{1,6})[ \t]")


class Chunk(NamedTuple):
    heading_path: str
    text: str


def chunk_lines(lines: list[str]) -> list[Chunk]:
    return [Chunk(path, window) for path, text in _sections(lines) for window in _windows(text)]


def _sections(lines: list[str]) -> Iterator[tuple[str, str]]:
    lines = lines[find_front_matter_end(lines) :]
    fenced = fenced_lines(lines)
    headings: list[tuple[int, str]] = []
    body: list[str] = []

    def section() -> Iterator[tuple[str, str]]:
        holds_keys = bool(headings) and headings[-1][1].lower().rstrip(":") in SEARCH_LABELS
        if (text := "\n".join(body).strip()) and not holds_keys:
            yield " > ".join(title for _, title in headings), text

    for at, line in enumerate(lines):
        if at not in fenced and (heading := _HEADING.match(line)):
            yield from section()
            level = len(heading[1])
            headings = [
                *(above for above in headings if above[0] < level),
                (level, line[heading.end() :].strip()),
            ]
            body = []
        elif not _holds_label(line):
            body.append(line)
    yield from section()


def _holds_label(line: str) -> bool:
    return ":" in line and (label_of(line) in SEARCH_LABELS or "Search for:" in line or "Buscar por:" in line)


def _windows(text: str) -> Iterator[str]:
    start = 0
    while len(text) - start > WINDOW:
        blank = text.rfind("\n\n", start, start + WINDOW)
        end = blank if blank > start + EARLIEST_CUT else start + WINDOW
        if window := text[start:end].strip():
            yield window
        start = end - OVERLAP
    yield text[start:].strip()
