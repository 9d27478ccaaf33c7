"""The ranking metrics of `gate.metrics`, on each side of a change."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence

from kbcheck.ask.grading import Grading, Outcome, grade_search
from kbcheck.ask.metrics import FUSED_PREFIX, ZERO_HIT_RATE, metric_named, placing_of
from kbcheck.fleet.fleet import Fleet
from kbcheck.gating.changes import Changes
from kbcheck.gating.result import MetricShift
from kbcheck.gating.verdict import Graded
from kbcheck.search.build import Keywords
from kbcheck.search.fusion import DEFAULT_TOP, DEPTH
from kbcheck.search.methods import Methods

# A loss of exactly the tolerance passes, however the subtraction rounds.
_ROUNDING = 1e-12


def compare_metrics(
    changes: Changes, before: Graded, after: Graded, tolerances: Mapping[str, float]
) -> list[MetricShift]:
    """Return each metric over the questions that have an answer on both sides, if there are any."""
    pairs = zip(before.outcomes, after.outcomes, strict=True)
    answerable = [at for at, (old, new) in enumerate(pairs) if old.row.answers and new.row.answers]
    if not answerable:
        return []
    names = list(tolerances)
    olds, news = (
        _values(changes.control, before, answerable, names),
        _values(changes.candidate, after, answerable, names),
    )
    shifts = []
    for name, old, new in zip(names, olds, news, strict=True):
        loss = new - old if metric_named(name).kind == ZERO_HIT_RATE else old - new
        shifts.append(MetricShift(name, old, new, tolerances[name], loss > tolerances[name] + _ROUNDING))
    return shifts


def _values(fleet: Fleet, graded: Graded, positions: Sequence[int], names: Sequence[str]) -> Iterator[float]:
    """Yield each metric as `eval --top K` prints it, K being its cutoff."""
    outcomes = [graded.outcomes[at] for at in positions]
    rows = [outcome.row for outcome in outcomes]
    listed: dict[tuple[bool, int], list[Outcome]] = {}
    for name in names:
        metric = metric_named(name)
        is_fused, top = which = name.startswith(FUSED_PREFIX), metric.cutoff or DEFAULT_TOP
        if which not in listed:
            if is_fused:
                listed[which] = grade_search(Methods(fleet).fused(top), rows, max(top, DEPTH))
            elif isinstance(graded, Grading):
                listed[which] = grade_search(Keywords(fleet, graded.index), rows, max(top, DEPTH))
            else:
                listed[which] = outcomes
        placings = [
            placing_of([match.note for match in outcome.matches], outcome.row.answers)
            for outcome in listed[which]
        ]
        yield metric.mean(placings) or 0.0
