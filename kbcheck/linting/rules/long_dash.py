"""W03: an em or en dash, in a house style that has none."""

from __future__ import annotations

import re
from collections.abc import Iterator

from kbcheck.linting.rule import NoteView, Options, Problem
from kbcheck.note.markdown.spans import MarkdownSpans
from kbcheck.note.model import Span

_ADVICE = {
    "—": ("an em dash", "use a comma, a colon or a full stop"),
    "–": ("an en dash", "use a hyphen, or `to` in a range"),
}
_CONTEXT_CHARS = 12


def long_dash(view: NoteView, options: Options) -> Iterator[Problem]:
    fleet = view.fleet_view.fleet
    markup = MarkdownSpans(fleet.lines(fleet.paths[view.id]), view.note.front_matter_end)
    for index, line in enumerate(markup.lines):
        if line.isascii() or markup.is_code(index):
            continue
        for found in re.finditer("`[^`]*`|[—–]+", line):
            if found[0][0] in _ADVICE:
                name, advice = _ADVICE[found[0][0]]
                start, end = found.span()
                context = line[max(start - _CONTEXT_CHARS, 0) : end + _CONTEXT_CHARS]
                yield Problem(
                    Span(index + 1, start + 1, end + 1),
                    f"{name} is against the house style",
                    advice,
                    subject=context,
                )
                break
