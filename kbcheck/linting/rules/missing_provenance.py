"""W05: front matter that does not say who wrote the note, or how far it has been worked."""

from __future__ import annotations

from collections.abc import Iterator

from kbcheck.linting.lookups.knowledge import (
    ALLOWED_VALUES,
    FRONT_MATTER_START,
    knowledge_fields,
    list_missing,
)
from kbcheck.linting.rule import NoteView, Options, Problem


def missing_provenance(view: NoteView, options: Options) -> Iterator[Problem]:
    fields = knowledge_fields(view)
    if fields is not None and not view.note.faults and (missing := list_missing(fields, (*ALLOWED_VALUES,))):
        wanted = (
            f"`{name}:` ({', '.join(ALLOWED_VALUES[name])})" for name in ALLOWED_VALUES if name not in fields
        )
        yield Problem(FRONT_MATTER_START, f"the front matter has no {missing}", f"add {' and '.join(wanted)}")
