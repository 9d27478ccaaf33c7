"""E02: a note with no keys is not in the catalogue."""

from __future__ import annotations

from collections.abc import Iterator

from kbcheck.linting.rule import NoteView, Options, Problem
from kbcheck.note.model import SEARCH_FOR


def no_search_line(view: NoteView, options: Options) -> Iterator[Problem]:
    note = view.note
    if note.keys or view.is_exempt:
        return
    sources = view.fleet_view.fleet.settings.reading.keys_from
    if SEARCH_FOR in sources:
        advice = "under the title, add **Search for:** with the words and phrases people would ask with"
        missing = "the note has no Search for line" if sources == (SEARCH_FOR,) else "the note has no keys"
    else:
        advice = f"add `{sources[0]}:` to the front matter, with the words and phrases people would ask with"
        missing = "the note has no keys"
    if note.label:
        missing, advice = "no key follows this label", "list the words and phrases people would ask with"
    from kbcheck.linting.lookups.body import offer_of_keys

    advice += f"; {offer_of_keys(view, 'E02')}"
    yield Problem(note.label or view.header_span, f"{missing}, so no question is routed to it", advice)
