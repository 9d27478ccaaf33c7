"""One run of the fixer, from paths to changes. Nothing here writes."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from typing import NamedTuple

from kbcheck.fleet.fleet import Fleet
from kbcheck.linting.finding import LintFinding
from kbcheck.linting.request import LintRequest
from kbcheck.linting.targets import DISK, open_targets
from kbcheck.progress import Track
from kbcheck.suggest.edit.disk import as_on_disk, file_changes
from kbcheck.suggest.edit.safe_fixes import REPEATED, UNREAD, mend_notes
from kbcheck.suggest.result import Effect, FileChange, Plan


class SafeFixes(NamedTuple):
    """For one fleet."""

    root: str
    files: list[FileChange]
    effect: Effect


class _Work(NamedTuple):
    fleet: Fleet
    note_ids: list[str]
    findings: list[LintFinding]


def safe_fixes(request: LintRequest, findings: Sequence[LintFinding], notices: list[str]) -> list[SafeFixes]:
    """`findings` are the request's."""
    fixable = [finding for finding in findings if finding.code in (REPEATED, UNREAD)]
    fixes = []
    for fleet, _, found in _work(request, fixable, notices) if fixable else ():
        mended = mend_notes(fleet, found, request, (REPEATED, UNREAD))
        files = {fleet.paths[note_id]: one.data for note_id, one in mended.items()}
        steps = {fleet.workspace.shown(fleet.paths[note_id]): one.steps for note_id, one in mended.items()}
        if changes := [change._replace(steps=steps[change.path]) for change in file_changes(fleet, files)]:
            fixes.append(SafeFixes(fleet.workspace.shown(fleet.root), changes, _cost(fleet, files)))
    return fixes


def suggest(
    request: LintRequest,
    findings: Sequence[LintFinding],
    notices: list[str],
    *,
    allow_trades: bool,
    use_misses: bool,
    track: Track,
) -> list[Plan]:
    from kbcheck.suggest.plan import Planner, SuggestOptions

    wishes = SuggestOptions(request, allow_trades, use_misses)
    return [
        Planner(fleet, note_ids, wishes, track).plan(found)
        for fleet, note_ids, found in _work(request, findings, notices)
        if note_ids
    ]


def _work(request: LintRequest, findings: Sequence[LintFinding], notices: list[str]) -> Iterator[_Work]:
    with ExitStack() as stack:
        for workspace, targets in open_targets(stack, request.paths, request.source):
            for target in targets:
                fleet, note_ids = target.fleet, target.note_ids()
                if request.source.kind != DISK:
                    fleet, differing = as_on_disk(fleet, [fleet.paths[note_id] for note_id in note_ids])
                    note_ids = [note_id for note_id in note_ids if fleet.paths[note_id] not in differing]
                    for path in sorted(differing):
                        workspace.notice(
                            f"{workspace.shown(path)} is not on disk as it is staged, so it is left alone"
                        )
                own = {workspace.shown(fleet.paths[note_id]) for note_id in note_ids}
                yield _Work(fleet, note_ids, [finding for finding in findings if finding.path in own])
            notices += [notice for notice in workspace.notices if notice not in notices]


def _cost(fleet: Fleet, files: dict[str, bytes]) -> Effect:
    from kbcheck.index.build import changed_notes, open_index
    from kbcheck.suggest.trial.draft import change_to
    from kbcheck.suggest.trial.effect import GoldEffects, usable_gold

    if not (gold := usable_gold(fleet)):
        return Effect()
    index = open_index(fleet)
    notes = {note_id: note for note_id, note in changed_notes(fleet, fleet.patched(files)).items() if note}
    return GoldEffects(index, gold, fleet.settings.gate).effect_of(change_to(index, notes, (), None))
