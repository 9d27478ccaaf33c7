"""E01: a link to no note of the same base."""

from __future__ import annotations

from collections.abc import Iterator

from kbcheck.files.paths import name_of
from kbcheck.fleet.ids import base_of, path_in_base
from kbcheck.linting.rule import NoteView, Options, Problem
from kbcheck.note.model import Span


def check(view: NoteView, options: Options) -> Iterator[Problem]:
    if not view.note.links:
        return
    from kbcheck.linting.lookups.links import NoteNames, doubtful_links

    for link, found in doubtful_links(view):
        if not found and not view.fleet_view.shared(NoteNames).is_beyond_notes(view.id, link):
            message = f"`[[{link.target}]]` matches no note in {base_of(view.id)}"
            yield Problem(Span(*link[2:]), message, _advise(view, link.target), subject=link.target)


def _advise(view: NoteView, target: str) -> str:
    from kbcheck.linting.lookups.links import NoteNames, file_named

    names = view.fleet_view.shared(NoteNames)
    namesakes = names.named(name_of(file_named(target)))
    if moved := [note_id for note_id in namesakes if base_of(note_id) == base_of(view.id)]:
        return f"did you mean `[[{path_in_base(moved[0])[:-3]}]]`?"
    if namesakes:
        return f"a link cannot leave its base, so name {namesakes[0]} in plain text"
    if view.fleet_view.can_afford_spelling() and (near := names.nearest(view.id, target)):
        return f"did you mean `[[{near}]]`?"
    return "correct the name, write the note, or take the brackets off"
