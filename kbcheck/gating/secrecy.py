"""The words of a private note, or of one that git stores encrypted, stay on the author's own screen."""

from __future__ import annotations

from collections.abc import Sequence

from kbcheck.fleet.fleet import Fleet
from kbcheck.gating.changes import Changes
from kbcheck.gating.result import Cause, GateResult, Loss, NoteLoss, Part, QuestionLoss

HIDDEN = "(hidden)"
_QUOTING = (
    Part.KEY,
    Part.TITLE,
    Part.PURPOSE,
    Part.ALIAS,
)  # the causes whose text comes from inside the file


def is_secret(found: Loss, changes: Changes) -> bool:
    """Whether the finding may quote such a note. Any filter of git's counts, as none says what it does."""
    notes = (
        {found.note, found.home} if isinstance(found, NoteLoss) else {sheet.note_id for sheet in found.sheets}
    )
    return any(
        _is_secret_file(fleet, path)
        for fleet in (changes.control, changes.candidate)
        for path in (*found.caused_by, *(fleet.paths[note] for note in notes if note and note in fleet.paths))
    )


def _is_secret_file(fleet: Fleet, path: str) -> bool:
    is_private = fleet.workspace.include_private and fleet.is_private(fleet.id_at(path) or "")
    return is_private or (fleet.snapshot.has(path) and fleet.snapshot.filter_of(path) is not None)


def without_secret_words(result: GateResult) -> GateResult:
    """The result as it may stand in a log, a pull request or a file. Paths and line numbers stay."""
    return result._replace(
        fleets=[
            fleet._replace(
                losses=[
                    _hide_note(loss) if isinstance(loss, NoteLoss) else _hide_question(loss)
                    for loss in fleet.losses
                ],
                warnings=[*map(_hide_note, fleet.warnings)],
                drift=[*map(_hide_question, fleet.drift)],
            )
            for fleet in result.fleets
        ]
    )


def _hide_note(loss: NoteLoss) -> NoteLoss:
    return loss._replace(causes=_hidden(loss.causes), examples=()) if loss.is_secret else loss


def _hide_question(loss: QuestionLoss) -> QuestionLoss:
    return loss._replace(causes=_hidden(loss.causes), sheets=()) if loss.is_secret else loss


def _hidden(causes: Sequence[Cause]) -> list[Cause]:
    return [
        cause._replace(text=HIDDEN) if cause.text and cause.part in _QUOTING else cause for cause in causes
    ]
