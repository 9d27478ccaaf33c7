"""W04: a note from a source, with no word on how far or how long to trust it."""

from __future__ import annotations

from collections.abc import Iterator

from kbcheck.linting.lookups.knowledge import knowledge_fields, list_missing
from kbcheck.linting.rule import NoteView, Options, Problem
from kbcheck.note.model import Span


def ungraded_source(view: NoteView, options: Options) -> Iterator[Problem]:
    fields = knowledge_fields(view) or {}
    source = fields.get("source") or fields.get("type")
    if source and not view.note.faults and (missing := list_missing(fields, ("evidence_tier", "valid_for"))):
        yield Problem(
            Span(*source[2:]),
            f"the note has a `{source.name}` but no {missing}",
            "say how strong the evidence is in `evidence_tier`, and how long it holds in `valid_for`",
        )
