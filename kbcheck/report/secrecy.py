"""The words of a private note, or of a file that git stores encrypted, stay on their owner's screen.

This is the one place that hides them. It goes through any command's result before a format sees it.
Paths, line numbers and counts stay.
"""

from collections.abc import Sequence
from dataclasses import fields, is_dataclass, replace
from functools import cache, cached_property
from typing import Any, TypeVar, cast

from kbcheck.ask.grading import LazyOutcomes
from kbcheck.ask.lookup import Listed
from kbcheck.ask.missed import LikelyNote, Nearby
from kbcheck.ask.results import Answer, Overlap, Passage, Proposal, Quote, Result
from kbcheck.fix.edit import FileChange
from kbcheck.fix.key_edits import Step
from kbcheck.fix.result import EditImpact, NoSuggestion, Suggestion
from kbcheck.fleet.fleet import Fleet
from kbcheck.fleet.gold import GoldRow
from kbcheck.gating.health import Health, NoteHealth
from kbcheck.gating.result import Cause, Loss, NoteLoss, NoteOutcome, Part, QuestionLoss
from kbcheck.gating.trend import Point
from kbcheck.linting.rule import Finding
from kbcheck.report.model import HIDDEN

_WHY = "this file is private or encrypted, so its words are not shown here"
_ADVICE = "run the same command in your own clone to see them"
_QUOTES_NOTHING = "W08"  # it says only that git would commit a private file
# The other causes' text is a path or a setting.
_NAMING_PARTS = (Part.FILE_NAME, Part.NOTE, Part.AGENT, Part.SETTINGS, Part.GOLD, Part.LAYOUT)

_T = TypeVar("_T")


def without_secrets(result: _T, fleets: Sequence[Fleet]) -> _T:
    """Return the result as it may stand in a log, a pull request or a page."""
    return cast(_T, _Secrets(fleets).hide_throughout(result))


class _Secrets:
    def __init__(self, fleets: Sequence[Fleet]) -> None:
        self._fleets = fleets
        self._has_file = cache(lambda path: any(fleet.is_secret(path) for fleet in fleets))

    def hide_throughout(self, value: Any) -> Any:
        value = self._hide(value)
        if is_dataclass(value) and not isinstance(value, type):
            parts = {field.name: self.hide_throughout(getattr(value, field.name)) for field in fields(value)}
            return replace(value, **parts)
        if isinstance(value, LazyOutcomes):
            value = list(value)
        if isinstance(value, tuple | list):
            make = getattr(value, "_make", type(value))
            return make(map(self.hide_throughout, value))
        return value

    def _hide(self, value: object) -> object:
        """Return the value without the secret words that it holds itself."""
        match value:
            case Finding() if value.code != _QUOTES_NOTHING and self._has_file(value.repository_path):
                return value._replace(
                    message=_WHY, advice=_ADVICE, key=None, source_line="", subject="", fix=None
                )
            case GoldRow() if self._has_file(value.path):
                return value._replace(question=HIDDEN)
            case QuestionLoss() if value.after and self._has_file(value.after.row.path):
                return value._replace(subject=HIDDEN, causes=_hidden(value.causes), sheets=())
            case QuestionLoss() if self._is_about_secret(value, *(sheet.note_id for sheet in value.sheets)):
                return value._replace(causes=_hidden(value.causes), sheets=())
            case NoteLoss() if self._is_about_secret(value, value.note, value.subject, *value.paths):
                return value._replace(causes=_hidden(value.causes), examples=(), words=(), misspelling="")
            case NoteOutcome() if self._has_note(value.note):
                return value._replace(words=())
            case FileChange() if self._has_typed(value.absolute):
                return value._replace(old=b"", new=b"", steps=[(code, HIDDEN) for code, _ in value.steps])
            case Suggestion() if self._edits_a_secret(value):
                first = value.edits[0]
                no_edit = first._replace(end_line=first.line, end_column=first.column, replacement="")
                return value._replace(steps=[Step(None, None, _WHY)], edits=(no_edit,), questions=())
            case NoSuggestion() if self._has_typed(value.path):
                return value._replace(subject=HIDDEN, reason=_ADVICE)
            case Result() if self._has_note(value.note_id):
                return replace(value, title=HIDDEN, purpose="", matched=(), terms=())
            case Passage() if self._has_note(value.note_id):
                return replace(value, heading_path="", text=HIDDEN, excerpt=HIDDEN)
            case Quote() if self._has_note(value.note_id):
                return replace(value, heading_path="", text=f"({_WHY})")
            case Overlap() if self._has_note(value.passage.note_id):
                return replace(value, shared=(), missing=())
            case Proposal() if any(self._has_note(item.passage.note_id) for item in value.evidence):
                return replace(value, reason=_WHY)
            case Nearby() if self._has_note(value.note_id):
                return value._replace(words=(), keys=())
            case LikelyNote() if self._has_note(value.note_id):
                return value._replace(title="")
            case Listed() if self._has_note(value.id):
                return value._replace(title=HIDDEN, purpose="")
            case Health():
                return self._without_secret_notes(value)
            case NoteHealth():
                return value._replace(lost=[loss for loss in value.lost if not self._has_typed(loss.to)])
            case Point():
                return value._replace(harder=[path for path in value.harder if not self._has_typed(path)])
            # These two hold words without saying which note they came from.
            case Answer() if self._has_any_note:
                return replace(value, suggestions=())
            case EditImpact() if self._has_any_note:
                gained, lost = ([HIDDEN for _ in side] for side in (value.probes_gained, value.probes_lost))
                return value._replace(probes_gained=gained, probes_lost=lost)
        return value

    def _without_secret_notes(self, health: Health) -> Health:
        """Health has a line for every note, so there even a secret note's name is left out."""
        notes = [note for note in health.notes if not self._has_note(note.note)]
        if len(notes) == len(health.notes):
            return health
        groups = [[note for note in group if not self._has_note(note.note)] for group in health.duplicates]
        notice = f"private or encrypted notes are left out of this report: {len(health.notes) - len(notes):,}"
        return health._replace(
            notes=notes,
            duplicates=[group for group in groups if len(group) > 1],
            notices=[*health.notices, notice],
        )

    def _edits_a_secret(self, suggestion: Suggestion) -> bool:
        paths = (edit.path for edit in suggestion.edits)
        return self._has_note(suggestion.note_id) or any(map(self._has_typed, paths))

    def _is_about_secret(self, loss: Loss, *note_ids: str) -> bool:
        return any(map(self._has_file, loss.caused_by)) or any(map(self._has_note, note_ids))

    def _has_note(self, note_id: str | None) -> bool:
        return any(self._has_file(fleet.paths[note_id]) for fleet in self._fleets if note_id in fleet.paths)

    def _has_typed(self, path: str | None) -> bool:
        return any(self._has_file(fleet.workspace.relative(path)) for fleet in self._fleets if path)

    @cached_property
    def _has_any_note(self) -> bool:
        return any(self._has_file(path) for fleet in self._fleets for path in fleet.paths.values())


def _hidden(causes: Sequence[Cause]) -> list[Cause]:
    return [
        cause._replace(text=HIDDEN) if cause.text and cause.part not in _NAMING_PARTS else cause
        for cause in causes
    ]
