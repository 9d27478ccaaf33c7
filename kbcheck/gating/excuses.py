"""The three reasons that a regression may pass."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Sequence
from typing import NamedTuple

from kbcheck.gating.acceptance import Acceptance
from kbcheck.gating.gold.row_matching import question_key
from kbcheck.gating.result import ACCEPTED, ALLOWED, INHERITED, FleetResult, GateRegression


class OtherParent(NamedTuple):
    """In a merge, the candidate as judged against a parent that is being brought in."""

    worse: Sequence[GateRegression]
    has_changed: Callable[[str], bool]  # whether that parent changed this path since the two parted


def excuse(
    result: FleetResult, records: Sequence[Acceptance] = (), other_parents: Sequence[OtherParent] = ()
) -> FleetResult:
    reasons = {
        (trade.kind, question_key(trade.subject)): record.reason
        for record in records
        for trade in record.trades
        if trade.fleet in (result.root, result.control_root)
    }
    worse_than = [(set(map(_subject, worse)), has_changed) for worse, has_changed in other_parents]

    def first_excuse(found: GateRegression) -> GateRegression:
        # Being no worse than that parent is not enough: a merge that drops this branch's own fix is, too.
        for subjects, has_changed in worse_than:
            if _subject(found) not in subjects and any(map(has_changed, found.caused_by)):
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


def _subject(found: GateRegression) -> str:
    return question_key(found.subject) or found.kind
