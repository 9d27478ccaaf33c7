"""Rules about keys, notes and files that the index never reads."""

from collections.abc import Iterator

from kbcheck.errors import InputError
from kbcheck.files.decoding import UndecodableError, conversion_advice, decode_utf8
from kbcheck.files.paths import is_within, join, name_of, parent
from kbcheck.fleet.aliases import ALIAS_FILE
from kbcheck.fleet.fleet import Fleet
from kbcheck.fleet.layout import AGENTS_FOLDER, is_base, is_note_name, is_walked, without_suffix
from kbcheck.linting.rule import ERROR, WARNING, FileView, Finding, NoteView, Options, rule
from kbcheck.linting.sites import Generator, site_of
from kbcheck.note import header, unread
from kbcheck.note.model import FILE_START, Key, ParseError, Span


def unread_files(fleet: Fleet) -> list[str]:
    """Return the notes and alias files that `kb` passes over for their names or their places."""

    def enter(directory: str) -> bool:
        return (
            is_walked(directory)
            and not fleet.base_holding(directory)
            and not is_base(fleet.snapshot, directory)
        )

    folders = [folder for base in fleet.served_bases for folder in fleet.walk(base)]
    if not fleet.base_holding(fleet.root):
        folders += fleet.snapshot.walk(fleet.root, enter)
    paths = [join(directory, name) for directory, files in folders for name in files if _is_alias_name(name)]
    return sorted(path for path in (*paths, *fleet.unread_pages) if is_unread(fleet, path))


def is_unread(fleet: Fleet, path: str) -> bool:
    if not fleet.snapshot.has(path):
        return False
    base, folder = fleet.base_holding(path), parent(path)
    if is_note_name(path):
        return base is not None and not fleet.is_note(path) and path in fleet.unread_pages
    if not _is_alias_name(name_of(path)):
        return False
    if base is not None:
        return path != join(base.directory, ALIAS_FILE)
    # A base that is disabled, or that belongs to another fleet, keeps its aliases.
    is_other_base = is_base(fleet.snapshot, folder) or parent(folder) == join(fleet.root, AGENTS_FOLDER)
    return is_within(path, fleet.root) and not is_other_base


def _is_alias_name(name: str) -> bool:
    return name.lower().replace("_", "-") == ALIAS_FILE


SPACED_TAGS, FALSE_TITLE = "spaced-tags", "false-title"

_SPLIT_AT_SPACES = ("tags", "categories")
_SPREAD_OVER_LINES = (unread.WRAPPED, unread.BULLET_LIST, unread.SEPARATOR, unread.HASH_COMMENT)
_KEEPING_KEYS = (unread.COMMENT_ON_LINE, unread.JOINED_LABEL, unread.NO_BREAK_SPACE)
_GARBLING_KEYS = (
    *(unread.SEPARATOR, unread.FIELD_SEPARATOR),
    *(unread.JOINED_LABEL, unread.COMMENT_ON_LINE, unread.FENCED_LABEL),
)


@rule("K03", "unread-keys", ERROR, overrides=("E02", "W06"), is_about_keys=True)
def unread_keys(view: NoteView, options: Options) -> Iterator[Finding]:
    """Report keys that the author wrote and the index never reads."""
    yield from _unread(view)
    yield from _spaced_tags(view)
    if view.note.has_false_title and not view.is_exempt:
        message = f"`{view.note.title}` is indexed as the title, though it is a line of a comment or of code"
        advice = "put the note's own `# Title` above it; the first line that starts with `# ` is the one read"
        yield Finding(view.header_span, message, advice, subject=FALSE_TITLE, overrides=False)


def _spaced_tags(view: NoteView) -> Iterator[Finding]:
    """Yield each text such as `ruby docker`, which is two tags to Jekyll and Obsidian, and one to Hugo."""
    for field in view.note.fields:
        if field.name.lower() not in _SPLIT_AT_SPACES or " " not in field.value:
            continue
        key = next((key for key in view.note.keys if key.span[:2] == field.span[:2]), None)
        if not key or key.text != field.value or any(issue.line == key.line for issue in view.note.unread):
            continue
        tags = key.text.split()
        if all(tag[0] == "#" for tag in tags) or _splits_tags(view):
            listed = ", ".join(f'"{tag}"' if tag[0] == "#" else tag for tag in tags)
            message = f"`{key.text}` is indexed as one phrase, not as {len(tags)} tags"
            advice = f"write them as a list, `[{listed}]`; `kbcheck --fix` does it"
            yield Finding(key.span, message, advice, subject=SPACED_TAGS, explains=(key.span,))


def _splits_tags(view: NoteView) -> bool:
    site = site_of(view.fleet.snapshot, view.path)
    if site and site.generator is Generator.JEKYLL:
        # Hexo's config has the same name, and its pages are under `source`.
        return not is_within(view.path, join(site.directory, "source"))
    return bool(site and site.generator is Generator.OBSIDIAN)


def _unread(view: NoteView) -> Iterator[Finding]:
    groups: dict[object, list[ParseError]] = {}
    for issue in view.note.unread:
        # A map or a README may show other notes' lines, and need have none of its own.
        is_shown = not view.note.keys or issue.cause in (unread.BELOW_SECTION, unread.SECOND_LABEL)
        if not (view.is_exempt and is_shown):
            groups.setdefault(issue.cause if issue.cause in _SPREAD_OVER_LINES else issue, []).append(issue)
    for issues in groups.values():
        first = issues[0]
        garbled = _keys_touching(view.note.keys, issues) if first.cause in _GARBLING_KEYS else ()
        wording = _describe(view, first, len(issues) - 1)
        loses_keys = not view.note.keys or first.cause not in _KEEPING_KEYS
        yield Finding(first.span, *wording, subject=first.cause, explains=garbled, overrides=loses_keys)


def _keys_touching(keys: tuple[Key, ...], issues: list[ParseError]) -> tuple[Span, ...]:
    line = issues[0].line
    columns = {at for issue in issues if issue.line == line for at in range(issue.column, issue.end_column)}
    on_line = (key.span for key in keys if key.line == line)
    return tuple(span for span in on_line if not columns.isdisjoint(range(span.column, span.end_column)))


def _describe(view: NoteView, issue: ParseError, more: int) -> tuple[str, str]:
    """Return the message and the advice for a cause that recurs on `more` further lines."""
    here = f"this line and {more} more" if more else "this line"
    move = "move them onto the Search for line, with commas between them"
    match issue.cause:
        case unread.WRAPPED:
            message = f"the keys wrap onto {here}, and only the Search for line itself is read"
            is_sure = issue.line in unread.lines_of_keys(view.fleet.lines(view.path), view.note)
            then = "`kbcheck --fix` does it" if is_sure else "if this is prose, put a blank line above it"
            return message, f"join them into one line, however long; {then}"
        case unread.BULLET_LIST:
            return f"the keys on {here} are in a list under the label, which is never read", move
        case unread.SECOND_LABEL:
            return "these keys are on a second Search for line, and only the first is read", move
        case unread.BELOW_SECTION:
            advice = move if view.note.keys else "move the line up, between the title and the first `##`"
            return "these keys are below a `##` heading, where they are never read", advice
        case unread.FENCED_LABEL:
            message = "this example is read as the note's keys: above the first `##`, a fence hides nothing"
            return message, "put the real Search for line above it, or move the example below a `##` heading"
        case unread.MISSPELT_LABEL:
            advice = move if view.note.keys else "write the label as **Search for:** or **Buscar por:**"
            return f"`{issue.detail}` is not the Search for label, so its keys are never read", advice
        case unread.SEPARATOR:
            mark = f"`{issue.detail}`" if issue.detail.strip() else "a space"
            return f"{mark} does not separate keys, so these are read as one", "put commas between them"
        case unread.NO_BREAK_SPACE:
            message = (
                f"the space after `{issue.detail}` is a no-break space, so the line is read as plain text"
            )
            return message, "delete it and type a plain space"
        case unread.JOINED_LABEL:
            message = f"`{issue.detail}` has run into the line before it, so it is read as part of that line"
            return message, "start it on a line of its own, after a blank line"
        case unread.HASH_COMMENT:
            rest = {0: "", 1: ", nor is one more"}.get(more, f", nor are {more} more")
            message = f"`#` starts a comment in YAML, so `{issue.detail}` is never read{rest}"
            return message, "put the key in quotes, or leave the `#` out"
        case unread.FIELD_SEPARATOR:
            where = "within one item of a list" if issue.detail == "," else "in front matter"
            mark = f"`{issue.detail}`" if issue.detail.strip() else "a tab"
            message = f"{mark} does not separate keys {where}, so these are read as one"
            return message, "make each key an item of a list, or put the keys in one text with commas"
        case unread.NOT_TEXT:
            message = f"`{issue.detail}` starts a nested field here, so it is not read as a key"
            return message, "quote a key that holds `: `, or name the nested field, with a dot, in keys-from"
        case unread.OTHER_FIELD:
            message = f"keys are read from `{issue.detail}`, so the ones in this field are never read"
            return message, f"move them to `{issue.detail}`, or add this field to keys-from"
        case unread.NOT_AT_TOP:
            message = "front matter counts only at the top of the file, so these keys are never read"
            return message, f"move what is above this `{issue.detail}` to below the front matter"
        case unread.SECOND_BLOCK:
            message = "only the first block of front matter counts, so the keys in this one are never read"
            return message, "move its fields into the first block"
    return "a comment on the Search for line is read as part of the keys", "move it to the line above"


_FAULT_ADVICE = {
    header.TOO_LARGE: "split it into notes of one subject each",
    header.BINARY: "give it another extension, or restore its text",
    header.LINE_TOO_LONG: "keep the keys that people would ask with, and move the rest to the body",
    header.MERGE_CONFLICT: "resolve the conflict, keeping one Search for line",
}


@rule("K11", "unreadable-note", ERROR, also_reads="aliases", overrides=("E02", "W06", "K06"))
def unreadable_note(view: NoteView | FileView, options: Options) -> Iterator[Finding]:
    """Report a note, a part of one, or an alias file that cannot be read."""
    fleet = view.context.fleet
    if isinstance(view, NoteView):
        for fault in view.note.faults:
            advice = fault.advice or _FAULT_ADVICE.get(fault.cause) or _conversion(fleet, view.path)
            yield Finding(fault.span, fault.detail, advice, subject=fault.cause)
        return
    try:
        decode_utf8(fleet.snapshot.read(view.path))
    except UndecodableError as error:
        advice = _conversion(fleet, view.path)
        yield Finding(Span(error.line, 1, 1), error.reason, advice, subject=header.UNDECODABLE)


def _conversion(fleet: Fleet, path: str) -> str:
    try:
        return conversion_advice(fleet.snapshot.read(path), fleet.workspace.shown(path))
    except InputError:
        return "check that it can be opened"


@rule("K13", "unread-file", WARNING, reads="unread")
def unread_file(view: FileView, options: Options) -> Iterator[Finding]:
    """Report a file that was written for `kb`, under a name or in a place that `kb` never reads."""
    fleet, path = view.context.fleet, view.path
    name = name_of(path)
    if is_note_name(path):
        note = fleet.note_cache.note(fleet.snapshot, path, fleet.snapshot.content_id(path))
        if note.keys:
            yield Finding(
                note.label or note.keys[0].span,
                "this file has keys, but kb reads only `.md` files, so no question finds it",
                f"rename it to `{without_suffix(name)}.md`",
            )
    elif any(line.strip() and not line.lstrip().startswith("#") for line in fleet.lines(path)):
        base = fleet.base_holding(path) or next(iter(fleet.served_bases), None)
        home = join(base.directory, ALIAS_FILE) if base else ALIAS_FILE
        move = "move its lines into" if fleet.snapshot.has(home) else "move it to"
        yield Finding(
            FILE_START,
            f"these aliases are never read: kb looks only for `{ALIAS_FILE}` at the top of each base",
            f"{move} {fleet.workspace.shown(home)}; aliases in any base serve the whole fleet",
        )
