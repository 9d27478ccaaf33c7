"""The fixes that need no judgement: repeated keys dropped, and unread ones brought onto the line."""

from __future__ import annotations

from collections.abc import Collection, Iterable
from typing import NamedTuple

from kbcheck.fleet.fleet import Fleet
from kbcheck.linting.finding import LintFinding
from kbcheck.linting.linter import lint_files
from kbcheck.linting.request import LintRequest
from kbcheck.linting.rule import FleetView
from kbcheck.note import unread
from kbcheck.note.meaning import lost_negation, lost_qualifiers
from kbcheck.note.model import Key, Note
from kbcheck.note.parse import parse_note
from kbcheck.suggest.edit.first_line import HouseStyle
from kbcheck.suggest.edit.keys import splices_for
from kbcheck.suggest.edit.text import EditableText
from kbcheck.suggest.edit.unread import IGNORE, NEEDS_JUDGEMENT, SUMMARIES, mend, shield, wraps_prose
from kbcheck.suggest.moves import Move, must_stay

REPEATED, UNREAD = "K01", "K03"

_MOST_ROUNDS = 40
_MERGING = (unread.WRAPPED, unread.BULLET_LIST, unread.SECOND_LABEL, unread.JOINED_LABEL)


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


def is_plain_repeat(note: Note, key: Key, stopwords: frozenset[str]) -> bool:
    """`short term memory` is indexed as `long term memory` is, and is no repeat of it."""

    def sense(one: Key) -> tuple[object, ...]:
        return one.term, lost_negation(one.text, stopwords), lost_qualifiers(one.text, stopwords)

    if must_stay(key, note.keys):
        return False
    return any(one.term == key.term and one.span < key.span and sense(one) == sense(key) for one in note.keys)


def _mend_once(fleet: Fleet, note_id: str, findings: list[LintFinding], is_bold: bool) -> Mended | None:
    path, note = fleet.paths[note_id], fleet.note(note_id)
    if note.faults:
        return None
    document, reading = EditableText(fleet.snapshot.read(path)), fleet.settings.reading
    places = {(finding.line, finding.column) for finding in findings if finding.code == UNREAD}
    issues = [one for one in note.unread if (one.line, one.column) in places and one.cause in SUMMARIES]
    for issue in sorted(issues, key=lambda one: list(SUMMARIES).index(one.cause)):
        if issue.cause in NEEDS_JUDGEMENT and not is_bold:
            continue
        data = document.spliced(mend(document, note, issue))
        after = parse_note(data, reading)
        if data != document.data and not after.faults and (after.keys or not note.keys):
            steps = [(UNREAD, SUMMARIES[issue.cause])]
            if issue.cause in _MERGING and wraps_prose(fleet.snapshot, path):
                joined = EditableText(data)
                if splices := shield(joined, after):
                    data, steps = joined.spliced(splices), [*steps, (UNREAD, f"add {IGNORE}")]
            return Mended(data, steps)
    places = {(finding.line, finding.column) for finding in findings if finding.code == REPEATED}
    repeats = [
        key
        for key in note.keys
        if (key.line, key.column) in places and is_plain_repeat(note, key, fleet.stopwords)
    ]
    if not repeats:
        return None
    moves = [Move(note_id, key, None, REPEATED, "") for key in repeats]
    removals = [splice for one in splices_for(document, note, moves, HouseStyle())[0] for splice in one]
    data, gone = document.spliced(removals), set(repeats)
    after = parse_note(data, reading)
    if after.faults or [key.text for key in after.keys] != [key.text for key in note.keys if key not in gone]:
        return None
    return Mended(data, [(REPEATED, f"drop the repeated `{key.text}`") for key in repeats])
