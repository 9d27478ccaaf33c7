"""K03: keys that the author wrote and the index never reads."""

from __future__ import annotations

from collections.abc import Iterator

from kbcheck.linting.rule import NoteView, Options, Problem
from kbcheck.note.model import Key, ParseIssue, Span


def check(view: NoteView, options: Options) -> Iterator[Problem]:
    if not view.note.unread:
        return
    from kbcheck.note import unread

    spread = (unread.WRAPPED, unread.BULLET_LIST, unread.SEPARATOR)
    groups: dict[object, list[ParseIssue]] = {}
    for issue in view.note.unread:
        # A map or a README may show other notes' lines, and need have none of its own.
        is_shown = not view.note.keys or issue.cause in (unread.BELOW_SECTION, unread.SECOND_LABEL)
        if not (view.is_exempt and is_shown):
            groups.setdefault(issue.cause if issue.cause in spread else issue, []).append(issue)
    on_the_line = (unread.SEPARATOR, unread.JOINED_LABEL, unread.COMMENT_ON_LINE, unread.FENCED_LABEL)
    for issues in groups.values():
        first = issues[0]
        garbled = _keys_touching(view.note.keys, issues) if first.cause in on_the_line else ()
        yield Problem(Span(*first[2:]), *_describe(view, issues), subject=first.cause, explains=garbled)


def _keys_touching(keys: tuple[Key, ...], issues: list[ParseIssue]) -> tuple[Key, ...]:
    line = issues[0].line
    columns = {at for issue in issues if issue.line == line for at in range(*issue[3:])}
    return tuple(key for key in keys if key.line == line and not columns.isdisjoint(range(*key.span[1:])))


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
