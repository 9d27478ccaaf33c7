"""Mend one reason why keys in front matter are not read. The caller reads the note again."""

from __future__ import annotations

import re

from kbcheck.note.front_matter.block import YAML, find_block
from kbcheck.note.front_matter.unread_fields import FIELD_SEPARATOR, HASH_COMMENT, are_hashtags
from kbcheck.note.model import Note, ParseIssue
from kbcheck.suggest.edit.front_matter import flow_list, spelled
from kbcheck.suggest.edit.keys import Written, parted, written_lists
from kbcheck.suggest.edit.text import EditableText, Splice

FIELD_SUMMARIES = {
    HASH_COMMENT: "put quotes around the keys that start with `#`",
    FIELD_SEPARATOR: "part the keys that were read as one",
}


def mend_field(document: EditableText, note: Note, issue: ParseIssue) -> list[Splice]:
    """Nothing where there is no sure way."""
    if issue.cause == HASH_COMMENT:
        return [edit for one in note.unread if one.cause == HASH_COMMENT for edit in _quoted(document, one)]
    keys, written = _written_at(document, note, issue.line, issue.column)
    pieces = written.key.text.split(issue.detail)
    return [parted(document, keys, written, [piece.strip() for piece in pieces if piece.strip()])]


def listed_tags(document: EditableText, note: Note, line: int, column: int) -> list[Splice]:
    """`tags: ruby docker` as `tags: [ruby, docker]`."""
    _, written = _written_at(document, note, line, column)
    quotes = len(written.enclosing_quote)
    tags = flow_list(written.key.text.split(), find_block(document.lines).syntax)
    return [Splice(written.start - quotes, written.end + quotes, tags)]


def _written_at(document: EditableText, note: Note, line: int, column: int) -> tuple[list[Written], Written]:
    lists = written_lists(document, note)
    return next((keys, one) for keys in lists for one in keys if one.key.span[:2] == (line, column))


def _quoted(document: EditableText, issue: ParseIssue) -> list[Splice]:
    """Only hashtags that are a whole value: other words after a `#` may be a remark."""
    before = document.lines[issue.line - 1][: issue.column - 1]
    if not are_hashtags(issue.detail):
        return []
    start, end = document.offset(issue.line, issue.column), document.offset(issue.line, issue.end_column)
    tags = re.split("[ ,]+", issue.detail)
    if before.strip() == "-":
        return [Splice(start, end, (document.newline + before).join(spelled(tag, YAML) for tag in tags))]
    return [Splice(start, end, flow_list(tags, YAML))] if before.rstrip().endswith(":") else []
