"""K03: keys that the author wrote and the index never reads."""

from __future__ import annotations

from collections.abc import Iterator

from kbcheck.files.paths import join, parent, upwards
from kbcheck.linting.rule import FleetView, NoteView, Options, Problem
from kbcheck.note.model import Key, ParseIssue, Span

SPACED_TAGS, FALSE_TITLE = "spaced-tags", "false-title"

_JEKYLL_CONFIGS = ("_config.yml", "_config.yaml", "_config.toml")
_SPLIT_BY_JEKYLL = ("tags", "categories")


def unread_keys(view: NoteView, options: Options) -> Iterator[Problem]:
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


def _splits_tags(fleet_view: FleetView, folder: str) -> bool:
    for directory in upwards(folder):
        files, directories = fleet_view.fleet.snapshot.listing(directory)
        if any(name in files for name in _JEKYLL_CONFIGS):
            # Hexo's config has the same name, and its pages are under `source`.
            return not f"{folder}/".startswith(join(directory, "source/"))
        if ".obsidian" in directories:
            return True
    return False


def _unread(view: NoteView) -> Iterator[Problem]:
    from kbcheck.note import unread
    from kbcheck.note.front_matter import unread_fields

    spread = (unread.WRAPPED, unread.BULLET_LIST, unread.SEPARATOR, unread_fields.HASH_COMMENT)
    groups: dict[object, list[ParseIssue]] = {}
    for issue in view.note.unread:
        # A map or a README may show other notes' lines, and need have none of its own.
        is_shown = not view.note.keys or issue.cause in (unread.BELOW_SECTION, unread.SECOND_LABEL)
        if not (view.is_exempt and is_shown):
            groups.setdefault(issue.cause if issue.cause in spread else issue, []).append(issue)
    on_the_line = (
        *(unread.SEPARATOR, unread.JOINED_LABEL, unread.COMMENT_ON_LINE, unread.FENCED_LABEL),
        unread_fields.FIELD_SEPARATOR,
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
    from kbcheck.note.front_matter import unread_fields

    first, more = issues[0], len(issues) - 1
    match first.cause:
        case unread_fields.HASH_COMMENT:
            rest = f", nor are {more} more" if more > 1 else ", nor is one more" * more
            message = f"`#` starts a comment in YAML, so `{first.detail}` is never read{rest}"
            return message, "put the key in quotes, or leave the `#` out"
        case unread_fields.FIELD_SEPARATOR:
            where = "within one item of a list" if first.detail == "," else "in front matter"
            mark = f"`{first.detail}`" if first.detail.strip() else "a tab"
            message = f"{mark} does not separate keys {where}, so these are read as one"
            return message, "make each key an item of a list, or put the keys in one text with commas"
        case unread_fields.NOT_TEXT:
            message = f"`{first.detail}` starts a nested field here, so it is not read as a key"
            return message, "quote a key that holds `: `, or name the nested field, with a dot, in keys-from"
        case unread_fields.OTHER_FIELD:
            message = f"keys are read from `{first.detail}`, so the ones in this field are never read"
            return message, f"move them to `{first.detail}`, or add this field to keys-from"
        case unread_fields.NOT_AT_TOP:
            message = "front matter counts only at the top of the file, so these keys are never read"
            return message, f"move what is above this `{first.detail}` to below the front matter"
    return None


def _describe(view: NoteView, issues: list[ParseIssue]) -> tuple[str, str]:
    from kbcheck.note import unread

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
