"""K05: a keyword so common that it cannot clear the floor."""

from __future__ import annotations

from collections.abc import Iterator

from kbcheck.linting.rule import NoteView, Options, Problem
from kbcheck.note.model import KEYWORD


def weak_key(view: NoteView, options: Options) -> Iterator[Problem]:
    for key in view.note.keys:
        if key.kind == KEYWORD:
            index = view.fleet_view.index
            points = index.word_points(key.term)
            if points[view.id] < index.floor:
                yield Problem(
                    key.span,
                    f"{len(points):,} of {index.size:,} entries carry `{key.text}`, so alone it scores "
                    f"{points[view.id]:.1f}, under the floor of {index.floor:.1f}",
                    "pair it with a word that sets this note apart, or remove it",
                    key,
                )
