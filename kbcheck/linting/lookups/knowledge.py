"""The front matter of knowledge notes, the only notes that `kb` holds to its conventions."""

from __future__ import annotations

from kbcheck.linting.rule import NoteView
from kbcheck.note.model import Field, Span

FRONT_MATTER_START = Span(1, 1, 4)
ALLOWED_VALUES = {
    "provenance": ("human", "agent", "external"),
    "stage": ("raw", "captured", "distilled", "derived"),
}

_KNOWLEDGE_FOLDERS = frozenset({"knowledge", "conhecimento"})


def knowledge_fields(view: NoteView) -> dict[str, Field] | None:
    """By lower-case name. None for another kind of note, or one without front matter."""
    if not view.note.front_matter_end or _KNOWLEDGE_FOLDERS.isdisjoint(view.id.split("/")[1:-1]):
        return None
    return {field.name.lower(): field for field in view.note.fields}


def list_missing(fields: dict[str, Field], names: tuple[str, ...]) -> str:
    return " or ".join(f"`{name}`" for name in names if name not in fields)
