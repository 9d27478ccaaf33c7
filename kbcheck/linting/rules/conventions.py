"""Rules of house style: provenance, stages, dashes and idle suppression comments."""

import re
from collections.abc import Iterator

from kbcheck.linting.rule import ERROR, WARNING, Finding, IdleComment, NoteView, Options, rule
from kbcheck.note.markdown import MarkdownSpans
from kbcheck.note.model import Field, Span
from kbcheck.spelling import nearest

_FRONT_MATTER_START = Span(1, 1, 4)
_ALLOWED_VALUES = {
    "provenance": ("human", "agent", "external"),
    "stage": ("raw", "captured", "distilled", "derived"),
}

_KNOWLEDGE_FOLDERS = frozenset({"knowledge", "conhecimento"})


def _knowledge_fields(view: NoteView) -> dict[str, Field] | None:
    """Return the fields by lower-case name, or None unless it is a knowledge note with front matter."""
    if not view.note.front_matter_end or _KNOWLEDGE_FOLDERS.isdisjoint(view.id.split("/")[1:-1]):
        return None
    return {field.name.lower(): field for field in view.note.fields}


def _list_missing(fields: dict[str, Field], names: tuple[str, ...]) -> str:
    return " or ".join(f"`{name}`" for name in names if name not in fields)


@rule("E04", "illegal-front-matter", ERROR)
def illegal_front_matter(view: NoteView, options: Options) -> Iterator[Finding]:
    """Report a provenance or a stage that is none of the known ones."""
    for name, field in (_knowledge_fields(view) or {}).items():
        if name in _ALLOWED_VALUES and field.value.lower() not in _ALLOWED_VALUES[name]:
            *others, last = allowed = _ALLOWED_VALUES[name]
            near = nearest(field.value, allowed)
            yield Finding(
                field.span,
                f"`{field.value}` is not a {name}" if field.value else f"`{name}` must be one word",
                f"did you mean `{near}`?" if near else f"write {', '.join(others)} or {last}",
                subject=f"{name}: {field.value}",
            )


_ADVICE = {
    "—": ("an em dash", "use a comma, a colon or a full stop"),
    "–": ("an en dash", "use a hyphen, or `to` in a range"),
}
_CONTEXT_CHARS = 12
# Such a line quotes a source's title, and `kb` holds it to the source's record letter for letter.
_BIBLIOGRAPHY = r"\s*[-*+] +\[src:\w+\]"


@rule("W03", "long-dash", WARNING, is_default=False)
def long_dash(view: NoteView, options: Options) -> Iterator[Finding]:
    """Report an em or en dash, in a house style that has none."""
    markup = MarkdownSpans(view.fleet.lines(view.path), view.note.front_matter_end)
    for index, line in enumerate(markup.lines):
        if line.isascii() or markup.is_code(index) or re.match(_BIBLIOGRAPHY, line):
            continue
        if dash := next((part for part in re.finditer("`[^`]*`|([—–])+", line) if part[1]), None):
            name, advice = _ADVICE[dash[0][0]]
            start, end = dash.span()
            around = line[max(start - _CONTEXT_CHARS, 0) : end + _CONTEXT_CHARS]
            span = Span(index + 1, start + 1, end + 1)
            yield Finding(span, f"{name} is against the house style", advice, subject=around)


@rule("W05", "missing-provenance", WARNING, is_default=False)
def missing_provenance(view: NoteView, options: Options) -> Iterator[Finding]:
    """Report front matter that does not say who wrote the note, or how far it has been worked."""
    fields = _knowledge_fields(view)
    if (
        fields is not None
        and not view.note.faults
        and (missing := _list_missing(fields, (*_ALLOWED_VALUES,)))
    ):
        wanted = (
            f"`{name}:` ({', '.join(_ALLOWED_VALUES[name])})"
            for name in _ALLOWED_VALUES
            if name not in fields
        )
        yield Finding(
            _FRONT_MATTER_START, f"the front matter has no {missing}", f"add {' and '.join(wanted)}"
        )


@rule("W04", "ungraded-source", WARNING, is_default=False)
def ungraded_source(view: NoteView, options: Options) -> Iterator[Finding]:
    """Report a note from a source, with no word on how far or how long to trust it."""
    fields = _knowledge_fields(view) or {}
    source = fields.get("source") or fields.get("type")
    if source and not view.note.faults and (missing := _list_missing(fields, ("evidence_tier", "valid_for"))):
        yield Finding(
            source.span,
            f"the note has a `{source.name}` but no {missing}",
            "say how strong the evidence is in `evidence_tier`, and how long it holds in `valid_for`",
        )


_FORMS = (
    'write `kbcheck-disable-next-line W07`, `kbcheck-disable-key W07 "the key"` or `kbcheck-disable-file W07`'
)


@rule("K10", "unused-suppression", WARNING, reads="suppressions")
def unused_suppression(idle: IdleComment, options: Options) -> Iterator[Finding]:
    """Report a suppression comment that does nothing."""
    comment = idle.comment
    span, subject = comment.span, f"{comment.rule} {comment.key}".strip()
    if not comment.rule:
        yield Finding(span, "this comment is malformed or names no rule, so it silences nothing", _FORMS)
    elif idle.code is None:
        advice = f"{idle.hint} (a reason goes after `--`)"
        yield Finding(span, f"`{comment.rule}` names no rule", advice, subject=subject)
    else:
        where = f"on line {comment.covers_line}" if comment.covers_line else "in this note"
        about = f" for `{comment.key}`" if comment.key else ""
        message = f"there is no {idle.code} to silence{about} {where}"
        yield Finding(span, message, f"remove `{comment.rule}` from the comment", subject=subject)
