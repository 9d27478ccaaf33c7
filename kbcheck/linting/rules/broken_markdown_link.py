"""K12: a relative Markdown link to a note that is not there."""

from __future__ import annotations

import posixpath
from collections.abc import Iterator

from kbcheck.files.paths import name_of, parent, resolve
from kbcheck.fleet.ids import base_of, is_note_name, without_suffix
from kbcheck.linting.finding import IF_RENAMED
from kbcheck.linting.lookups.file_links import LinkedFiles
from kbcheck.linting.lookups.links import NoteNames, file_named
from kbcheck.linting.rule import NoteView, Options, Problem
from kbcheck.note.model import Span


def check(view: NoteView, options: Options) -> Iterator[Problem]:
    files = view.fleet_view.shared(LinkedFiles)
    for link in view.note.file_links:
        if files.is_broken(view.id, link.path):
            message = f"the link to `{link.path}` leads to no file"
            yield Problem(Span(*link[1:]), message, _advise(view, link.path), subject=link.path)


def _advise(view: NoteView, written: str) -> str:
    fleet, name = view.fleet_view.fleet, name_of(written)
    folder = parent(fleet.paths[view.id])
    namesakes = view.fleet_view.shared(NoteNames).named(file_named(name))
    moved = [note_id for note_id in namesakes if base_of(note_id) == base_of(view.id)] or namesakes
    if len(moved) == 1 and not written.startswith("@") and without_suffix(name) not in ("index", "_index"):
        path = posixpath.relpath(f"/{fleet.paths[moved[0]]}", f"/{folder}")
        return f"the only note of that name is `{path}`; {IF_RENAMED}"
    if view.fleet_view.can_afford_spelling():
        from kbcheck.spelling import nearest

        beside = filter(is_note_name, fleet.snapshot.listing(parent(resolve(folder, written))).files)
        stems = {without_suffix(other): other for other in beside}
        if near := nearest(without_suffix(name), stems, likeness=0.75):
            return f"did you mean `{written.removesuffix(name)}{stems[near]}`?"
    return f"correct the path or remove the link; {IF_RENAMED}"
