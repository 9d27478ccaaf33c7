"""K10: a suppression comment that does nothing."""

from __future__ import annotations

from collections.abc import Iterator

from kbcheck.linting.registry import describe_unknown_rule, rule_named
from kbcheck.linting.rule import NoteView, Options, Problem
from kbcheck.note.model import Span

_FORMS = (
    'write `kbcheck-disable-next-line W07`, `kbcheck-disable-key W07 "the key"` or `kbcheck-disable-file W07`'
)


def check(view: NoteView, options: Options) -> Iterator[Problem]:
    for comment in view.note.suppressions:
        span, subject = Span(*comment[3:]), f"{comment.rule} {comment.key}".strip()
        if not comment.rule:
            yield Problem(span, "this comment is malformed or names no rule, so it silences nothing", _FORMS)
        elif (rule := rule_named(comment.rule)) is None:
            message, _, hint = describe_unknown_rule(comment.rule).rpartition("; ")
            yield Problem(span, message, f"{hint} (a reason goes after `--`)", subject=subject)
        elif rule.code in view.running:
            where = f"on line {comment.covers_line}" if comment.covers_line else "in this note"
            about = f" for `{comment.key}`" if comment.key else ""
            message = f"there is no {rule.code} to silence{about} {where}"
            yield Problem(span, message, f"remove `{comment.rule}` from the comment", subject=subject)
