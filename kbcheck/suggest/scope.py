"""The fleets and notes that a fixing run may change."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from typing import NamedTuple

from kbcheck.fleet.fleet import Fleet
from kbcheck.linting.finding import LintFinding
from kbcheck.linting.request import LintRequest
from kbcheck.linting.targets import DISK, open_targets
from kbcheck.suggest.edit.disk import as_on_disk


class FleetScope(NamedTuple):
    fleet: Fleet
    note_ids: list[str]
    findings: list[LintFinding]


def fleets_in_scope(
    request: LintRequest, findings: Sequence[LintFinding], notices: list[str]
) -> Iterator[FleetScope]:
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
                yield FleetScope(fleet, note_ids, [finding for finding in findings if finding.path in own])
            notices += [notice for notice in workspace.notices if notice not in notices]
