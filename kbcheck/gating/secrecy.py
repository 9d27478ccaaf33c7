"""The words of a private note, or of one that git stores encrypted, stay on the author's own screen."""

from __future__ import annotations

from collections.abc import Sequence

from kbcheck.fleet.fleet import Fleet
from kbcheck.gating.changes import Changes
from kbcheck.gating.comparison import TAKEOVER
from kbcheck.gating.result import ALIAS, KEY, PURPOSE, TITLE, GateRegression, GateResult

HIDDEN = "(hidden)"
_QUOTING = (KEY, TITLE, PURPOSE, ALIAS)  # the causes whose text comes from inside the file


def is_secret(found: GateRegression, changes: Changes) -> bool:
    """Whether the finding may quote such a note. Any filter of git's counts, as none says what it does."""
    notes = {found.note, found.home, *(sheet.note_id for sheet in found.sheets)}
    if found.kind == TAKEOVER and found.after is not None:
        notes.update(found.after.row.answers)
    return any(
        _is_secret_file(fleet, path)
        for fleet in (changes.control, changes.candidate)
        for path in (*found.caused_by, *(fleet.paths[note] for note in notes if note in fleet.paths))
    )


def _is_secret_file(fleet: Fleet, path: str) -> bool:
    is_private = fleet.workspace.include_private and fleet.is_private(fleet.id_at(path) or "")
    return is_private or (fleet.snapshot.has(path) and fleet.snapshot.filter_of(path) is not None)


def without_secret_words(result: GateResult) -> GateResult:
    """The result as it may stand in a log, a pull request or a file. Paths and line numbers stay."""
    return result._replace(
        fleets=[
            fleet._replace(
                found=_hidden(fleet.found),
                warnings=_hidden(fleet.warnings),
                drift=_hidden(fleet.drift),
                takeovers=_hidden(fleet.takeovers),
            )
            for fleet in result.fleets
        ]
    )


def _hidden(findings: Sequence[GateRegression]) -> list[GateRegression]:
    return [_hide(found) if found.is_secret else found for found in findings]


def _hide(found: GateRegression) -> GateRegression:
    causes = [c._replace(text=HIDDEN) if c.text and c.part in _QUOTING else c for c in found.causes]
    found = found._replace(causes=causes, sheets=(), examples=())
    if found.kind != TAKEOVER or found.before is None or found.after is None:
        return found
    before, after = (
        side._replace(row=side.row._replace(question=HIDDEN), asked=())
        for side in (found.before, found.after)
    )
    return found._replace(subject=HIDDEN, before=before, after=after)
