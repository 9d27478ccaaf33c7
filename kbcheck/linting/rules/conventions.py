"""Rules of house style: provenance, stages, dashes and idle suppression comments."""

from __future__ import annotations

import re
from collections.abc import Iterator

from kbcheck.linting.rule import IdleComment, NoteView, Options, Problem
from kbcheck.note.markdown import MarkdownSpans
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


def illegal_front_matter(view: NoteView, options: Options) -> Iterator[Problem]:
    """E04: a provenance or a stage that is none of the known ones."""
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


_ADVICE = {
    "—": ("an em dash", "use a comma, a colon or a full stop"),
    "–": ("an en dash", "use a hyphen, or `to` in a range"),
}
_CONTEXT_CHARS = 12


def long_dash(view: NoteView, options: Options) -> Iterator[Problem]:
    """W03: an em or en dash, in a house style that has none."""
    fleet = view.fleet_view.fleet
    markup = MarkdownSpans(fleet.lines(fleet.paths[view.id]), view.note.front_matter_end)
    for index, line in enumerate(markup.lines):
        if line.isascii() or markup.is_code(index):
            continue
        for found in re.finditer("`[^`]*`|[—–]+", line):
            if found[0][0] in _ADVICE:
                name, advice = _ADVICE[found[0][0]]
                start, end = found.span()
                context = line[max(start - _CONTEXT_CHARS, 0) : end + _CONTEXT_CHARS]
                yield Problem(
                    Span(index + 1, start + 1, end + 1),
                    f"{name} is against the house style",
                    advice,
                    subject=context,
                )
                break


def missing_provenance(view: NoteView, options: Options) -> Iterator[Problem]:
    """W05: front matter that does not say who wrote the note, or how far it has been worked."""
    fields = knowledge_fields(view)
    if fields is not None and not view.note.faults and (missing := list_missing(fields, (*ALLOWED_VALUES,))):
        wanted = (
            f"`{name}:` ({', '.join(ALLOWED_VALUES[name])})" for name in ALLOWED_VALUES if name not in fields
        )
        yield Problem(FRONT_MATTER_START, f"the front matter has no {missing}", f"add {' and '.join(wanted)}")


def ungraded_source(view: NoteView, options: Options) -> Iterator[Problem]:
    """W04: a note from a source, with no word on how far or how long to trust it."""
    fields = knowledge_fields(view) or {}
    source = fields.get("source") or fields.get("type")
    if source and not view.note.faults and (missing := list_missing(fields, ("evidence_tier", "valid_for"))):
        yield Problem(
            Span(*source[2:]),
            f"the note has a `{source.name}` but no {missing}",
            "say how strong the evidence is in `evidence_tier`, and how long it holds in `valid_for`",
        )


_FORMS = (
    'write `kbcheck-disable-next-line W07`, `kbcheck-disable-key W07 "the key"` or `kbcheck-disable-file W07`'
)


def unused_suppression(idle: IdleComment, options: Options) -> Iterator[Problem]:
    """K10: a suppression comment that does nothing."""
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
