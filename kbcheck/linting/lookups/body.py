"""Whether a note says enough for keys to be drawn from it."""

from __future__ import annotations

from kbcheck.linting.rule import NoteView

_FEWEST_WORDS = 20


def offer_of_keys(view: NoteView, code: str) -> str:
    """The end of the advice for a note that needs more keys."""
    note, fleet = view.note, view.fleet_view.fleet
    header_end = max(note.front_matter_end, note.title_line, note.label.line if note.label else 0)
    count = 0
    for line in fleet.lines(fleet.paths[view.id])[header_end:]:
        count += len(line.split())
        if count >= _FEWEST_WORDS:
            return "`kbcheck --fix-suggest` offers some from its text"
    comment = f"kbcheck-disable-file {code}"
    comment = f"{{/* {comment} */}}" if view.id.lower().endswith(".mdx") else f"<!-- {comment} -->"
    return f"to leave so short a note as it is, add `{comment}`"
