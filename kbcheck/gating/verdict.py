"""What fails the gate, without the blame. A test holds `gate_verdict` to the gate's own result."""

from __future__ import annotations

from collections import Counter
from collections.abc import Collection, Iterable
from typing import TYPE_CHECKING, NamedTuple

from kbcheck.config.settings import GateSettings
from kbcheck.evaluation.grading import Grading
from kbcheck.gating.comparison import Comparison, Shift, compare
from kbcheck.gating.kinds import OVERLAP

if TYPE_CHECKING:
    from kbcheck.gating.probes.weighing import NoteShift


class GateVerdict(NamedTuple):
    comparison: Comparison
    questions: list[Shift]  # those that fail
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


def fails(shift: NoteShift, settings: GateSettings) -> bool:
    return settings.probes == "fail" and shift.is_clear_loss


def allowed_kinds(kinds: Iterable[str], settings: GateSettings) -> set[str]:
    """Those of which there are no more than `gate.allow` lets pass."""
    return {kind for kind, count in Counter(kinds).items() if count <= settings.allow.get(kind, 0)}
