"""Findings, the gate's verdict and faulty settings, as diagnostics."""

from __future__ import annotations

import os
from collections.abc import Collection, Iterator
from contextlib import suppress
from typing import NamedTuple
from weakref import WeakKeyDictionary

from lsprotocol.types import Diagnostic, DiagnosticSeverity, Position, Range

from kbcheck.ask.session import Session
from kbcheck.errors import InputError, KbcheckError
from kbcheck.files.disk import ChangedWhileReadError
from kbcheck.fleet.config import parse_config
from kbcheck.fleet.gold import find_gold_paths
from kbcheck.fleet.settings import CONFIG_NAME
from kbcheck.gating.result import FleetResult
from kbcheck.integrations.lsp.documents import OpenDocument, OpenFleets
from kbcheck.integrations.unsaved import Draft, against_head
from kbcheck.linting.rule import ERROR, INFO, WARNING
from kbcheck.note.model import FILE_START
from kbcheck.report import model
from kbcheck.report.lint import diagnostic_of
from kbcheck.report.losses import LossWriter

SOURCE = "kbcheck"

_SEVERITIES = {
    ERROR: DiagnosticSeverity.Error,
    WARNING: DiagnosticSeverity.Warning,
    INFO: DiagnosticSeverity.Information,
}
# Up to this many notes and gold rows together, the gate is quick enough to run at every keystroke.
_SMALL_FLEET = 300


class Diagnosis(NamedTuple):
    own: list[Diagnostic]
    elsewhere: tuple[str, Diagnostic] | None = None  # a faulty file that stops the check, by its path


class Diagnoser:
    def __init__(self, fleets: OpenFleets, info: bool) -> None:
        self._fleets = fleets
        self._info = info
        self._verdicts: WeakKeyDictionary[Draft, FleetResult | str | None] = WeakKeyDictionary()
        self._last_judged: dict[str, list[tuple[str, Diagnostic]]] = {}  # each with its line's text

    def diagnose(
        self, document: OpenDocument, others: Collection[OpenDocument], is_typing: bool
    ) -> Diagnosis:
        def job(draft: Draft, path: str) -> list[Diagnostic]:
            if path not in draft.texts:
                return []
            linted = [marked_in(document, diagnostic_of(item)) for item in draft.findings(path, self._info)]
            if is_typing and draft.view.shared(_size) > _SMALL_FLEET:
                return [*linted, *self._still_standing(document)]
            judged = [*self._judged(draft, path, document)]
            self._last_judged[document.path] = [
                (document.line(mark.range.start.line + 1), mark) for mark in judged
            ]
            return linted + judged

        try:
            if os.path.basename(document.path) == CONFIG_NAME:
                parse_config(document.data, document.path)
                return Diagnosis([])
            return Diagnosis(self._fleets.use(document, others, job) or [])
        except (KbcheckError, OSError) as error:
            return _could_not_check(error, document)

    def forget(self, path: str) -> None:
        self._last_judged.pop(path, None)

    def _still_standing(self, document: OpenDocument) -> list[Diagnostic]:
        """Until the gate has run again, what it said of a line that has not changed stays."""
        last = self._last_judged.get(document.path, ())
        return [mark for text, mark in last if document.line(mark.range.start.line + 1) == text]

    def _judged(self, draft: Draft, path: str, document: OpenDocument) -> Iterator[Diagnostic]:
        result = self._verdict(draft)
        if isinstance(result, str):
            yield _on_line(1, f"the gate could not run: {result}", DiagnosticSeverity.Information)
        elif result is not None:
            for severity, losses in ((ERROR, result.regressions), (WARNING, result.warnings)):
                for diagnostic in LossWriter().diagnostics_in(path, losses, severity):
                    yield marked_in(document, diagnostic)

    def _verdict(self, draft: Draft) -> FleetResult | str | None:
        if draft not in self._verdicts:
            try:
                self._verdicts[draft] = against_head(draft)
            except ChangedWhileReadError:
                raise
            except KbcheckError as error:
                draft.fleet.workspace.show_path_in(error)
                self._verdicts[draft] = str(error)
        return self._verdicts[draft]


def _size(view: Session) -> int:
    fleet = view.fleet
    return len(fleet.paths) + sum(len(fleet.lines(path)) for path in find_gold_paths(fleet))


def marked_in(document: OpenDocument, diagnostic: model.Diagnostic) -> Diagnostic:
    """Return one of our diagnostics in the protocol's form."""
    where = document.range(diagnostic.place.span if diagnostic.place else FILE_START)
    message = f"{diagnostic.message}\n{model.capitalised(diagnostic.advice)}"
    return Diagnostic(where, message, _SEVERITIES[diagnostic.severity], str(diagnostic.code), source=SOURCE)


def _could_not_check(error: Exception, document: OpenDocument) -> Diagnosis:
    here = [_on_line(1, f"this file is not checked until this is mended: {error}", DiagnosticSeverity.Error)]
    if isinstance(error, InputError):
        fault = _on_line(error.line or 1, error.reason, DiagnosticSeverity.Error)
        with suppress(OSError):  # the directory that the server started in may be gone
            path = os.path.realpath(error.path)
            if path == document.path:
                return Diagnosis([fault])
            if os.path.isfile(path):
                return Diagnosis(here, (path, fault))
    return Diagnosis(here)


def _on_line(line: int, message: str, severity: DiagnosticSeverity) -> Diagnostic:
    return Diagnostic(Range(Position(line - 1, 0), Position(line, 0)), message, severity, source=SOURCE)
