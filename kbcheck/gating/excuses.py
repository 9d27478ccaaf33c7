"""The three reasons that a regression may pass."""

from __future__ import annotations

from collections.abc import Sequence

from kbcheck.gating.acceptance import Acceptance, names_in_records
from kbcheck.gating.gold.row_matching import question_key
from kbcheck.gating.result import ACCEPTED, ALLOWED, INHERITED, FleetResult, GateRegression
from kbcheck.gating.verdict import allowed_kinds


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
        for name in names_in_records(found) if reasons else ():
            if reason := reasons.get((found.kind, question_key(name))):
                return found._replace(excuse=ACCEPTED, reason=reason)
        return found._replace(excuse=None)

    judged = [first_excuse(found) for found in result.found]
    allowed = allowed_kinds((found.kind for found in judged if found.excuse is None), result.thresholds)
    return result._replace(
        found=[f._replace(excuse=ALLOWED) if not f.excuse and f.kind in allowed else f for f in judged]
    )
