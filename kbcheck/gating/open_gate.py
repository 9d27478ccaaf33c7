"""A gate that is held open, to judge many edits that are not saved yet against one control."""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

from kbcheck.fleet.fleet import Fleet
from kbcheck.gating.acceptance import Acceptance, new_records
from kbcheck.gating.excuses import excuse
from kbcheck.gating.gold.row_matching import question_key
from kbcheck.gating.gold.sources import GoldSources
from kbcheck.gating.judge import Judge
from kbcheck.gating.pairing import open_pairs
from kbcheck.gating.request import GateRequest
from kbcheck.gating.result import FleetResult
from kbcheck.gating.sides import open_sides
from kbcheck.index.build import derive_index
from kbcheck.index.keywords import KeywordIndex


class OpenGate(NamedTuple):
    control: Fleet
    judge: Judge
    records: Sequence[Acceptance]

    def verdict(self, candidate: Fleet, blame: bool = False, quick: bool = False) -> FleetResult:
        return excuse(self.judge.judge(candidate, blame=blame, quick=quick), self.records)

    def can_judge(self, candidate: Fleet) -> bool:
        """False if the control has no notes. Raises KbcheckError now for gold that the gate cannot use."""
        if self.control.paths:
            self.verdict(candidate, quick=True)
        return bool(self.control.paths)

    def verdict_on_notes(self, candidate: Fleet) -> FleetResult:
        """Without the gold rows, which a trade may cost."""
        result = self.verdict(candidate, quick=True)
        return result._replace(found=[found for found in result.found if found.note])

    def accepted_questions(self, fleet: Fleet) -> frozenset[str]:
        """Those in a record of `gate --accept` that is not committed yet, by `question_key`."""
        trades = (trade for record in self.records for trade in record.trades if trade.fleet == fleet.root)
        return frozenset(question_key(trade.subject) for trade in trades if trade.subject)


def gate_from(fleet: Fleet, index: KeywordIndex, gold_paths: Sequence[str]) -> OpenGate:
    """With the fleet itself as the control, so it needs no git."""
    return OpenGate(fleet, Judge(fleet, GoldSources(gold_paths, gold_paths), index=lambda: index), ())


def gate_from_head(fleet: Fleet, index: KeywordIndex) -> OpenGate | None:
    """The one that `kbcheck gate` runs. None with no commit to compare with, and while main is merged in."""
    workspace = fleet.workspace
    if workspace.repository is None:
        return None
    request = GateRequest(
        workspace.absolute(fleet.root), include_private=workspace.include_private, config=workspace.config
    )
    sides = open_sides(workspace, request)
    # The gate excuses what the main branch brings to a merge, and HEAD alone would blame it on the author.
    if sides.control.commit is None or any(parent.is_mainline for parent in sides.merged):
        return None
    pair = next((one for one in open_pairs(workspace, sides) if one.candidate.root == fleet.root), None)
    if pair is None:
        return None
    control_index = partial(derive_index, index, fleet, pair.control)
    judge = Judge(pair.control, pair.gold, is_merge=bool(sides.merged), index=control_index)
    return OpenGate(pair.control, judge, new_records(sides.candidate_files, [sides.control_files]))
