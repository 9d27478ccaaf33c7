"""The check that every safe fix passes before it is written or offered to an editor."""

from __future__ import annotations

import re

from kbcheck.note import unread
from kbcheck.note.header import SEARCH_LABELS, label_of
from kbcheck.note.key_lists import is_surely_keys, is_terse_list
from kbcheck.note.model import DEAD, SEARCH_FOR, Key, Note, ParseIssue
from kbcheck.suggest.edit.text import EditableText

_LABELLED = (unread.SECOND_LABEL, unread.BELOW_SECTION, unread.MISSPELT_LABEL)


def is_safe(before_text: EditableText, before: Note, after_text: EditableText, after: Note) -> bool:
    """Whether the note can still be read, keeps each line of its body, and is found by all that found it."""
    if after.faults:
        return False
    remaining = iter(after_text.lines)
    keeps_body = all(line in remaining for line in _body_lines(before_text, before))
    return keeps_body and all(_still_finds(key, after) for key in _working_keys(before_text, before))


def _body_lines(text: EditableText, note: Note) -> list[str]:
    """Return the filled lines that are not front matter and do not, beyond doubt, hold keys."""
    header = {issue.line for issue in note.unread if _holds_keys(text.lines[issue.line - 1], issue, note)}
    if note.label:
        header.add(note.label.line)
    below = enumerate(text.lines[note.front_matter_end :], note.front_matter_end + 1)
    return [line for number, line in below if number not in header and _says_something(line)]


def _says_something(line: str) -> bool:
    """False for an empty line, and for a label whose keys are listed under it."""
    is_label = ":" in line and label_of(line) in SEARCH_LABELS
    return bool(line.partition(":")[2].strip("*_ \t") if is_label else line.strip())


def _holds_keys(line: str, issue: ParseIssue, note: Note) -> bool:
    keys = line[issue.column - 1 : issue.end_column - 1]
    if issue.cause == unread.WRAPPED:
        return is_surely_keys(keys) or is_surely_keys(f"`{keys}")
    if issue.cause == unread.BULLET_LIST:
        is_numbered = line.lstrip()[0].isdigit()
        return is_surely_keys(keys) and ("`" in keys or not is_numbered)
    if issue.cause in _LABELLED and issue.column > 1:
        # A sentence may open with "Search for:", but not in bold.
        is_vouched_for = bool(re.match(r"\s*(?:[-*+] +)?[*_]\S", line)) or not note.keys
        return is_surely_keys(keys) and (is_vouched_for or "`" in keys or is_terse_list(keys))
    return True


def _working_keys(text: EditableText, note: Note) -> list[Key]:
    """Return the indexed keys, less the first half of one whose backticks close on the next line."""
    keys = [key for key in note.keys if key.kind != DEAD]
    on_line = [key for key in note.keys if key.source == SEARCH_FOR]
    if on_line and text.lines[on_line[-1].line - 1].count("`") % 2 == 1:
        return [key for key in keys if key != on_line[-1]]
    return keys


def _still_finds(key: Key, note: Note) -> bool:
    """Whether the key, asked as a question, matches one of the note's keys."""
    return any(other.kind != DEAD and f" {other.term} " in f" {key.term} " for other in note.keys)
