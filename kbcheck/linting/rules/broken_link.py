"""E01: a link to no note of the same base."""

from __future__ import annotations

from collections.abc import Iterator

from kbcheck.files.paths import name_of
from kbcheck.fleet.ids import base_of, path_in_base, without_suffix
from kbcheck.linting.finding import IF_RENAMED
from kbcheck.linting.lookups.links import NoteNames, doubtful_links, file_named
from kbcheck.linting.rule import NoteView, Options, Problem
from kbcheck.note.model import Span


def broken_link(view: NoteView, options: Options) -> Iterator[Problem]:
    for link, found in doubtful_links(view):
        names = view.fleet_view.shared(NoteNames)
        if found or names.is_beyond_notes(view.id, link):
            continue
        message = f"`[[{link.target}]]` matches no note in the base `{base_of(view.id)}`"
        if owner := names.with_alias(view.id, link.target):
            message += f": it is only an alias of {path_in_base(owner)}"
            advice = f"a link goes by the file's name, so write `[[{_link_to(owner)}|{link.target}]]`"
        else:
            advice = _advise(view, link.target)
        yield Problem(Span(*link[2:]), message, advice, subject=link.target)


def _advise(view: NoteView, target: str) -> str:
    names = view.fleet_view.shared(NoteNames)
    namesakes = names.named(name_of(file_named(target)))
    if moved := [note_id for note_id in namesakes if base_of(note_id) == base_of(view.id)]:
        return f"did you mean `[[{_link_to(moved[0])}]]`? {IF_RENAMED.capitalize()}"
    if namesakes:
        return f"a link cannot leave its base, so name {namesakes[0]} in plain text"
    if view.fleet_view.can_afford_spelling() and (near := names.nearest(view.id, target)):
        return f"did you mean `[[{near}]]`?"
    return f"correct the name, write the note, or take the brackets off; {IF_RENAMED}"


def _link_to(note_id: str) -> str:
    return without_suffix(path_in_base(note_id))
