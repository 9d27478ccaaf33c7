"""K12: a Markdown link to a page that is not there."""

from __future__ import annotations

from collections.abc import Iterator

from kbcheck.files.paths import name_of, parent, relative_to, resolve
from kbcheck.fleet.ids import base_of, is_note_name, without_suffix
from kbcheck.linting.finding import IF_RENAMED
from kbcheck.linting.lookups.file_links import LinkedFiles, relative_link
from kbcheck.linting.lookups.links import NoteNames, file_named
from kbcheck.linting.lookups.page_urls import PageUrls, is_built, is_url
from kbcheck.linting.rule import NoteView, Options, Problem
from kbcheck.note.model import Span


def broken_markdown_link(view: NoteView, options: Options) -> Iterator[Problem]:
    files, top = view.fleet_view.shared(LinkedFiles), view.fleet_view.fleet.settings.directory
    urls = view.fleet_view.shared(PageUrls)
    built = [resolve(top, place.strip("/")) for place in options["built"]]
    for link in view.note.file_links:
        written, span = link.path, Span(*link[1:])
        if not is_url(written):
            if not is_built(files.from_folder(view.id, written), built) and files.is_broken(view.id, written):
                message = f"the link to `{written}` leads to no file"
                yield Problem(span, message, _advise(view, written), subject=written)
        elif options["urls"] and (page := urls.missing_page(view.id, written, built)):
            advice = (
                f"correct or remove the link; {IF_RENAMED}. If the site's build makes that page, "
                f"add `{relative_to(page, top)}` to `rules.K12.built` in .kbcheck.yaml"
            )
            yield Problem(span, f"the link to `{written}` leads to no page", advice, subject=written)


def _advise(view: NoteView, written: str) -> str:
    fleet, name = view.fleet_view.fleet, name_of(written)
    folder = parent(fleet.paths[view.id])
    namesakes = view.fleet_view.shared(NoteNames).named(file_named(name))
    moved = [note_id for note_id in namesakes if base_of(note_id) == base_of(view.id)] or namesakes
    if len(moved) == 1 and not written.startswith("@") and without_suffix(name) not in ("index", "_index"):
        path = relative_link(fleet.paths[moved[0]], folder)
        return f"the only note of that name is `{path}`; {IF_RENAMED}"
    if view.fleet_view.can_afford_spelling():
        from kbcheck.spelling import nearest

        beside = filter(is_note_name, fleet.snapshot.listing(parent(resolve(folder, written))).files)
        stems = {without_suffix(other): other for other in beside}
        if near := nearest(without_suffix(name), stems, likeness=0.75):
            return f"did you mean `{written.removesuffix(name)}{stems[near]}`?"
    return f"correct the path or remove the link; {IF_RENAMED}"
