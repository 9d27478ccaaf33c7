"""Why a note, or a part of it, cannot be read. Each `detail` is a whole reason for the user."""

from __future__ import annotations

from kbcheck.limits import MAX_HEADER_LINE_CHARS
from kbcheck.note.markdown.spans import MarkdownSpans
from kbcheck.note.model import ParseIssue

TOO_LARGE = "too-large"
UNDECODABLE = "undecodable"
BINARY = "binary"
LINE_TOO_LONG = "line-too-long"
BAD_FRONT_MATTER = "bad-front-matter"
MERGE_CONFLICT = "merge-conflict"

# `=======` alone is how Markdown underlines a title.
_CONFLICT_MARKERS = ("<<<<<<<", ">>>>>>>")


def line_too_long(line: int) -> ParseIssue:
    detail = f"this line of keys is over the limit of {MAX_HEADER_LINE_CHARS:,} characters"
    return ParseIssue(LINE_TOO_LONG, detail, line, 1, 1)


def find_merge_conflict(markup: MarkdownSpans, header_end: int) -> ParseIssue | None:
    """The first marker in the header or the front matter. One in a fence is an example."""
    if any(marker in markup.text for marker in _CONFLICT_MARKERS):
        for index, line in enumerate(markup.lines[: max(header_end, markup.front_matter_end)]):
            marker = line.partition(" ")[0]
            if marker in _CONFLICT_MARKERS and not markup.is_code(index):
                detail = "the header holds a merge conflict marker"
                return ParseIssue(MERGE_CONFLICT, detail, index + 1, 1, len(marker) + 1)
    return None
