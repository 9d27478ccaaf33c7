"""E04: a provenance or a stage that is none of the known ones."""

from __future__ import annotations

from collections.abc import Iterator

from kbcheck.linting.lookups.knowledge import ALLOWED_VALUES, knowledge_fields
from kbcheck.linting.rule import NoteView, Options, Problem
from kbcheck.note.model import Span


def illegal_front_matter(view: NoteView, options: Options) -> Iterator[Problem]:
    for name, field in (knowledge_fields(view) or {}).items():
        if name in ALLOWED_VALUES and field.value.lower() not in ALLOWED_VALUES[name]:
            from kbcheck.spelling import nearest

            *others, last = allowed = ALLOWED_VALUES[name]
            near = nearest(field.value, allowed)
            yield Problem(
                Span(*field[2:]),
                f"`{field.value}` is not a {name}" if field.value else f"`{name}` must be one word",
                f"did you mean `{near}`?" if near else f"write {', '.join(others)} or {last}",
                subject=f"{name}: {field.value}",
            )
