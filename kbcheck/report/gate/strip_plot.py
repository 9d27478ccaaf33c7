"""Right and wrong top scores against the floor, drawn in characters."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence

from kbcheck.evaluation.separation import separation_of
from kbcheck.gating.result import FleetResult

_WIDEST = 78
_LABEL = len("before misses ")
_FLOOR = "|"
_MARKS = ((10, "#"), (3, "O"), (1, "o"))  # by the fewest scores that each stands for
_LEGEND = f"{_FLOOR} floor, o 1-2, O 3-9, # 10+"


def strip_plot(fleet: FleetResult, width: int = _WIDEST) -> list[str]:
    """Plain ASCII, and nothing if no answerable question has a score or only some were scored."""
    sides = [
        ("before", separation_of(fleet.before), fleet.floor_before),
        ("after", separation_of(fleet.after), fleet.floor_after),
    ]
    scores = [score for _, separation, _ in sides for score in (*separation.hits, *separation.misses)]
    if not any(scores) or fleet.unreached:
        return []
    top = max(*scores, fleet.floor_before, fleet.floor_after)
    cells = min(width, _WIDEST) - _LABEL - 1
    lines = []
    for side, (hits, misses), floor in sides:
        lines.append(f"{side:<7}hits".ljust(_LABEL) + _strip(hits, floor, top, cells))
        lines.append(f"{'':<7}misses".ljust(_LABEL) + _strip(misses, floor, top, cells))
    return [*lines, f"{'':<7}score".ljust(_LABEL) + f"0{top:>{cells}.0f}", _LEGEND.rjust(_LABEL + cells + 1)]


def _strip(scores: Sequence[float], floor: float, top: float, cells: int) -> str:
    """The floor has a column of its own, so a score is never drawn on its wrong side."""
    below = min(max(round(floor / top * cells), 1), cells - 1)
    counts = Counter(
        min(int(score / top * cells), below - 1)
        if score < floor
        else min(max(int(score / top * cells), below), cells - 1)
        for score in scores
    )
    marks = [next((mark for least, mark in _MARKS if counts[at] >= least), ".") for at in range(cells)]
    return "".join([*marks[:below], _FLOOR, *marks[below:]])
