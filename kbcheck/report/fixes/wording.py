"""How a suggestion is put in words, in every format."""

from __future__ import annotations

from collections.abc import Iterator

from kbcheck.evaluation.grading import Outcome
from kbcheck.report.terminal import Line, plural
from kbcheck.suggest.moves import FAILING, GATE, MISSED, MORE_KEYS, STRAY
from kbcheck.suggest.result import Effect, Step, Suggestion

_MOST_COSTS = 20
_NOTICEABLE_OVERLAP = 0.005
_PARTS_OF_A_NOTE = ("title", "headings", "purpose", "text")
# The suggestions that belong to no rule.
REASONS = {
    GATE: "The smallest edit that makes the failing gate pass.",
    FAILING: "A key or alias for gold questions that fail.",
    MISSED: "A key or alias for a question in the miss log.",
    STRAY: "A key that mostly draws wrong or off-topic questions.",
    MORE_KEYS: "More keys from the note's own words, which measurably help.",
}


def summary_of(suggestion: Suggestion) -> str:
    added = [step.new for step in suggestion.steps if step.new and not step.old]
    parts = [_step(step) for step in suggestion.steps if step.old or not step.new]
    if added:
        parts.append(f"add `{added[0]}`" if len(added) == 1 else f"add {plural(len(added), 'key')}")
    return "; ".join(parts)


def effect_words(effect: Effect) -> str:
    """In one sentence, without its full stop."""
    parts = []
    if effect.gained or effect.lost or effect.promoted:
        surer = f", {effect.promoted:,} answered with more confidence" if effect.promoted else ""
        parts.append(f"gold questions: {len(effect.gained):,} gained, {len(effect.lost):,} lost{surer}")
    if effect.probes_gained or effect.probes_lost:
        counts = f"{len(effect.probes_gained):,} gained, {len(effect.probes_lost):,} lost"
        parts.append(f"questions made from the notes' text: {counts}")
    rise = effect.overlap[1] - effect.overlap[0] if effect.overlap else 0.0
    if abs(rise) >= _NOTICEABLE_OVERLAP:
        parts.append(
            f"right and wrong answers become {'harder' if rise > 0 else 'easier'} to tell apart by score"
        )
    return "; ".join(parts) or "no measured answer changes"


def changes_no_answer(effect: Effect) -> bool:
    return effect_words(effect) == effect_words(Effect())


def outcome_words(outcome: Outcome, is_gain: bool) -> str:
    question = f'"{outcome.row.question}"'
    if outcome.row.answers:
        return f"{'now' if is_gain else 'no longer'} finds the right note for {question}"
    return f"{'no longer' if is_gain else 'now'} answers the off-topic question {question}"


def origin_words(origin: str) -> str:
    return f"from the note's {origin}" if origin in _PARTS_OF_A_NOTE else origin


def _step(step: Step) -> str:
    if step.old and step.new:
        return f"replace `{step.old}` with `{step.new}`"
    return f"remove `{step.old}`" if step.old else step.origin


def cost_lines(effect: Effect) -> Iterator[Line]:
    yield from (f'  {one.kind}: "{one.after.row.question}"' for one in effect.regressions[:_MOST_COSTS])
    if (more := len(effect.regressions) - _MOST_COSTS) > 0:
        yield f"  and {more:,} more; --format json has them all"
    if effect.overlap and not effect.regressions:
        yield "  overlap: right and wrong answers become harder to tell apart by score"
