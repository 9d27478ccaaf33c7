"""E02: a note with no keys is not in the catalogue."""

from __future__ import annotations

from collections.abc import Iterator

from kbcheck.linting.rule import FILE_START, NoteView, Options, Problem
from kbcheck.note.model import SEARCH_FOR, Span


def check(view: NoteView, options: Options) -> Iterator[Problem]:
    note = view.note
    if note.keys or view.is_exempt:
        return
    sources = view.whole.fleet.settings.reading.keys_from
    if SEARCH_FOR in sources:
        advice = "under the title, add **Search for:** with the words and phrases people would ask with"
        missing = "the Search for line is empty" if note.label else "the note has no Search for line"
    else:
        advice = f"add `{sources[0]}:` to the front matter, with the words and phrases people would ask with"
        missing = "the note has no keys"
    span = note.label or (Span(note.title_line, 1, 1) if note.title_line else FILE_START)
    yield Problem(span, f"{missing}, so no question is routed to it", advice)
