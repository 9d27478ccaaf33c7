"""`--fix`, from findings to changed files. Nothing here writes."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from kbcheck.files.renames import find_renames
from kbcheck.fleet.fleet import Fleet
from kbcheck.linting.finding import LintFinding
from kbcheck.linting.registry import RULES
from kbcheck.linting.request import LintRequest
from kbcheck.linting.selection import Selection
from kbcheck.linting.targets import DISK
from kbcheck.suggest.edit.disk import as_on_disk, file_changes
from kbcheck.suggest.edit.renames import FILE_LINK, MayEdit, follow_renames
from kbcheck.suggest.edit.safe_fixes import REPEATED, UNREAD, Mended, mend_notes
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
    for fleet, note_ids, found in fleets_in_scope(request, fixable, notices):
        by_id = mend_notes(fleet, found, request, (REPEATED, UNREAD))
        mended = {fleet.paths[note_id]: one for note_id, one in by_id.items()}
        rekeyed = {path: one.data for path, one in mended.items()}
        may_edit = _scope_of_renames(fleet, note_ids, request, findings)
        renames = find_renames(
            fleet.workspace.repository, fleet.snapshot, fleet.paths.values(), fleet.is_note
        )
        retargeted = follow_renames(fleet.patched(rekeyed), renames, may_edit)
        if request.source.kind != DISK and retargeted:
            # A hook has read git's index, and these files were not all among those that it was given.
            fleet, differing = as_on_disk(fleet, retargeted)
            retargeted = follow_renames(fleet.patched(rekeyed), renames, may_edit)
            for path in sorted(differing):
                del retargeted[path]
                fleet.workspace.notice(
                    f"{fleet.workspace.shown(path)} is not on disk as it is staged, so it is left alone"
                )
        for path, one in retargeted.items():
            mended[path] = Mended(one.data, [*(mended[path].steps if path in mended else ()), *one.steps])
        steps = {fleet.workspace.shown(path): one.steps for path, one in mended.items()}
        files = {path: one.data for path, one in mended.items()}
        if changes := [change._replace(steps=steps[change.path]) for change in file_changes(fleet, files)]:
            effect = gold_cost(fleet, rekeyed) if rekeyed else Effect()
            fixes.append(SafeFixes(fleet.workspace.shown(fleet.root), changes, effect))
    return fixes


def _scope_of_renames(
    fleet: Fleet, note_ids: Sequence[str], request: LintRequest, findings: Sequence[LintFinding]
) -> MayEdit:
    """A rename is followed from either end: naming the note is enough, and so is naming what points to it."""
    named = {fleet.paths[note_id] for note_id in note_ids}
    reported = {finding.path for finding in findings}
    # A link that a move broke is mended even where no rule looks for such links.
    with_links = request._replace(extend_select=(*request.extend_select, FILE_LINK))
    selection = Selection(fleet.settings, with_links if request.select is None else request)
    reads = {rule.code: rule.reads for rule in RULES}

    def may_edit(code: str, path: str, target: str) -> bool:
        is_named = path in named or target in named or fleet.workspace.shown(path) in reported
        return is_named and code in selection.for_file(path, reads[code]).codes

    return may_edit
