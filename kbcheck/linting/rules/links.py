"""Rules about links that lead nowhere, or to several notes."""

from __future__ import annotations

from collections.abc import Iterator

from kbcheck.files.paths import name_of, parent, relative_to, resolve
from kbcheck.fleet.layout import base_of, is_note_name, path_in_base, without_suffix
from kbcheck.linting.page_links import LinkedFiles, PageUrls, is_built, is_url, relative_link
from kbcheck.linting.rule import IF_RENAMED, NoteView, Options, Problem
from kbcheck.linting.wikilinks import NoteNames, doubtful_links, file_named
from kbcheck.note.model import Span


def broken_link(view: NoteView, options: Options) -> Iterator[Problem]:
    """E01: a link to no note of the same base."""
    for link, found in doubtful_links(view):
        names = view.fleet_view.shared(NoteNames)
        if found or names.is_beyond_notes(view.id, link):
            continue
        message = f"`[[{link.target}]]` matches no note in the base `{base_of(view.id)}`"
        if owner := names.with_alias(view.id, link.target):
            message += f": it is only an alias of {path_in_base(owner)}"
            advice = f"a link goes by the file's name, so write `[[{_link_to(owner)}|{link.target}]]`"
        else:
            advice = _wikilink_advice(view, link.target)
        yield Problem(Span(*link[2:]), message, advice, subject=link.target)


def _wikilink_advice(view: NoteView, target: str) -> str:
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


_NAMED = 3


def ambiguous_link(view: NoteView, options: Options) -> Iterator[Problem]:
    """W01: a link that several notes of the base answer to."""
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


def broken_markdown_link(view: NoteView, options: Options) -> Iterator[Problem]:
    """K12: a Markdown link to a page that is not there."""
    files, top = view.fleet_view.shared(LinkedFiles), view.fleet_view.fleet.settings.directory
    urls = view.fleet_view.shared(PageUrls)
    built = [resolve(top, place.strip("/")) for place in options["built"]]
    for link in view.note.file_links:
        written, span = link.path, Span(*link[1:])
        if not is_url(written):
            if not is_built(files.from_folder(view.id, written), built) and files.is_broken(view.id, written):
                message = f"the link to `{written}` leads to no file"
                yield Problem(span, message, _markdown_link_advice(view, written), subject=written)
        elif options["urls"] and (page := urls.missing_page(view.id, written, built)):
            advice = (
                f"correct or remove the link; {IF_RENAMED}. If the site's build makes that page, "
                f"add `{relative_to(page, top)}` to `rules.K12.built` in .kbcheck.yaml"
            )
            yield Problem(span, f"the link to `{written}` leads to no page", advice, subject=written)


def _markdown_link_advice(view: NoteView, written: str) -> str:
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
