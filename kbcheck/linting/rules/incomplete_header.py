"""K06: a header without the title or the purpose, whose words score too."""

from __future__ import annotations

from collections.abc import Iterator

from kbcheck.linting.rule import NoteView, Options, Problem
from kbcheck.note.model import SEARCH_FOR


def incomplete_header(view: NoteView, options: Options) -> Iterator[Problem]:
    note = view.note
    if view.is_exempt or not note.keys:
        return
    has_labels = SEARCH_FOR in view.fleet_view.fleet.settings.reading.keys_from
    if not note.title:
        advice = "start it with a `# Title` line" if has_labels else "add `title:` to the front matter"
        yield Problem(
            view.header_span, "the note has no title, whose words would score", advice, subject="title"
        )
    if not note.purpose and not _has_joined_label(view):
        missing, place = (
            ("Exists to line", "add **Exists to:**") if has_labels else ("description", "add `description:`")
        )
        message = f"the note has no {missing}, which tells an agent what it is for"
        yield Problem(
            view.header_span, message, f"{place} with one sentence on what it answers", subject="purpose"
        )


def _has_joined_label(view: NoteView) -> bool:
    from kbcheck.note.unread import JOINED_LABEL

    return any(issue.cause == JOINED_LABEL for issue in view.note.unread)
