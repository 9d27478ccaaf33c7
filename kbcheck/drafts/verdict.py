"""The gates that judge a draft. A control is graded once for each view, however many drafts follow."""

from __future__ import annotations

from kbcheck.drafts.draft import Draft
from kbcheck.gating.acceptance import new_records
from kbcheck.gating.gold.sources import GoldSources
from kbcheck.gating.judge import Judge
from kbcheck.gating.pairing import open_pairs
from kbcheck.gating.request import GateRequest
from kbcheck.gating.result import FleetResult
from kbcheck.gating.sides import open_sides
from kbcheck.gold.rows import find_gold_paths
from kbcheck.index.build import derive_index
from kbcheck.memory.view import View
from kbcheck.suggest.gate_repair import OpenGate


def against_disk(draft: Draft) -> FleetResult:
    """It needs no git. Raises KbcheckError if the gold is faulty."""
    return draft.view.shared(gate_of_disk).verdict(draft.fleet, blame=True, quick=True)


def against_head(draft: Draft) -> FleetResult | None:
    """What `kbcheck gate` would say once the draft is saved; None with no commit to compare it with."""
    gate = draft.view.shared(gate_of_head)
    return gate and gate.verdict(draft.fleet, blame=True, quick=True)


def gate_of_disk(view: View) -> OpenGate:
    paths = find_gold_paths(view.fleet)
    return OpenGate(view.fleet, Judge(view.fleet, GoldSources(paths, paths), index=lambda: view.index), ())


def gate_of_head(view: View) -> OpenGate | None:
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
    pair = next((one for one in open_pairs(workspace, sides) if one.candidate.root == view.fleet.root), None)
    if pair is None:
        return None
    judge = Judge(pair.control, pair.gold, index=lambda: derive_index(view.index, view.fleet, pair.control))
    return OpenGate(pair.control, judge, new_records(sides.candidate_files, [sides.control_files]))
