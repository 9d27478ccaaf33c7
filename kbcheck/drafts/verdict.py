"""The gates that judge a draft. A control is graded once for each view, however many drafts follow."""

from __future__ import annotations

from kbcheck.drafts.draft import Draft
from kbcheck.gating.open_gate import OpenGate, gate_from, gate_from_head
from kbcheck.gating.result import FleetResult
from kbcheck.gold.rows import find_gold_paths
from kbcheck.memory.view import View


def against_disk(draft: Draft) -> FleetResult:
    """It needs no git. Raises KbcheckError if the gold is faulty."""
    return draft.view.shared(gate_of_disk).verdict(draft.fleet, blame=True, quick=True)


def against_head(draft: Draft) -> FleetResult | None:
    """What `kbcheck gate` would say once the draft is saved; None with no commit to compare it with."""
    gate = draft.view.shared(gate_of_head)
    return gate and gate.verdict(draft.fleet, blame=True, quick=True)


def gate_of_disk(view: View) -> OpenGate:
    return gate_from(view.fleet, view.index, find_gold_paths(view.fleet))


def gate_of_head(view: View) -> OpenGate | None:
    return gate_from_head(view.fleet, view.index)
