"""`--fix`, from findings to changed files. Nothing here writes."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from kbcheck.linting.finding import LintFinding
from kbcheck.linting.request import LintRequest
from kbcheck.suggest.edit.disk import file_changes
from kbcheck.suggest.edit.safe_fixes import REPEATED, UNREAD, mend_notes
from kbcheck.suggest.result import Effect, FileChange
from kbcheck.suggest.scope import fleets_in_scope
from kbcheck.suggest.trial.cost import gold_cost


class SafeFixes(NamedTuple):
    """For one fleet."""

    root: str
    files: list[FileChange]
    effect: Effect


def safe_fixes(request: LintRequest, findings: Sequence[LintFinding], notices: list[str]) -> list[SafeFixes]:
    """`findings` are the request's."""
    fixable = [finding for finding in findings if finding.code in (REPEATED, UNREAD)]
    fixes = []
    for fleet, _, found in fleets_in_scope(request, fixable, notices) if fixable else ():
        mended = mend_notes(fleet, found, request, (REPEATED, UNREAD))
        files = {fleet.paths[note_id]: one.data for note_id, one in mended.items()}
        steps = {fleet.workspace.shown(fleet.paths[note_id]): one.steps for note_id, one in mended.items()}
        if changes := [change._replace(steps=steps[change.path]) for change in file_changes(fleet, files)]:
            fixes.append(SafeFixes(fleet.workspace.shown(fleet.root), changes, gold_cost(fleet, files)))
    return fixes
