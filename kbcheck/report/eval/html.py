"""The eval as one self-contained page."""

from __future__ import annotations

from collections.abc import Iterator

from kbcheck.evaluation.evaluate import EvaluatedQuestion, Evaluation
from kbcheck.evaluation.rankings import FUSED, KEYWORD
from kbcheck.report.eval.text import (
    coverage_sentence,
    metric_cells,
    sweep_advice,
    sweep_cells,
    tie_sentences,
)
from kbcheck.report.html.charts import CONTROLS, Lane, lanes_of, score_plot, sweep_plot
from kbcheck.report.html.markup import Content, Html, aside, bullets, document, folded, section, tag, tiles
from kbcheck.report.html.tables import QuestionRow, badge, figures_table, notes, questions_table, result
from kbcheck.report.terminal import figure, plural, share

_HEADINGS = ("Question", "Outcome", "Expected", "First", "Score", "Margin")
_HANGING = "hangs on a name"


def eval_html(evaluation: Evaluation, gold_name: str) -> str:
    title, sweep = f"Eval of {gold_name}", evaluation.sweep()
    lanes = lanes_of([question.outcome for question in evaluation.questions], evaluation.floor)
    lanes.append(Lane(CONTROLS, "", evaluation.floor, evaluation.controls))
    return document(
        title,
        tag("h1", title),
        aside(" · ".join(_facts(evaluation))),
        _headline(evaluation),
        section("Scores against the floor", score_plot([lane for lane in lanes if lane.asked])),
        section(
            "Other floors",
            tag("p", f"{sweep_advice(sweep).capitalize()}."),
            sweep_plot(sweep),
            folded("The sweep as a table", figures_table(sweep_cells(sweep))),
        ),
        section("Ranking", figures_table(list(zip(*metric_cells(evaluation), strict=True)))),
        section("What the figures rest on", _doubts(evaluation)),
        section("Questions", questions_table(_HEADINGS, list(map(_row, evaluation.questions)))),
    )


def _facts(evaluation: Evaluation) -> Iterator[str]:
    yield plural(evaluation.summary.questions, "question")
    if evaluation.skipped:
        yield f"{evaluation.skipped:,} more skipped (see --all)"
    yield plural(evaluation.entries, "entry", "entries")
    yield plural(evaluation.agents, "agent")
    if evaluation.engine is not None:
        yield f"answered by {evaluation.engine}"


def _headline(evaluation: Evaluation) -> Html:
    summary, separation = evaluation.summary, evaluation.summary.separation
    return tiles(
        (f"Right first, {KEYWORD}", share(summary.keyword_right, summary.answerable)),
        (f"Right first, {FUSED}", share(evaluation.fused_right, summary.answerable)),
        ("Right agent", share(summary.agent_right, summary.ownable)),
        ("Declines answered", share(summary.answered, summary.questions - summary.answerable)),
        ("Inverted share", figure(separation.inverted_share if separation.status else None, ".1%")),
    )


def _doubts(evaluation: Evaluation) -> Iterator[Content]:
    coverage = evaluation.coverage
    yield bullets([*tie_sentences(evaluation), coverage_sentence(coverage)])
    if coverage.unasked:
        yield folded("Notes with no gold question", bullets(map(notes, coverage.unasked)))


def _row(question: EvaluatedQuestion) -> QuestionRow:
    (row, _, routing), (name, tone) = question.outcome, result(question.outcome)
    kinds, outcome = [name], [badge(name, tone)]
    if KEYWORD in question.ties and question.hangs_on_name(KEYWORD):
        kinds.append(_HANGING)
        outcome.append(aside(_HANGING))
    figures = f"{routing.score:.1f}", f"{routing.margin:.2f}"
    return QuestionRow(kinds, (row.question, outcome, notes(*row.answers), notes(routing.top), *figures))
