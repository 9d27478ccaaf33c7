"""The fixes that need no judgement, and the check that each passes before it is written or offered."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterable, Iterator
from typing import NamedTuple

from kbcheck.fix.edit import EditableText, Splice
from kbcheck.fix.key_edits import HouseStyle, splices_for
from kbcheck.fix.result import Move, must_stay
from kbcheck.fix.unread import (
    FIELD_SUMMARIES,
    NEEDS_JUDGEMENT,
    SUMMARIES,
    listed_tags,
    mend,
    mend_field,
    shield,
    wraps_prose,
)
from kbcheck.fleet.fleet import Fleet
from kbcheck.linting.linter import lint_files
from kbcheck.linting.rule import LintContext, LintFinding
from kbcheck.linting.rules.unread import SPACED_TAGS
from kbcheck.linting.targets import LintRequest
from kbcheck.note import unread
from kbcheck.note.header import SEARCH_LABELS, label_of
from kbcheck.note.key_lists import is_surely_keys, is_terse_list
from kbcheck.note.meaning import is_true_repeat
from kbcheck.note.model import DEAD, SEARCH_FOR, Key, Note, ParseIssue
from kbcheck.note.parse import parse_note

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


REPEATED, UNREAD = "K01", "K03"

_MOST_ROUNDS = 40
_MERGING = (
    *(unread.WRAPPED, unread.BULLET_LIST, unread.SECOND_LABEL, unread.JOINED_LABEL),
    *(unread.MISSPELT_LABEL, unread.BELOW_SECTION),
)


class Mended(NamedTuple):
    data: bytes
    steps: list[tuple[str, str]]  # each rule's code, with what was done


def mend_notes(
    fleet: Fleet,
    findings: Iterable[LintFinding],
    request: LintRequest,
    codes: Collection[str],
    is_bold: bool = False,
) -> dict[str, Mended]:
    """By note id. `is_bold` adds the mends that someone should look at first."""
    mended: dict[str, Mended] = {}
    current = fleet
    for _ in range(_MOST_ROUNDS):
        by_note: dict[str, list[LintFinding]] = {}
        for finding in findings:
            if finding.code in codes and finding.note_id in fleet.paths:
                by_note.setdefault(finding.note_id or "", []).append(finding)
        changed = []
        for note_id, found in by_note.items():
            if step := _mend_once(current, note_id, found, is_bold):
                earlier = mended[note_id].steps if note_id in mended else []
                mended[note_id] = Mended(step.data, list(dict.fromkeys(earlier + step.steps)))
                changed.append(fleet.paths[note_id])
        if not changed:
            break
        current = fleet.patched({fleet.paths[note_id]: one.data for note_id, one in mended.items()})
        findings = lint_files(LintContext(current), changed, request)
    return mended


def repeated_key(note: Note, key: Key, stopwords: frozenset[str]) -> Key | None:
    """The earlier key that makes it needless. `4-bit mode` is indexed as `8-bit mode`, yet is no repeat."""
    alike = (one for one in note.keys if one.term == key.term and one.span < key.span)
    repeated = (one for one in alike if _repeats(key, one, stopwords))
    return None if must_stay(key, note.keys) else next(repeated, None)


def _repeats(key: Key, earlier: Key, stopwords: frozenset[str]) -> bool:
    if (key.source, key.kind) != (earlier.source, earlier.kind):
        return False
    if key.kind == DEAD:  # too little is left of it to compare
        return key.text.casefold() == earlier.text.casefold()
    return is_true_repeat(key.text, earlier.text, stopwords)


def _mend_once(fleet: Fleet, note_id: str, findings: list[LintFinding], is_bold: bool) -> Mended | None:
    path, note = fleet.paths[note_id], fleet.note(note_id)
    if note.faults:
        return None
    document = EditableText(fleet.snapshot.read(path))
    for cause, summary, splices in _unread_mends(document, note, findings, is_bold):
        data = document.spliced(splices)
        after = parse_note(data, fleet.settings.reading)
        if data != document.data and is_safe(document, note, EditableText(data), after):
            mended = Mended(data, [(UNREAD, summary)])
            return _tidied(fleet, path, mended, note, after) if cause in _MERGING else mended
    places = {(finding.line, finding.column) for finding in findings if finding.code == REPEATED}
    return _without_repeats(fleet, document, note, [key for key in note.keys if key.span[:2] in places])


def _unread_mends(
    document: EditableText, note: Note, findings: list[LintFinding], is_bold: bool
) -> Iterator[tuple[str, str, list[Splice]]]:
    """Each cause with its summary and its mend, in the order to try them."""
    places = {
        (finding.line, finding.column): finding.subject for finding in findings if finding.code == UNREAD
    }
    issues = [one for one in note.unread if (one.line, one.column) in places]
    for summaries, mender in ((SUMMARIES, mend), (FIELD_SUMMARIES, mend_field)):
        for cause, summary in summaries.items():
            if is_bold or cause not in NEEDS_JUDGEMENT:
                yield from (
                    (cause, summary, mender(document, note, one)) for one in issues if one.cause == cause
                )
    for place, cause in places.items():
        if cause == SPACED_TAGS:
            yield cause, "write the tags as a list", listed_tags(document, note, *place)


def _tidied(fleet: Fleet, path: str, merged: Mended, before: Note, after: Note) -> Mended:
    """Without the repeats that merging two lines made, and safe from being wrapped again."""
    had = sum(key.source == SEARCH_FOR for key in before.keys)
    gained = [key for key in after.keys if key.source == SEARCH_FOR][had:]
    if shorter := _without_repeats(fleet, EditableText(merged.data), after, gained):
        merged = Mended(shorter.data, merged.steps + shorter.steps)
    document = EditableText(merged.data)
    if wraps_prose(fleet.snapshot, path) and (splices := shield(document, after, path)):
        step = UNREAD, f"add {splices[0].replacement.strip()}"
        return Mended(document.spliced(splices), [*merged.steps, step])
    return merged


def _without_repeats(fleet: Fleet, document: EditableText, note: Note, suspects: list[Key]) -> Mended | None:
    repeats = [key for key in suspects if repeated_key(note, key, fleet.stopwords)]
    if not repeats:
        return None
    moves = [Move("", key, None, REPEATED, "") for key in repeats]
    removals = [splice for one in splices_for(document, note, moves, HouseStyle())[0] for splice in one]
    data, gone = document.spliced(removals), set(repeats)
    after = parse_note(data, fleet.settings.reading)
    kept = [key.text for key in note.keys if key not in gone]
    if [key.text for key in after.keys] != kept or not is_safe(document, note, EditableText(data), after):
        return None
    return Mended(data, [(REPEATED, f"drop the repeated `{key.text}`") for key in repeats])
