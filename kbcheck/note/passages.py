"""Cut a note into the passages that the text scorer reads."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from kbcheck.note.front_matter import find_block, find_kb_block
from kbcheck.note.header import SEARCH_LABELS, label_of
from kbcheck.note.markdown import MarkdownSpans, fenced_lines
from kbcheck.note.model import SEARCH_FOR, ParseOptions

WINDOW = 1800
OVERLAP = 300
EARLIEST_CUT = 600

_HEADING = re.compile(r"[ ]{0,3}(#{1,6})[ \t]")


class Chunk(NamedTuple):
    heading_path: str
    text: str


def chunk_lines(lines: list[str], reading: ParseOptions | None = None) -> list[Chunk]:
    body = _page_body(lines, reading) if reading and reading.key_fields else lines[find_kb_block(lines).end :]
    return [Chunk(path, window) for path, text in _sections(body) for window in _windows(text)]


def _page_body(lines: list[str], reading: ParseOptions) -> list[str]:
    """Return the body without comments and imports. A `Search for` note keeps them, as it does in `kb`."""
    end = find_block(lines).end
    if SEARCH_FOR in reading.keys_from and any(label_of(line) in SEARCH_LABELS for line in lines):
        return lines[end:]
    markup = MarkdownSpans(lines, end)
    shown = enumerate(markup.uncommented_lines[end:], end)
    return [line if line.strip() else "" for index, line in shown if index not in markup.scripts]


def _sections(lines: list[str]) -> Iterator[tuple[str, str]]:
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
            headings = [above for above in headings if above[0] < level]
            headings.append((level, line[heading.end() :].strip()))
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
