"""What fails the gate, and the three reasons that a regression may pass."""

from __future__ import annotations

from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from typing import TYPE_CHECKING, NamedTuple

from kbcheck.ask.grading import Grading
from kbcheck.fleet.settings import GateSettings
from kbcheck.gating.comparison import OVERLAP, Comparison, QuestionChange, compare
from kbcheck.gating.gold import question_key
from kbcheck.gating.records import Acceptance, names_in_records
from kbcheck.gating.result import ACCEPTED, ALLOWED, INHERITED, FleetResult, GateRegression

if TYPE_CHECKING:
    from kbcheck.gating.probes import NoteScoreChange


class GateVerdict(NamedTuple):
    comparison: Comparison
    questions: list[QuestionChange]  # those that fail
    is_overlap_failing: bool

    @property
    def passed(self) -> bool:
        return not (self.questions or self.is_overlap_failing)


def gate_verdict(
    before: Grading, after: Grading, settings: GateSettings, touched: Collection[str]
) -> GateVerdict:
    """The gold rows that fail once `strict`, `allow` and the tolerance are applied, before any acceptance.

    The gradings and `touched` are as for `compare`.
    """
    comparison = compare(before, after, touched, None, settings.overlap_tolerance)
    worse = [*comparison.regressions, *(comparison.drift if settings.strict else ())]
    is_overlap_worse = comparison.is_overlap_worse or (settings.strict and comparison.is_overlap_drift)
    kinds = [shift.kind for shift in worse] + [OVERLAP] * is_overlap_worse
    allowed = allowed_kinds(kinds, settings)
    return GateVerdict(
        comparison,
        [shift for shift in worse if shift.kind not in allowed],
        is_overlap_worse and OVERLAP not in allowed,
    )


def fails(shift: NoteScoreChange, settings: GateSettings) -> bool:
    return settings.probes == "fail" and shift.is_clear_loss


def allowed_kinds(kinds: Iterable[str], settings: GateSettings) -> set[str]:
    """Those of which there are no more than `gate.allow` lets pass."""
    return {kind for kind, count in Counter(kinds).items() if count <= settings.allow.get(kind, 0)}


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
