"""K10: a suppression comment that does nothing."""

from __future__ import annotations

from collections.abc import Iterator

from kbcheck.linting.rule import IdleComment, Options, Problem
from kbcheck.note.model import Span

_FORMS = (
    'write `kbcheck-disable-next-line W07`, `kbcheck-disable-key W07 "the key"` or `kbcheck-disable-file W07`'
)


def unused_suppression(idle: IdleComment, options: Options) -> Iterator[Problem]:
    comment = idle.comment
    span, subject = Span(*comment[3:6]), f"{comment.rule} {comment.key}".strip()
    if not comment.rule:
        yield Problem(span, "this comment is malformed or names no rule, so it silences nothing", _FORMS)
    elif idle.code is None:
        advice = f"{idle.hint} (a reason goes after `--`)"
        yield Problem(span, f"`{comment.rule}` names no rule", advice, subject=subject)
    else:
        where = f"on line {comment.covers_line}" if comment.covers_line else "in this note"
        about = f" for `{comment.key}`" if comment.key else ""
        message = f"there is no {idle.code} to silence{about} {where}"
        yield Problem(span, message, f"remove `{comment.rule}` from the comment", subject=subject)
