"""How a suggestion is put in words, in every format."""

from __future__ import annotations

from collections.abc import Iterator

from kbcheck.report.terminal import Line, plural
from kbcheck.suggest.moves import FAILING, FREED, GATE, MISSED, STRAY
from kbcheck.suggest.result import Effect, Step, Suggestion

_MOST_COSTS = 20
# The suggestions that belong to no rule.
REASONS = {
    GATE: "The smallest edit that makes the failing gate pass.",
    FAILING: "A key or alias for gold questions that fail.",
    MISSED: "A key or alias for a question in the miss log.",
    STRAY: "A key that mostly draws wrong or off-topic questions.",
    FREED: "More keys from the note's own questions, which measurably help.",
}


def summary_of(suggestion: Suggestion) -> str:
    added = [step.new for step in suggestion.steps if step.new and not step.old]
    parts = [_step(step) for step in suggestion.steps if step.old or not step.new]
    if added:
        parts.append(f"add `{added[0]}`" if len(added) == 1 else f"add {plural(len(added), 'key')}")
    return "; ".join(parts)


def _step(step: Step) -> str:
    if step.old and step.new:
        return f"replace `{step.old}` with `{step.new}`"
    return f"remove `{step.old}`" if step.old else step.origin


def cost_lines(effect: Effect) -> Iterator[Line]:
    yield from (f'  {one.kind}: "{one.after.row.question}"' for one in effect.regressions[:_MOST_COSTS])
    if (more := len(effect.regressions) - _MOST_COSTS) > 0:
        yield f"  and {more:,} more; --format json has them all"
    if effect.overlap and not effect.regressions:
        yield f"  overlap: the inverted share goes from {effect.overlap[0]:.4f} to {effect.overlap[1]:.4f}"
