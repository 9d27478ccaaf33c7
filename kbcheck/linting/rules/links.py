"""Rules about links that lead nowhere, to several notes, or to another note than they did."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from functools import partial

from kbcheck.files.paths import name_of, parent, relative_to, resolve
from kbcheck.fleet.layout import base_of, is_note_name, path_in_base, without_suffix
from kbcheck.linting.page_links import LinkedFiles, PageUrls, page_of, relative_link
from kbcheck.linting.rule import ERROR, IF_RENAMED, WARNING, Finding, LintContext, NoteView, Options, rule
from kbcheck.linting.wikilinks import (
    LIKELY_SLIP,
    NoteNames,
    doubtful_links,
    file_named,
    is_template,
    likeliest,
)
from kbcheck.note.model import FileLink, Link
from kbcheck.spelling import Spellings

_NAMED = 3


@rule("E01", "broken-link", ERROR)
def broken_link(view: NoteView, options: Options) -> Iterator[Finding]:
    """Report a link to no note of the same base."""
    for link, note_ids in doubtful_links(view.context, view.id):
        names = view.context.shared(NoteNames)
        if note_ids or names.is_beyond_notes(view.id, link):
            continue
        message = f"`[[{link.target}]]` matches no note in the base `{base_of(view.id)}`"
        if owner := names.with_alias(view.id, link.target):
            message += f": it is only an alias of {path_in_base(owner)}"
            advice = f"a link goes by the file's name, so write `[[{_link_to(owner)}|{link.target}]]`"
        else:
            advice = _wikilink_advice(view, link.target)
        yield Finding(link.span, message, advice, subject=link.target)


def _wikilink_advice(view: NoteView, target: str) -> str:
    names = view.context.shared(NoteNames)
    namesakes = names.named(name_of(file_named(target)))
    if moved := [note_id for note_id in namesakes if base_of(note_id) == base_of(view.id)]:
        return f"did you mean `[[{_link_to(moved[0])}]]`? {IF_RENAMED.capitalize()}"
    if namesakes:
        return f"a link cannot leave its base, so name {namesakes[0]} in plain text"
    if near := names.nearest(view.id, target):
        return f"did you mean `[[{near}]]`?"
    return f"correct the name, write the note, or take the brackets off; {IF_RENAMED}"


def _link_to(note_id: str) -> str:
    return without_suffix(path_in_base(note_id))


def _listed(paths: list[str]) -> str:
    return ", ".join(paths[:_NAMED]) + (", ..." if len(paths) > _NAMED else "")


@rule("W01", "ambiguous-link", WARNING)
def ambiguous_link(view: NoteView, options: Options) -> Iterator[Finding]:
    """Report a link that several notes of the base answer to, or that a commit sends to another note."""
    for link, note_ids in doubtful_links(view.context, view.id):
        if paths := [path_in_base(note_id) for note_id in note_ids]:
            in_folder = next((path for path in paths[:_NAMED] if "/" in path), paths[0])
            yield Finding(
                link.span,
                f"`[[{link.target}]]` matches {len(paths):,} notes: {_listed(paths)}",
                f"add the folder, as in `[[{without_suffix(in_folder)}]]`, or rename one of them",
                subject=link.target,
            )
    if view.context.moves and not is_template(view.id):
        yield from _redirected_links(view)


def _redirected_links(view: NoteView) -> Iterator[Finding]:
    for link in view.note.links:
        if change := _redirection(view, link.target, partial(_wikilink_targets, link)):
            path = _link_to(change[1]) if "/" in _link_to(change[1]) else f"/{_link_to(change[1])}"
            yield _redirected(link, f"`[[{link.target}]]`", *change, f"`[[{path}]]`")
    files = view.context.shared(LinkedFiles)
    for file_link in files.links_in(view.id):
        if change := _redirection(view, file_link.path, partial(_file_link_targets, file_link)):
            path = relative_link(view.fleet.paths[change[1]], parent(view.path), with_dot=True)
            yield _redirected(file_link, f"the link to `{file_link.path}`", *change, f"`{path}`")


def _redirected(link: Link | FileLink, shown: str, old: str, new: str, spelling: str) -> Finding:
    return Finding(
        link.span,
        f"{shown} led to {path_in_base(old)}, and now leads to {path_in_base(new)}",
        f"if you mean that note, write {spelling}; {IF_RENAMED}",
        subject=f"{old} -> {new}",
    )


def _wikilink_targets(link: Link, context: LintContext, source: str) -> list[str]:
    is_there = any(other.target == link.target for other in context.fleet.note(source).links)
    return context.shared(NoteNames).resolve(source, link.target) if is_there else []


def _file_link_targets(link: FileLink, context: LintContext, source: str) -> list[str]:
    fleet, files = context.fleet, context.shared(LinkedFiles)
    if files.is_url(source, link) or all(other.path != link.path for other in fleet.note(source).file_links):
        return []
    return [
        note_id
        for note_id in map(fleet.id_at, files.resolve(source, link))
        if note_id and note_id in fleet.paths
    ]


def _redirection(
    view: NoteView, written: str, targets: Callable[[LintContext, str], list[str]]
) -> tuple[str, str] | None:
    """Return the notes that a link led to before the commit and after it, if they are different ones."""
    moves = view.context.moves
    if not moves or (
        view.id not in moves.came and _page_name(written) not in view.context.shared(_moved_names)
    ):
        return None
    source = view.context.shared(_id_before, view.id)
    if source is None or len(now := targets(view.context, view.id)) != 1:
        return None
    old = likeliest(source, targets(moves.before(), source))
    has_moved_there = old in moves.went and now[0] in moves.came
    return (old, now[0]) if old and old != now[0] and not has_moved_there else None


def _page_name(path: str) -> str:
    return name_of(page_of(path.lower()))


def _moved_names(context: LintContext) -> set[str]:
    return set(map(_page_name, (*context.moves.came, *context.moves.went))) if context.moves else set()


def _id_before(context: LintContext, note_id: str) -> str | None:
    """Return the note's id before the commit. One that moved is known by its file name and its title."""
    moves = context.moves
    if not moves or note_id not in moves.came:
        return note_id if moves and note_id in moves.before().fleet.paths else None
    title = context.fleet.note(note_id).title
    namesakes = [
        old for old in moves.went if name_of(old) == name_of(note_id) and old in moves.before().fleet.paths
    ]
    alike = [old for old in namesakes if moves.before().fleet.note(old).title == title]
    return alike[0] if len(alike) == 1 else None


@rule("K12", "broken-markdown-link", ERROR, options={"urls": False, "built": ()}, is_default=False)
def broken_markdown_link(view: NoteView, options: Options) -> Iterator[Finding]:
    """Report a Markdown link to a page that is not there."""
    files, top = view.context.shared(LinkedFiles), view.fleet.settings.directory
    built = [resolve(top, place.strip("/")) for place in options["built"]]
    for link in files.links_in(view.id):
        written = link.path
        if files.is_url(view.id, link):
            if options["urls"] and (
                page := view.context.shared(PageUrls).missing_page(view.id, written, built)
            ):
                advice = (
                    f"correct or remove the link; {IF_RENAMED}. If the site's build makes that page, "
                    f"add `{relative_to(page, top)}` to `rules.K12.built` in .kbcheck.yaml"
                )
                yield Finding(link.span, f"the link to `{written}` leads to no page", advice, subject=written)
        elif files.is_refused_draft(view.id, link):
            message = f"the link to `{written}` leads to a draft, which Hugo does not build"
            yield Finding(link.span, message, "publish that page, or remove the link", subject=written)
        elif (
            not is_template(view.id)
            and not files.is_built(view.id, link, built)
            and files.is_broken(view.id, link)
        ):
            yield Finding(link.span, *_describe_broken(view, link), subject=written)


def _describe_broken(view: NoteView, link: FileLink) -> tuple[str, str]:
    written, name, folder = link.path, name_of(link.path), parent(view.path)
    if pages := view.context.shared(LinkedFiles).resolve(view.id, link):
        paths = [relative_link(page, folder) for page in pages]
        return f"`{written}` is the name of {len(pages):,} pages: {_listed(paths)}", "write the path of one"
    message = f"the link to `{written}{'.html' if link.form == 'html' else ''}` leads to no file"
    namesakes = view.context.shared(NoteNames).named(file_named(name))
    moved = [note_id for note_id in namesakes if base_of(note_id) == base_of(view.id)] or namesakes
    if len(moved) == 1 and not written.startswith("@") and without_suffix(name) not in ("index", "_index"):
        path = relative_link(view.fleet.paths[moved[0]], folder)
        if path != written:
            return message, f"the only note of that name is `{path}`; {IF_RENAMED}"
    files, spellings = view.context.shared(_notes_in, parent(resolve(folder, written)))
    if (near := spellings.nearest(without_suffix(name), LIKELY_SLIP)) and files[near] != name:
        return message, f"did you mean `{written.removesuffix(name)}{files[near]}`?"
    if near:
        return f"the link to `{written}` leads to a file that is no page of the site", "link to it by its URL"
    return message, f"correct the path or remove the link; {IF_RENAMED}"


def _notes_in(context: LintContext, folder: str) -> tuple[dict[str, str], Spellings]:
    """Return the folder's notes by their names without the extension."""
    files = {
        without_suffix(name): name
        for name in context.fleet.snapshot.listing(folder).files
        if is_note_name(name)
    }
    return files, Spellings(files)
