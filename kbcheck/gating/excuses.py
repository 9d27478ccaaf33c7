"""The three reasons that a regression may pass."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence

from kbcheck.gating.acceptance import Acceptance
from kbcheck.gating.gold.row_matching import question_key
from kbcheck.gating.result import ACCEPTED, ALLOWED, INHERITED, FleetResult, GateRegression


def excuse(result: FleetResult, records: Sequence[Acceptance] = ()) -> FleetResult:
    """What a merge inherits is marked by `merges`, and stays so."""
    reasons = {
        (trade.kind, question_key(trade.subject)): record.reason
        for record in records
        for trade in record.trades
        if trade.fleet in (result.root, result.control_root)
    }

    def first_excuse(found: GateRegression) -> GateRegression:
        if found.excuse == INHERITED:
            return found
        if reason := reasons.get((found.kind, question_key(found.subject))):
            return found._replace(excuse=ACCEPTED, reason=reason)
        return found._replace(excuse=None)

    judged = [first_excuse(found) for found in result.found]
    counts = Counter(found.kind for found in judged if found.excuse is None)
    allowed = {kind for kind, count in counts.items() if count <= result.thresholds.allow.get(kind, 0)}
    return result._replace(
        found=[f._replace(excuse=ALLOWED) if not f.excuse and f.kind in allowed else f for f in judged]
    )
