"""The fixes that need no judgement: repeated keys dropped, and unread ones brought onto the line."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Iterator
from typing import NamedTuple

from kbcheck.fleet.fleet import Fleet
from kbcheck.linting.finding import LintFinding
from kbcheck.linting.linter import lint_files
from kbcheck.linting.request import LintRequest
from kbcheck.linting.rule import FleetView
from kbcheck.linting.rules.unread_keys import SPACED_TAGS
from kbcheck.note import unread
from kbcheck.note.meaning import is_true_repeat
from kbcheck.note.model import DEAD, SEARCH_FOR, Key, Note
from kbcheck.note.parse import parse_note
from kbcheck.suggest.edit.first_line import HouseStyle
from kbcheck.suggest.edit.front_matter_unread import FIELD_SUMMARIES, listed_tags, mend_field
from kbcheck.suggest.edit.keys import splices_for
from kbcheck.suggest.edit.safety import is_safe
from kbcheck.suggest.edit.text import EditableText, Splice
from kbcheck.suggest.edit.unread import NEEDS_JUDGEMENT, SUMMARIES, mend, shield, wraps_prose
from kbcheck.suggest.moves import Move, must_stay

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
        findings = lint_files(FleetView(current), changed, request)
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
