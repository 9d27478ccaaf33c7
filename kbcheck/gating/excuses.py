"""The three reasons that a regression may pass."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence

from kbcheck.gating.acceptance import Record
from kbcheck.gating.result import ACCEPTED, ALLOWED, INHERITED, FleetResult, Regression
from kbcheck.gating.rows import question_key


def excuse(
    result: FleetResult, records: Sequence[Record] = (), other_parents: Sequence[FleetResult] = ()
) -> FleetResult:
    """In a merge, `other_parents` has the same candidate judged against each of them."""
    reasons = {
        (trade.kind, question_key(trade.subject)): record.reason
        for record in records
        for trade in record.trades
        if trade.fleet in (result.root, result.control_root)
    }
    worse_than = [set(map(_subject, parent.found)) for parent in other_parents]

    def first_excuse(found: Regression) -> Regression:
        if any(_subject(found) not in subjects for subjects in worse_than):
            return found._replace(excuse=INHERITED)
        if reason := reasons.get((found.kind, question_key(found.subject))):
            return found._replace(excuse=ACCEPTED, reason=reason)
        return found._replace(excuse=None)

    judged = [first_excuse(found) for found in result.found]
    counts = Counter(found.kind for found in judged if found.excuse is None)
    allowed = {kind for kind, count in counts.items() if count <= result.thresholds.allow.get(kind, 0)}
    return result._replace(
        found=[f._replace(excuse=ALLOWED) if not f.excuse and f.kind in allowed else f for f in judged]
    )


def _subject(found: Regression) -> str:
    return question_key(found.subject) or found.kind
