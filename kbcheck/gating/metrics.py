"""The ranking metrics of `gate.metrics`, on each side of a change."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence

from kbcheck.ask.grading import Grading, Outcome, grade_search
from kbcheck.ask.metrics import FUSED_PREFIX, ZERO_HIT_RATE, Placing, metric_named, placing_of
from kbcheck.fleet.fleet import Fleet
from kbcheck.gating.result import MetricShift
from kbcheck.search.build import Keywords
from kbcheck.search.fusion import DEFAULT_TOP, DEPTH
from kbcheck.search.keywords import KeywordIndex
from kbcheck.search.methods import Methods

# A loss of exactly the tolerance passes, however the subtraction rounds.
_ROUNDING = 1e-12


def compare_metrics(
    control_fleet: Fleet,
    candidate_fleet: Fleet,
    control_grading: Grading,
    candidate_grading: Grading,
    tolerances: Mapping[str, float],
) -> list[MetricShift]:
    """Both gradings hold the same questions in the same order. Those answerable on both sides count.

    With no such question there is nothing to compare, and the list is empty.
    """
    pairs = [
        (before, after)
        for before, after in zip(control_grading.outcomes, candidate_grading.outcomes, strict=True)
        if before.row.answers and after.row.answers
    ]
    if not pairs or not tolerances:
        return []
    names = list(tolerances)
    befores = list(_values(control_fleet, control_grading.index, [pair[0] for pair in pairs], names))
    afters = _values(candidate_fleet, candidate_grading.index, [pair[1] for pair in pairs], names)
    shifts = []
    for name, before, after in zip(names, befores, afters, strict=True):
        loss = after - before if metric_named(name).kind == ZERO_HIT_RATE else before - after
        shifts.append(MetricShift(name, before, after, tolerances[name], loss > tolerances[name] + _ROUNDING))
    return shifts


def _values(
    fleet: Fleet, index: KeywordIndex, outcomes: Sequence[Outcome], names: Sequence[str]
) -> Iterator[float]:
    """Each metric as `eval --top K` prints it, K being its cutoff."""
    placings: dict[tuple[bool, int], list[Placing]] = {}
    for name in names:
        metric = metric_named(name)
        is_fused, top = which = name.startswith(FUSED_PREFIX), metric.cutoff or DEFAULT_TOP
        if which not in placings:
            search = Methods(fleet).fused(top) if is_fused else Keywords(fleet, index)
            placings[which] = [
                placing_of([match.note for match in outcome.matches], outcome.row.answers)
                for outcome in grade_search(search, [outcome.row for outcome in outcomes], max(top, DEPTH))
            ]
        yield metric.mean(placings[which]) or 0.0
