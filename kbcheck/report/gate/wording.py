"""How every format of the gate words a finding, its cause and its scores."""

from __future__ import annotations

import os
import posixpath
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

from kbcheck.evaluation.grading import Outcome
from kbcheck.gating import result as found_in
from kbcheck.gating.comparison import FLEET_SIZE, SWAP, TIE
from kbcheck.gating.kinds import (
    BAITED,
    DEMOTED,
    LOST,
    METRIC,
    MISROUTED,
    NO_GOLD,
    OVERLAP,
    STRANDED,
    TAKEOVER,
    WEAKENED,
)
from kbcheck.gating.result import (
    ADDED,
    CHANGED,
    LEFT,
    MADE_DEAD,
    MOVED,
    REMOVED,
    UNREAD,
    Cause,
    GateRegression,
    GateResult,
    ScoreSheet,
)


def typed_path(result: GateResult, path: str) -> str:
    if os.path.isabs(result.directory):
        return posixpath.join(result.directory, path)
    if not result.directory:
        return path
    if path.startswith("../"):
        return "../" * len(result.directory.split("/")) + path
    return posixpath.relpath(f"/{path}", f"/{result.directory}")


Quote = Callable[[str], str]  # makes a user's text fit for the format

MEANINGS = {
    LOST: "the right note is no longer first",
    DEMOTED: "the right note is now only a guess",
    MISROUTED: "it now goes to the wrong agent",
    BAITED: "it now gets a confident wrong answer",
    OVERLAP: "scores tell hits from misses less well",
    NO_GOLD: "no gold is left",
    METRIC: "a ranking metric fell",
    TAKEOVER: "the key now leads to another note",
    WEAKENED: "the note is harder to find",
    STRANDED: "the text is still there, and its keys no longer lead to it",
    LEFT: "the note can no longer be found",
}
DRIFTS = {
    FLEET_SIZE: "the number of entries changed, which moves every score and the floor",
    SWAP: "two untouched notes swapped places",
    TIE: "a tie breaks the other way because a note moved",
}

_LONGEST_TEXT = 200
_TOO_WIDE = "Drop the key, or make it a phrase that only this note answers."
# What happened, and what to do about it, by the cause's part and change.
_CAUSES = {
    (found_in.KEY, ADDED): ("the key {} was added", _TOO_WIDE),
    (found_in.KEY, REMOVED): (
        "the key {} was removed",
        "Put the key back, or add one that the question uses.",
    ),
    (found_in.KEY, MADE_DEAD): (
        "the key {} is dead: without its stopwords one word is left",
        "Put the old key back, or reword this one so that it is kept.",
    ),
    (found_in.KEY, UNREAD): (
        "the key {} is no longer read",
        "Keep every key on the one `Search for:` line, parted by commas.",
    ),
    (found_in.TITLE, ADDED): ("the title now has {}", "Reword the title, or give the right note a phrase."),
    (found_in.TITLE, REMOVED): ("the title no longer has {}", "Put the word back, or add it as a key."),
    (found_in.PURPOSE, ADDED): (
        "`Exists to` now has {}",
        "Reword the line, or give the right note a phrase.",
    ),
    (found_in.PURPOSE, REMOVED): ("`Exists to` no longer has {}", "Put the word back, or add it as a key."),
    (found_in.FILE_NAME, ADDED): ("the file name now has {}", "File names are scored: choose another."),
    (found_in.FILE_NAME, REMOVED): (
        "the file name no longer has {}",
        "File names are scored: keep the word in it, or add a phrase that the question uses.",
    ),
    (found_in.ALIAS, ADDED): ("the alias {} was added", "Remove the alias, or make its left side a phrase."),
    (found_in.ALIAS, REMOVED): ("the alias {} was removed", "Put the alias back, or add its word as a key."),
    (found_in.NOTE, ADDED): ("the note was added", "Give the right note a phrase that the question uses."),
    (found_in.NOTE, REMOVED): (
        "the note is gone from the fleet",
        "Restore the note, move its keys and gold rows to another, or accept the loss.",
    ),
    (found_in.NOTE, MOVED): (
        "the note was moved from {}",
        "Give the right note a phrase that the question uses.",
    ),
    (found_in.NOTE, CHANGED): ("the note was edited", "Compare it with what it was."),
    (found_in.NOTE, UNREAD): (
        "the note's keys are no longer read: {}",
        "Mend that, and its keys count again.",
    ),
    (found_in.LAYOUT, ADDED): (
        "this file changes how the fleet is found: {}",
        "Move or rename the file, or name the fleet under `roots:` in .kbcheck.yaml.",
    ),
    (found_in.LAYOUT, REMOVED): (
        "without this file the fleet is found differently: {}",
        "Restore the file, or name the fleet under `roots:` in .kbcheck.yaml.",
    ),
    (found_in.AGENT, ADDED): ("{} became an agent", "Give the right note a phrase that the question uses."),
    (found_in.AGENT, REMOVED): ("{} is no longer an agent", "Restore its agent.txt."),
    (found_in.SETTINGS, CHANGED): ("the setting {} changed", "Undo that setting."),
    (found_in.GOLD, REMOVED): ("the gold file was removed or emptied", "Restore it, or add another."),
    (found_in.GOLD, CHANGED): (
        "the row's answer is now {}",
        "Give that note keys that the question uses, or restore the row.",
    ),
}
_UNNAMED = {
    found_in.KEY: "no key of the note is read any more",
    found_in.SETTINGS: "the fleet's settings changed",
}


def shortened(text: str) -> str:
    return text if len(text) <= _LONGEST_TEXT else text[:_LONGEST_TEXT] + "..."


def backticked(text: str) -> str:
    return f"`{shortened(text)}`"


def describe_cause(cause: Cause, quote: Quote = backticked) -> str:
    wording = _CAUSES[cause.part, cause.change][0]
    if "{}" in wording and not cause.text:
        return _UNNAMED[cause.part]
    is_sentence = cause.part == found_in.LAYOUT or (cause.part, cause.change) == (found_in.NOTE, UNREAD)
    # Such a sentence may hold a path, which only plain text can show unquoted.
    return wording.format(cause.text if is_sentence and quote is backticked else quote(cause.text))


def advice_for(cause: Cause) -> str:
    return _CAUSES[cause.part, cause.change][1]


def place_of(cause: Cause, path: str | None = None) -> str:
    return f"{path or cause.path}:{cause.span.line}:{cause.span.column}"


def describe_outcome(outcome: Outcome, kind: str, quote: Quote = str) -> str:
    routing = outcome.routing
    if routing.top is None:
        return routing.verdict
    agent = f", agent {quote(routing.agent) if routing.agent else 'none'}" if kind == MISROUTED else ""
    return f"{routing.verdict} {routing.score:.1f} {quote(routing.top)}{agent}"


def describe_note_finding(found: GateRegression, name: Quote = str) -> str:
    if found.kind == WEAKENED:
        return f"{name(found.subject)} is harder to find"
    if found.home:
        return f"text of {name(found.note or '')} moved to {name(found.home)}, where it is hard to find"
    return f"{name(found.subject)} can no longer be found"


def describe_finding(found: GateRegression, quote: Quote = backticked) -> str:
    """What got worse, without its cause or any advice."""
    if found.note:
        return describe_note_finding(found)
    if found.kind == OVERLAP or found.before is None or found.after is None:
        return found.detail or MEANINGS[found.kind]
    asked, was, now = quote(found.after.row.question), found.before.routing, found.after.routing
    if found.kind == DEMOTED:
        return f"{asked} now finds {now.top} only as a guess"
    if found.kind == MISROUTED:
        return f"{asked} now goes to the agent {now.agent or 'none'}, not {was.agent}"
    if found.kind == BAITED:
        return f"{asked} now gets {now.top} as a confident wrong answer"
    if now.top == was.top:  # it is the row that changed
        return f"{asked} still finds {now.top or 'nothing'}, which is not the answer in its row"
    if now.top is None:
        return f"{asked} found {was.top} and now finds nothing"
    return f"{asked} now goes to {now.top}, not {was.top}"


class TermRow(NamedTuple):
    term: str
    fields: str
    before: float
    after: float


def term_rows(sheet: ScoreSheet) -> list[TermRow]:
    """The terms that moved most come first."""
    before, after = ({term.term: term for term in terms} for terms in (sheet.before, sheet.after))
    rows = []
    for term in {**before, **after}:
        old, new = before.get(term), after.get(term)
        fields = _fields(old.fields if old else (), new.fields if new else ())
        rows.append(TermRow(term, fields, old.points if old else 0.0, new.points if new else 0.0))
    return sorted(rows, key=lambda row: -abs(row.after - row.before))


def _fields(before: Sequence[str], after: Sequence[str]) -> str:
    if not before or not after:
        return ", ".join(before or after)
    gone = [f"no longer {field}" for field in before if field not in after]
    return ", ".join([*gone, *(field if field in before else f"now {field}" for field in after)])


def totals(sheet: ScoreSheet) -> tuple[float, float]:
    return sum(term.points for term in sheet.before), sum(term.points for term in sheet.after)


def by_cause(regressions: Iterable[GateRegression]) -> list[list[GateRegression]]:
    """Grouped by the change most to blame, the largest group first."""
    groups: dict[Cause | None, list[GateRegression]] = {}
    for found in regressions:
        groups.setdefault(found.causes[0] if found.causes else None, []).append(found)
    return sorted(groups.values(), key=lambda group: -len(group))


def count_kinds(regressions: Iterable[GateRegression]) -> str:
    return ", ".join(f"{count:,} {kind}" for kind, count in Counter(f.kind for f in regressions).items())
