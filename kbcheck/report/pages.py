"""The reports of the eval and the gate at the length of a page, with charts and a row for each question."""

from __future__ import annotations

from collections.abc import Iterator

from kbcheck.ask.evaluate import EvaluatedQuestion, Evaluation
from kbcheck.ask.grading import Outcome
from kbcheck.ask.summary import summarise, sweep_floors
from kbcheck.fleet.gold import GoldRow
from kbcheck.gating.result import FleetResult, GateResult, Kind, QuestionLoss
from kbcheck.report.charts import CONTROLS, Lane, ScorePlot, SweepPlot, lanes_of
from kbcheck.report.evaluation import (
    coverage_sentence,
    metric_cells,
    right_first,
    sweep_advice,
    sweep_cells,
    tie_sentences,
)
from kbcheck.report.gate import gate_report
from kbcheck.report.model import Cell, Figures, Items, Report, Row, Section, Table, capitalised
from kbcheck.report.terminal import figure, plural, share
from kbcheck.search.base import KEYWORD
from kbcheck.search.terms import GUESS, HIT, NOTHING

_DECLINED = {
    NOTHING: Cell("refused", "good"),
    GUESS: Cell("hedged", "good"),
    HIT: Cell("answered off-topic", "bad"),
}
_UNCHANGED = Cell("unchanged", "plain")
_WORST_FIRST = ("bad", "unsure", "good", "plain")
_HANGING = Cell("hangs on a name", "plain")


def eval_page(evaluation: Evaluation, gold_name: str) -> Report:
    sweep, coverage = evaluation.sweep(), evaluation.coverage
    lanes = lanes_of([question.outcome for question in evaluation.questions], evaluation.floor)
    lanes.append(Lane(CONTROLS, "", evaluation.floor, evaluation.controls))
    steps, metrics = sweep_cells(sweep), list(zip(*metric_cells(evaluation), strict=True))
    headings = ("Question", "Outcome", "Expected", "First", "Score", "Margin")
    sections = [
        Section("", [_eval_figures(evaluation)]),
        Section("Scores against the floor", [ScorePlot([lane for lane in lanes if lane.asked])]),
        Section("Other floors", [f"{capitalised(sweep_advice(sweep))}.", SweepPlot(sweep)]),
        Section("The sweep as a table", [Table(steps[0], [*map(Row, steps[1:])])], is_folded=True),
        Section("Ranking", [Table(metrics[0], [*map(Row, metrics[1:])])]),
        Section(
            "What the figures rest on", [Items([*tie_sentences(evaluation), coverage_sentence(coverage)])]
        ),
    ]
    if coverage.unasked:
        sections.append(Section("Notes with no gold question", [Items(coverage.unasked)], is_folded=True))
    sections.append(
        Section("Questions", [Table(headings, [*map(_eval_row, evaluation.questions)], "questions")])
    )
    return Report(f"Eval of {gold_name}", None, " · ".join(_eval_facts(evaluation)), sections=sections)


def _eval_facts(evaluation: Evaluation) -> Iterator[str]:
    yield plural(evaluation.summary.questions, "question")
    if evaluation.skipped:
        yield f"{evaluation.skipped:,} more skipped (see --all)"
    yield plural(evaluation.entries, "entry", "entries")
    yield plural(evaluation.agents, "agent")
    if evaluation.engine is not None:
        yield f"answered by {evaluation.engine}"


def _eval_figures(evaluation: Evaluation) -> Figures:
    summary, separation = evaluation.summary, evaluation.summary.separation
    labelled = [
        *((f"Right first, {name}", right) for name, right in reversed(right_first(evaluation))),
        ("Right agent", share(summary.agent_right, summary.ownable)),
        ("Declines answered", share(summary.answered, summary.questions - summary.answerable)),
        ("Inverted share", figure(separation.inverted_share if separation.status else None, ".1%")),
    ]
    return Figures(labelled)


def _eval_row(question: EvaluatedQuestion) -> Row:
    row, routing, marks = question.outcome.row, question.outcome.routing, [_fate(question.outcome)]
    if KEYWORD in question.ties and question.hangs_on_name(KEYWORD):
        marks.append(_HANGING)
    figures = f"{routing.score:.1f}", f"{routing.margin:.2f}"
    cells = row.question, marks, _names(*row.answers), _names(routing.top), *figures
    return Row(cells, [mark.text for mark in marks])


def gate_page(result: GateResult) -> Report:
    report = gate_report(result, is_document=True)
    sections = [section for fleet in result.fleets for section in _fleet(fleet, len(result.fleets) > 1)]
    return report._replace(sections=[*report.sections, *sections])


def _fleet(fleet: FleetResult, is_named: bool) -> Iterator[Section]:
    if is_named:
        yield Section(f"Fleet {fleet.root or '.'}", [fleet.uncompared or ""])
    if fleet.before and fleet.overlap is not None:
        before = sweep_floors(fleet.before, (), fleet.floor_before)
        yield Section("", [_gate_figures(fleet)])
        yield Section("Other floors", [SweepPlot(sweep_floors(fleet.after, (), fleet.floor_after), before)])
    changes = _changes(fleet)
    compared = {now.row for now in fleet.after}
    new_rows = (*(moved.now for moved in fleet.retargeted_rows), *fleet.new_rows)
    pairs: list[tuple[Outcome | None, Outcome]] = [
        *zip(fleet.before, fleet.after, strict=True),
        *((None, now) for now in new_rows if now.row not in compared),
    ]
    pairs.sort(key=lambda pair: _WORST_FIRST.index(changes.get(pair[1].row, _UNCHANGED).tone))
    if rows := [_gate_row(was, now, changes.get(now.row, _UNCHANGED)) for was, now in pairs]:
        headings = ("Question", "Change", "Expected", "Before", "After")
        yield Section("Questions", [Table(headings, rows, "questions")])


def _gate_figures(fleet: FleetResult) -> Figures:
    before, after = (summarise(outcomes, frozenset()) for outcomes in (fleet.before, fleet.after))
    declines = after.questions - after.answerable
    labelled = [
        (f"Right first, of {after.answerable:,}", f"{before.keyword_right:,} → {after.keyword_right:,}"),
        (f"Declines answered, of {declines:,}", f"{before.answered:,} → {after.answered:,}"),
        ("Regressed / improved", f"{len(fleet.regressions):,} / {len(fleet.improvements):,}"),
    ]
    if fleet.overlap is not None:
        shares = (figure(side.inverted_share if side.status else None, ".1%") for side in fleet.overlap)
        labelled.append(("Inverted share, paired", " → ".join(shares)))
    return Figures(labelled)


def _changes(fleet: FleetResult) -> dict[GoldRow, Cell]:
    """Return a mark for each row that changed. A graver mark is written later, over a lesser one."""
    removed = set(fleet.removed_rows)
    pairs = zip(fleet.before, fleet.after, strict=True)
    changes = {new.row: Cell("removed row", "unsure") for old, new in pairs if old.row in removed}
    changes.update((new.row, Cell("new row", "unsure")) for new in fleet.new_rows)
    changes.update((moved.now.row, Cell("retargeted", "unsure")) for moved in fleet.retargeted_rows)
    changes.update((gain.after.row, Cell(gain.kind, "good")) for gain in fleet.improvements)
    changes.update((loss.after.row, Cell("drift", "unsure")) for loss in fleet.drift if loss.after)
    # An overlap shows the question that moved most, whose own kind says more.
    for loss in sorted(fleet.losses, key=lambda loss: loss.kind != Kind.OVERLAP):
        if isinstance(loss, QuestionLoss) and loss.after is not None:
            changes[loss.after.row] = Cell(loss.excuse, "unsure") if loss.excuse else Cell(loss.kind, "bad")
    return changes


def _gate_row(before: Outcome | None, after: Outcome, change: Cell) -> Row:
    sides = _routed(before) if before else "-", _routed(after)
    cells = after.row.question, [change], _names(*after.row.answers), *sides
    return Row(cells, (change.text, f"now {_fate(after).text}"))


def _routed(outcome: Outcome) -> list[str | Cell]:
    if outcome.routing.top is None:
        return [_fate(outcome)]
    return [_fate(outcome), f"{outcome.routing.score:.1f}", Cell(outcome.routing.top, "name")]


def _fate(outcome: Outcome) -> Cell:
    if not outcome.row.answers:
        return _DECLINED[outcome.routing.verdict]
    if outcome.is_right:
        return Cell("right", "good") if outcome.is_hit else Cell("right but unsure", "unsure")
    if outcome.routing.top is None:
        return Cell("found nothing", "bad")
    return Cell("wrong", "bad") if outcome.is_hit else Cell("wrong but unsure", "unsure")


def _names(*note_ids: str | None) -> list[Cell] | str:
    return [Cell(note_id, "name") for note_id in note_ids if note_id] or "-"
