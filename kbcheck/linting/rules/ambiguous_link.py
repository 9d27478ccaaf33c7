"""W01: a link that several notes of the base answer to."""

from __future__ import annotations

from collections.abc import Iterator

from kbcheck.fleet.ids import path_in_base, without_suffix
from kbcheck.linting.lookups.links import doubtful_links
from kbcheck.linting.rule import NoteView, Options, Problem
from kbcheck.note.model import Span

_NAMED = 3


def ambiguous_link(view: NoteView, options: Options) -> Iterator[Problem]:
    for link, found in doubtful_links(view):
        if found:
            paths = [path_in_base(note_id) for note_id in found[:_NAMED]]
            listed = ", ".join(paths) + (", ..." if len(found) > _NAMED else "")
            in_folder = next((path for path in paths if "/" in path), paths[0])
            yield Problem(
                Span(*link[2:]),
                f"`[[{link.target}]]` matches {len(found):,} notes: {listed}",
                f"add the folder, as in `[[{without_suffix(in_folder)}]]`, or rename one of them",
                subject=link.target,
            )
