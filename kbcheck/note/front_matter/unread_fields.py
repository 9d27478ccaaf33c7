"""Keys that the author wrote in front matter and the index never reads."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterator

from kbcheck.note.front_matter.block import YAML
from kbcheck.note.front_matter.source import LABEL_FIELD, FrontMatterText
from kbcheck.note.front_matter.tree import WrittenField, by_dotted_name
from kbcheck.note.model import ALIAS_FIELDS, TAG_FIELDS, Key, ParseIssue, last_name
from kbcheck.note.near_labels import is_within_one_slip
from kbcheck.note.separators import separator_in_field

HASH_COMMENT = "hash-comment"  # the span and detail are the comment
FIELD_SEPARATOR = "field-separator"  # detail: the separator; the span is the key that it makes
NOT_TEXT = "not-text"  # a mapping where a key should be; detail: its first name
OTHER_FIELD = "other-field"  # misspelt, or nested elsewhere; detail: the field that is read
NOT_AT_TOP = "not-at-top"  # the span is the opening fence

_COMMENT = r"(#[^\s#].*)"  # a remark has a space after its `#`, and a hashtag has none
_HASHTAGS = r"#[^\s#,]+(?:[ ,]+#[^\s#,]+)*"
_SHORTEST_NAME_TO_SPELL = 7  # `tabs` is no slip for `tags`


def find_unread_fields(
    source: FrontMatterText, written: list[WrittenField], keys: tuple[Key, ...], key_fields: Collection[str]
) -> tuple[ParseIssue, ...]:
    """`key_fields` names, in lower case, the fields whose keys are read."""
    fields = [(name.lower(), field) for name, field in by_dotted_name(written)]
    absent = sorted(set(key_fields) - {key.source.lower() for key in keys})
    issues: list[ParseIssue] = []
    for name, field in fields:
        if name in key_fields:
            issues += _run_together(source, name, field)
            if source.syntax == YAML and "#" in source.text:
                issues += _commented_out(source, name, field)
            if not any(other.startswith(f"{name}.") for other in key_fields):
                issues += _mappings(source, field)
        elif field.scalar or field.items:
            meant = (one for one in absent if _is_meant_as(name, field, one, has_keys=bool(keys)))
            issues += [ParseIssue(OTHER_FIELD, one, *source.span(field.name)) for one in meant][:1]
    return tuple(issues)


def are_hashtags(text: str) -> bool:
    return bool(re.fullmatch(_HASHTAGS, text))


def _run_together(source: FrontMatterText, name: str, field: WrittenField) -> Iterator[ParseIssue]:
    # Someone who wrote several items knows how to part them, and an alias may be any title.
    is_item = not field.scalar
    if is_item and (len(field.items) != 1 or name in ALIAS_FIELDS):
        return
    entries = list(source.entries(field))
    for text, span in entries:
        is_whole = span.end_column - span.column == len(text)
        if is_whole and (mark := separator_in_field(text, len(entries) == 1, is_item)):
            yield ParseIssue(FIELD_SEPARATOR, mark, *span)


def _commented_out(source: FrontMatterText, name: str, field: WrittenField) -> Iterator[ParseIssue]:
    comments: list[re.Match[str] | None] = []
    for scalar in (field.scalar,) if field.scalar else field.items:
        after = None if scalar.style else re.compile(rf"[ \t]+{_COMMENT}").match(source.text, scalar.end)
        if after and (
            scalar.value.endswith(",")
            or after[1][1].isdigit()
            or (last_name(name) in TAG_FIELDS and field.scalar and are_hashtags(after[1].rstrip()))
        ):
            comments.append(after)
    if not field.scalar:
        # The lines of the list go on until one that is no item, comment or blank.
        at = field.name.end
        rest = re.compile(r".*(?:\n[ \t]*(?:[-#].*)?$)*", re.MULTILINE).match(source.text, at)
        item = re.compile(rf"(?m)^[ \t]*-[ \t]+{_COMMENT}")
        comments += item.finditer(source.text, at, rest.end() if rest else at)
        if not (comments or field.items or field.children or field.listed):
            comments.append(re.compile(rf"[ \t]*:[ \t]+{_COMMENT}").match(source.text, at))
    for comment in filter(None, comments):
        text, start = comment[1].rstrip(), comment.start(1)
        yield ParseIssue(HASH_COMMENT, text, *source.positions.span(start, start + len(text)))


def _mappings(source: FrontMatterText, field: WrittenField) -> Iterator[ParseIssue]:
    inner = field.children or field.listed
    if inner and not any(one.name.value == LABEL_FIELD for one in field.listed):
        yield ParseIssue(NOT_TEXT, inner[0].name.value, *source.span(inner[0].name))


def _is_meant_as(name: str, field: WrittenField, key_field: str, has_keys: bool) -> bool:
    written, meant = last_name(name), last_name(key_field)
    is_list = bool(field.items) or bool(field.scalar and "," in field.scalar.value)
    if name.removesuffix(written) != key_field.removesuffix(meant):
        is_a_themes_own = written in TAG_FIELDS and written != name  # such as `params.tags`
        return written == meant and is_list and not has_keys and not is_a_themes_own
    if meant in (f"{written}s", f"{written}es"):
        return is_list or (len(meant) >= _SHORTEST_NAME_TO_SPELL and not has_keys)
    return len(meant) >= _SHORTEST_NAME_TO_SPELL and is_within_one_slip(written, meant)
