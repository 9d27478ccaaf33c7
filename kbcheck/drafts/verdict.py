"""What the gate says of a draft. The control is graded once for each view, however many drafts follow."""

from __future__ import annotations

from typing import NamedTuple

from kbcheck.drafts.draft import Draft
from kbcheck.fleet.fleet import Fleet
from kbcheck.gating.acceptance import Acceptance, new_records
from kbcheck.gating.excuses import excuse
from kbcheck.gating.gold.sources import GoldSources
from kbcheck.gating.judge import Judge
from kbcheck.gating.pairing import open_pairs
from kbcheck.gating.request import GateRequest
from kbcheck.gating.result import FleetResult
from kbcheck.gating.sides import open_sides
from kbcheck.gold.rows import find_gold_paths
from kbcheck.index.build import derive_index
from kbcheck.memory.view import View


def against_disk(draft: Draft) -> FleetResult:
    """It needs no git. Raises KbcheckError if the gold is faulty."""
    return draft.view.shared(_judge_of_disk).judge(draft.fleet, quick=True)


def against_head(draft: Draft) -> FleetResult | None:
    """What `kbcheck gate` would say once the draft is saved; None with no commit to compare it with."""
    head = draft.view.shared(_head)
    return head and excuse(head.judge.judge(draft.fleet, quick=True), head.records)


def _judge_of_disk(view: View) -> Judge:
    paths = find_gold_paths(view.fleet)
    return _judge(view, view.fleet, GoldSources(paths, paths))


class _Head(NamedTuple):
    judge: Judge
    records: list[Acceptance]


def _head(view: View) -> _Head | None:
    workspace = view.fleet.workspace
    if workspace.repository is None:
        return None
    request = GateRequest(
        workspace.absolute(view.fleet.root),
        include_private=workspace.include_private,
        config=workspace.config,
    )
    sides = open_sides(workspace, request)
    # In a merge the gate excuses what the other parent brings, and HEAD alone would blame it on the author.
    if sides.control.commit is None or sides.merged:
        return None
    for pair in open_pairs(workspace, sides):
        if pair.candidate.root == view.fleet.root:
            records = new_records(sides.candidate_files, [sides.control_files])
            return _Head(_judge(view, pair.control, pair.gold), records)
    return None


def _judge(view: View, control: Fleet, gold: GoldSources) -> Judge:
    return Judge(control, gold, index=lambda: derive_index(view.index, view.fleet, control))
