"""Rules about links that lead nowhere, to several notes, or to another note than they did."""

from collections.abc import Iterator

from kbcheck.files.paths import name_of, parent, relative_to, resolve
from kbcheck.fleet.layout import base_of, is_note_name, path_in_base, without_suffix
from kbcheck.linting.page_links import (
    LinkedFiles,
    PageUrls,
    files_reached,
    has_link,
    page_name,
    relative_link,
)
from kbcheck.linting.rule import (
    ERROR,
    IF_RENAMED,
    WARNING,
    Finding,
    LintContext,
    Moves,
    NoteView,
    Options,
    rule,
)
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
        yield from _redirected_links(view, view.context.moves)


def _redirected_links(view: NoteView, moves: Moves) -> Iterator[Finding]:
    """Yield a finding for each link that led to one note before the commit, and leads to another now."""
    links: list[Link | FileLink] = [*view.note.links, *view.context.shared(LinkedFiles).links_in(view.id)]
    for link in links:
        written = link.target if isinstance(link, Link) else link.path
        if view.id not in moves.came and page_name(written.lower()) not in moves.page_names:
            continue
        source = view.context.shared(_id_before, view.id)
        if source is None or len(now := _notes_reached(view.context, view.id, link)) != 1:
            continue
        old, new = likeliest(source, _notes_reached(moves.before(), source, link)), now[0]
        if not old or old == new or (old in moves.went and new in moves.came):
            continue
        if isinstance(link, Link):
            path = _link_to(new)
            shown, spelling = f"`[[{written}]]`", f"[[{path}]]" if "/" in path else f"[[/{path}]]"
        else:
            shown = f"the link to `{written}`"
            spelling = relative_link(view.fleet.paths[new], parent(view.path), with_dot=True)
        yield Finding(
            link.span,
            f"{shown} led to {path_in_base(old)}, and now leads to {path_in_base(new)}",
            f"if you mean that note, write `{spelling}`; {IF_RENAMED}",
            subject=f"{old} -> {new}",
        )


def _notes_reached(context: LintContext, source: str, link: Link | FileLink) -> list[str]:
    """Return the notes that the link leads to, or none if the note `source` has no such link."""
    fleet = context.fleet
    if isinstance(link, FileLink) and context.shared(LinkedFiles).is_url(source, link):
        return []
    paths = files_reached(context, source, link) if has_link(fleet.note(source), link) else []
    return [note_id for note_id in map(fleet.id_at, paths) if note_id and note_id in fleet.paths]


def _id_before(context: LintContext, note_id: str) -> str | None:
    """Return the note's id before the commit. One that moved is known by its file name and its title."""
    assert context.moves is not None
    before = context.moves.before().fleet
    if note_id not in context.moves.came:
        return note_id if note_id in before.paths else None
    namesakes = [
        old for old in context.moves.went if name_of(old) == name_of(note_id) and old in before.paths
    ]
    alike = [old for old in namesakes if before.note(old).title == context.fleet.note(note_id).title]
    return alike[0] if len(alike) == 1 else None


@rule("K12", "broken-markdown-link", ERROR, options={"urls": False, "built": ()}, is_default=False)
def broken_markdown_link(view: NoteView, options: Options) -> Iterator[Finding]:
    """Report a Markdown link to a page that is not there."""
    files, urls = view.context.shared(LinkedFiles), view.context.shared(PageUrls)
    top = view.fleet.settings.directory
    built = [resolve(top, place.strip("/")) for place in options["built"]]
    for link in files.links_in(view.id):
        written = link.path
        if files.is_url(view.id, link):
            if options["urls"] and (page := urls.missing_page(view.id, written, built)):
                advice = (
                    f"correct or remove the link; {IF_RENAMED}. If the site's build makes that page, "
                    f"add `{relative_to(page, top)}` to `rules.K12.built` in .kbcheck.yaml"
                )
                yield Finding(link.span, f"the link to `{written}` leads to no page", advice, subject=written)
        elif files.is_refused_draft(view.id, link):
            message = f"the link to `{written}` leads to a draft, which Hugo does not build"
            yield Finding(link.span, message, "publish that page, or remove the link", subject=written)
        elif not is_template(view.id) and files.is_broken(view.id, link, built):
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
    names = filter(is_note_name, context.fleet.snapshot.listing(folder).files)
    files = {without_suffix(name): name for name in names}
    return files, Spellings(files)
