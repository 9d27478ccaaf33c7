"""The header, read as `kb` reads it: the title, the keys of the `Search for` line, and `Exists to`."""

from typing import NamedTuple

from kbcheck.limits import MAX_HEADER_LINE_CHARS
from kbcheck.note.markdown import MarkdownSpans
from kbcheck.note.model import DEAD, KEYWORD, PHRASE, SEARCH_FOR, Key, ParseError, Span
from kbcheck.note.words import words

# Why a note, or a part of it, cannot be read.
TOO_LARGE = "too-large"
UNDECODABLE = "undecodable"
BINARY = "binary"
LINE_TOO_LONG = "line-too-long"
BAD_FRONT_MATTER = "bad-front-matter"
MERGE_CONFLICT = "merge-conflict"

# `=======` alone is how Markdown underlines a title.
_CONFLICT_MARKERS = ("<<<<<<<", ">>>>>>>")


def line_too_long(line: int) -> ParseError:
    detail = f"this line of keys is over the limit of {MAX_HEADER_LINE_CHARS:,} characters"
    return ParseError(LINE_TOO_LONG, detail, line, 1, 1)


def find_merge_conflict(markup: MarkdownSpans, header_end: int) -> ParseError | None:
    """Return the first marker in the header or the front matter. One in a fence is an example."""
    for index, line in enumerate(markup.lines[: max(header_end, markup.front_matter_end)]):
        marker = line.partition(" ")[0]
        if marker in _CONFLICT_MARKERS and not markup.is_code(index):
            detail = "the header holds a merge conflict marker"
            return ParseError(MERGE_CONFLICT, detail, index + 1, 1, len(marker) + 1)
    return None


_BULLETS = "-*+"
_WRAPPING = '`"*. \t\u00a0'


def make_key(
    text: str,
    stopwords: frozenset[str],
    line: int = 0,
    column: int = 0,
    end_column: int = 0,
    source: str = SEARCH_FOR,
) -> Key:
    left = words(text, stopwords)
    if len(left) > 1:
        kind = PHRASE
    elif left and len(text.split()) == 1:
        kind = KEYWORD
    else:
        kind = DEAD
    return Key(text, " ".join(left), kind, line, column, end_column, source)


def split_keys(text: str, start: int, line: int, stopwords: frozenset[str]) -> list[Key]:
    """Return the keys of `text[start:]`, placed in that text."""
    keys = []
    for piece in text[start:].replace(";", ",").split(","):
        unwrapped = piece.lstrip().lstrip(_BULLETS).lstrip(_WRAPPING)
        key = unwrapped.rstrip().rstrip(_WRAPPING)
        if key:
            column = start + len(piece) - len(unwrapped) + 1
            keys.append(make_key(key, stopwords, line, column, column + len(key)))
        start += len(piece) + 1
    return keys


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
    """Return the text before the first colon, in lower case and without emphasis."""
    colon = line.find(":")
    return line[:colon].strip(_EMPHASIS).lower() if colon > 0 else ""


def read_header(lines: list[str], front_matter_end: int, stopwords: frozenset[str]) -> Header:
    end = next((at for at, line in enumerate(lines) if line.lstrip().startswith("##")), len(lines))
    purpose = ""
    label: Span | None = None
    keys: list[Key] = []
    overlong_line = 0
    for number, line in enumerate(lines[:end], 1):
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
    return Header(end, *_find_title(lines, front_matter_end), purpose, label, tuple(keys), overlong_line)


def _find_title(lines: list[str], front_matter_end: int) -> tuple[str, int]:
    for number, line in enumerate(lines[front_matter_end:], front_matter_end + 1):
        if line.lstrip().startswith("# "):
            return line.lstrip()[2:].strip(), number
    return "", 0
