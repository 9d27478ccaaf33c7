"""Rules about keys, notes and files that the index never reads."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress

from kbcheck.errors import InputError
from kbcheck.files.decoding import UndecodableError, conversion_advice, decode_utf8
from kbcheck.files.paths import is_within, join, name_of, parent, upwards
from kbcheck.fleet.aliases import ALIAS_FILE
from kbcheck.fleet.fleet import Fleet
from kbcheck.fleet.layout import AGENTS_FOLDER, is_base, is_note_name, is_walked, without_suffix
from kbcheck.linting.rule import FileView, LintContext, NoteView, Options, Problem
from kbcheck.note import front_matter, unread
from kbcheck.note.model import FILE_START, Key, ParseIssue, Span


def unread_files(fleet: Fleet) -> list[str]:
    def enter(directory: str) -> bool:
        return (
            is_walked(directory)
            and not fleet.base_holding(directory)
            and not is_base(fleet.snapshot, directory)
        )

    folders = [folder for base in fleet.served_bases for folder in fleet.walk(base)]
    folders += () if fleet.base_holding(fleet.root) else fleet.snapshot.walk(fleet.root, enter)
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

_JEKYLL_CONFIGS = ("_config.yml", "_config.yaml", "_config.toml")
_SPLIT_BY_JEKYLL = ("tags", "categories")


def unread_keys(view: NoteView, options: Options) -> Iterator[Problem]:
    """K03: keys that the author wrote and the index never reads."""
    if view.note.unread:
        yield from _unread(view)
    if view.note.fields:
        yield from _spaced_tags(view)
    if view.note.has_false_title and not view.is_exempt:
        message = f"`{view.note.title}` is indexed as the title, though it is a line of a comment or of code"
        advice = "put the note's own `# Title` above it; the first line that starts with `# ` is the one read"
        yield Problem(view.header_span, message, advice, subject=FALSE_TITLE, overrides=False)


def _spaced_tags(view: NoteView) -> Iterator[Problem]:
    """`tags: ruby docker` is two tags to Jekyll and Obsidian, and one to Hugo or Hexo."""
    for field in view.note.fields:
        if field.name.lower() in _SPLIT_BY_JEKYLL and " " in field.value:
            key = next((key for key in view.note.keys if key.span[:2] == field[2:4]), None)
            if not key or key.text != field.value or any(one.line == key.line for one in view.note.unread):
                continue
            tags = key.text.split()
            folder = parent(view.fleet_view.fleet.paths[view.id])
            if all(tag[0] == "#" for tag in tags) or view.fleet_view.shared(_splits_tags, folder):
                message = f"`{key.text}` is indexed as one phrase, not as {len(tags)} tags"
                advice = f"write them as a list, `[{', '.join(map(_listed, tags))}]`; `kbcheck --fix` does it"
                yield Problem(key.span, message, advice, subject=SPACED_TAGS, explains=(key,))


def _listed(tag: str) -> str:
    return f'"{tag}"' if tag[0] == "#" else tag


def _splits_tags(fleet_view: LintContext, folder: str) -> bool:
    for directory in upwards(folder):
        files, directories = fleet_view.fleet.snapshot.listing(directory)
        if any(name in files for name in _JEKYLL_CONFIGS):
            # Hexo's config has the same name, and its pages are under `source`.
            return not f"{folder}/".startswith(join(directory, "source/"))
        if ".obsidian" in directories:
            return True
    return False


def _unread(view: NoteView) -> Iterator[Problem]:

    spread = (unread.WRAPPED, unread.BULLET_LIST, unread.SEPARATOR, front_matter.HASH_COMMENT)
    groups: dict[object, list[ParseIssue]] = {}
    for issue in view.note.unread:
        # A map or a README may show other notes' lines, and need have none of its own.
        is_shown = not view.note.keys or issue.cause in (unread.BELOW_SECTION, unread.SECOND_LABEL)
        if not (view.is_exempt and is_shown):
            groups.setdefault(issue.cause if issue.cause in spread else issue, []).append(issue)
    on_the_line = (
        *(unread.SEPARATOR, unread.JOINED_LABEL, unread.COMMENT_ON_LINE, unread.FENCED_LABEL),
        front_matter.FIELD_SEPARATOR,
    )
    for issues in groups.values():
        first = issues[0]
        garbled = _keys_touching(view.note.keys, issues) if first.cause in on_the_line else ()
        wording = _describe_field(issues) or _describe(view, issues)
        loses_keys = not view.note.keys or first.cause not in (unread.COMMENT_ON_LINE, unread.JOINED_LABEL)
        yield Problem(Span(*first[2:]), *wording, subject=first.cause, explains=garbled, overrides=loses_keys)


def _keys_touching(keys: tuple[Key, ...], issues: list[ParseIssue]) -> tuple[Key, ...]:
    line = issues[0].line
    columns = {at for issue in issues if issue.line == line for at in range(*issue[3:])}
    return tuple(key for key in keys if key.line == line and not columns.isdisjoint(range(*key.span[1:])))


def _describe_field(issues: list[ParseIssue]) -> tuple[str, str] | None:
    first, more = issues[0], len(issues) - 1
    match first.cause:
        case front_matter.HASH_COMMENT:
            rest = f", nor are {more} more" if more > 1 else ", nor is one more" * more
            message = f"`#` starts a comment in YAML, so `{first.detail}` is never read{rest}"
            return message, "put the key in quotes, or leave the `#` out"
        case front_matter.FIELD_SEPARATOR:
            where = "within one item of a list" if first.detail == "," else "in front matter"
            mark = f"`{first.detail}`" if first.detail.strip() else "a tab"
            message = f"{mark} does not separate keys {where}, so these are read as one"
            return message, "make each key an item of a list, or put the keys in one text with commas"
        case front_matter.NOT_TEXT:
            message = f"`{first.detail}` starts a nested field here, so it is not read as a key"
            return message, "quote a key that holds `: `, or name the nested field, with a dot, in keys-from"
        case front_matter.OTHER_FIELD:
            message = f"keys are read from `{first.detail}`, so the ones in this field are never read"
            return message, f"move them to `{first.detail}`, or add this field to keys-from"
        case front_matter.NOT_AT_TOP:
            message = "front matter counts only at the top of the file, so these keys are never read"
            return message, f"move what is above this `{first.detail}` to below the front matter"
    return None


def _describe(view: NoteView, issues: list[ParseIssue]) -> tuple[str, str]:

    first, more = issues[0], len(issues) - 1
    here = f"this line and {more} more" if more else "this line"
    move = "move them onto the Search for line, with commas between them"
    match first.cause:
        case unread.WRAPPED:
            message = f"the keys wrap onto {here}, and only the Search for line itself is read"
            return message, "join them into one line, however long; `kbcheck --fix` does it"
        case unread.BULLET_LIST:
            return f"the keys on {here} are in a list under the label, which is never read", move
        case unread.SECOND_LABEL:
            return "these keys are on a second Search for line, and only the first is read", move
        case unread.BELOW_SECTION:
            message = "these keys are below a `##` heading, where they are never read"
            return (
                message,
                move if view.note.keys else "move the line up, between the title and the first `##`",
            )
        case unread.FENCED_LABEL:
            message = "this example is read as the note's keys: above the first `##`, a fence hides nothing"
            return message, "put the real Search for line above it, or move the example below a `##` heading"
        case unread.MISSPELT_LABEL:
            message = f"`{first.detail}` is not the Search for label, so its keys are never read"
            return (
                message,
                move if view.note.keys else "write the label as **Search for:** or **Buscar por:**",
            )
        case unread.SEPARATOR:
            mark = f"`{first.detail}`" if first.detail.strip() else "a space"
            return f"{mark} does not separate keys, so these are read as one", "put commas between them"
        case unread.JOINED_LABEL:
            message = f"`{first.detail}` has run into the line before it, so it is read as part of that line"
            return message, "start it on a line of its own, after a blank line"
    return "a comment on the Search for line is read as part of the keys", "move it to the line above"


def unreadable_note(view: NoteView | FileView, options: Options) -> Iterator[Problem]:
    """K11: a note, a part of one, or an alias file that cannot be read."""
    if isinstance(view, FileView):
        yield from _in_alias_file(view.fleet_view.fleet, view.path)
    elif view.note.faults:
        yield from _in_note(view)


def _in_alias_file(fleet: Fleet, path: str) -> Iterator[Problem]:
    try:
        decode_utf8(fleet.snapshot.read(path))
    except UndecodableError as error:
        from kbcheck.note.header import UNDECODABLE

        yield Problem(Span(error.line, 1, 1), error.reason, _conversion(fleet, path), subject=UNDECODABLE)


def _conversion(fleet: Fleet, path: str) -> str:
    return conversion_advice(fleet.snapshot.read(path), fleet.workspace.shown(path))


def _in_note(view: NoteView) -> Iterator[Problem]:
    for fault in view.note.faults:
        yield Problem(Span(*fault[2:]), fault.detail, _advice(view, fault), subject=fault.cause)


def _advice(view: NoteView, fault: ParseIssue) -> str:
    from kbcheck.note.header import (
        BAD_FRONT_MATTER,
        BINARY,
        LINE_TOO_LONG,
        MERGE_CONFLICT,
        TOO_LARGE,
        UNDECODABLE,
    )

    if fault.cause == UNDECODABLE:
        fleet = view.fleet_view.fleet
        with suppress(InputError):
            return _conversion(fleet, fleet.paths[view.id])
    if fault.detail.endswith("line closes it"):
        return "add that line below the last field"
    if fault.detail.startswith("the front matter"):  # any other syntax is named
        return "mend the YAML; quote a value that holds `: ` or starts with a symbol"
    return {
        TOO_LARGE: "split it into notes of one subject each",
        UNDECODABLE: "check that it can be opened",
        BINARY: "give it another extension, or restore its text",
        LINE_TOO_LONG: "keep the keys that people would ask with, and move the rest to the body",
        BAD_FRONT_MATTER: "mend it at this place",
        MERGE_CONFLICT: "resolve the conflict, keeping one Search for line",
    }[fault.cause]


def unread_file(view: FileView, options: Options) -> Iterator[Problem]:
    """K13: a file that was written for `kb`, under a name or in a place that `kb` never reads."""
    fleet, path = view.fleet_view.fleet, view.path
    name = name_of(path)
    if is_note_name(path):
        note = fleet.note_cache.note(fleet.snapshot, path, fleet.snapshot.content_id(path))
        if note.keys:
            yield Problem(
                note.label or note.keys[0].span,
                "this file has keys, but kb reads only `.md` files, so no question finds it",
                f"rename it to `{without_suffix(name)}.md`",
            )
    elif any(line.strip() and not line.lstrip().startswith("#") for line in fleet.lines(path)):
        base = fleet.base_holding(path) or next(iter(fleet.served_bases), None)
        home = join(base.directory, ALIAS_FILE) if base else ALIAS_FILE
        move = "move its lines into" if fleet.snapshot.has(home) else "move it to"
        yield Problem(
            FILE_START,
            f"these aliases are never read: kb looks only for `{ALIAS_FILE}` at the top of each base",
            f"{move} {fleet.workspace.shown(home)}; aliases in any base serve the whole fleet",
        )
