"""The blocks that `kb eval` lacks: RANK, TIES, COVER and SWEEP."""

from __future__ import annotations

from collections.abc import Iterator

from kbcheck.evaluation.evaluate import Coverage, Evaluation, Question
from kbcheck.evaluation.sweep import Served, Sweep
from kbcheck.report.columns import aligned, figure
from kbcheck.report.terminal import Line, plural

INDENT = " " * 7

_LISTED = 5
_SWEEP_ROWS = 16


def metric_cells(evaluation: Evaluation) -> list[list[str]]:
    metrics = evaluation.metrics()
    names = next(iter(metrics.values()))
    return [["", *names], *([ranking, *map(figure, values.values())] for ranking, values in metrics.items())]


def rank_block(evaluation: Evaluation) -> Iterator[Line]:
    yield from _titled("RANK", aligned(metric_cells(evaluation)))


def tie_sentences(evaluation: Evaluation) -> Iterator[str]:
    for name, count in evaluation.ties().items():
        decided = (
            f"{name + ':':<8} {count.tied}/{count.tops} tops decided by a tie ({figure(count.share, '.1%')})"
        )
        yield f"{decided}; the reverse order loses {len(count.lucky)} and gains {len(count.unlucky)}"


def ties_block(evaluation: Evaluation, in_full: bool) -> Iterator[Line]:
    yield from _titled("TIES", list(tie_sentences(evaluation)))
    hanging = [
        (name, question)
        for name, count in evaluation.ties().items()
        for question in (*count.lucky, *count.unlucky)
    ]
    if hanging:
        yield f"{INDENT}these answers hang on a file's name:"
    for name, question in hanging if in_full else hanging[:_LISTED]:
        yield from _hanging(name, question)
    if not in_full and len(hanging) > _LISTED:
        yield f"{INDENT}  and {len(hanging) - _LISTED:,} more; --ties lists them all"


def _hanging(name: str, question: Question) -> Iterator[Line]:
    row, now = question.outcome.row, "right" if question.placing(name).is_right_first else "wrong"
    yield f"{INDENT}  line {row.line}, {name}, now {now}: {row.question}"
    yield f"{INDENT}    {question.rankings[name][0]} would give way to {question.ties[name].reversed_top}"


def coverage_sentence(coverage: Coverage) -> str:
    share = f" ({len(coverage.unasked) / coverage.notes:.0%})" if coverage.notes else ""
    return f"{len(coverage.unasked)}/{coverage.notes} notes have no gold question{share}"


def cover_block(coverage: Coverage) -> Iterator[Line]:
    yield f"COVER  {coverage_sentence(coverage)}"
    yield from (f"{INDENT}  {note_id}" for note_id in coverage.unasked[:_LISTED])
    if len(coverage.unasked) > _LISTED:
        yield f"{INDENT}  and {len(coverage.unasked) - _LISTED:,} more; --format json lists them all"


def sweep_cells(sweep: Sweep) -> list[list[str]]:
    """Evenly spaced steps, with the current floor and the best."""
    last, best = len(sweep.steps) - 1, sweep.best
    spaced = (sweep.steps[round(last * row / (_SWEEP_ROWS - 1))] for row in range(_SWEEP_ROWS))
    shown = sorted({*spaced, sweep.current, best or sweep.current})
    totals = sweep.totals

    def cells(step: Served) -> list[str]:
        marks = ", ".join(mark for mark, marked in (("now", sweep.current), ("best", best)) if step == marked)
        counts = (f"{getattr(step, kind)} {getattr(step, kind) / totals[kind]:>4.0%}" for kind in totals)
        return [marks, f"{step.floor:.2f}", *counts]

    return [["", "floor", *totals], *map(cells, shown)]


def sweep_sentence(sweep: Sweep) -> str:
    controls = f", {plural(sweep.controls, 'control prompt')}" if sweep.controls else ""
    return f"hits at each floor, of {sweep.answerable:,} answerable, {sweep.declines:,} to decline{controls}"


def sweep_advice(sweep: Sweep) -> str:
    best, now = sweep.best, sweep.current
    if best is None:
        return "to weigh floors, have both answerable rows and rows to decline (or --control FILE)"
    if best == now:
        return "no floor parts right answers from off-topic questions better than this one"
    change = f"{best.right - now.right:+,} right, {best.wrong - now.wrong:+,} wrong"
    change += f" and {best.off_topic - now.off_topic:+,} off-topic hits"
    return f"on these questions a floor of {best.floor:.2f} parts them best: {change}"


def sweep_block(sweep: Sweep) -> Iterator[Line]:
    yield from _titled("SWEEP", [sweep_sentence(sweep), *aligned(sweep_cells(sweep)), sweep_advice(sweep)])


def _titled(title: str, lines: list[str]) -> Iterator[Line]:
    for at, line in enumerate(lines):
        yield (INDENT if at else title.ljust(len(INDENT))) + line
