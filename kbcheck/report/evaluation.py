"""The eval as text, laid out as `kb eval` does, and as TREC files; and the comparison of searches."""

from __future__ import annotations

import re
from collections.abc import Iterator
from urllib.parse import quote

from kbcheck.ask.compare import MethodComparison, MethodScore, Table
from kbcheck.ask.evaluate import Coverage, EvaluatedQuestion, Evaluation
from kbcheck.ask.summary import MRR, NDCG, RECALL, SEPARATES, Metric, Served, Summary, Sweep
from kbcheck.report.terminal import Line, Piece, aligned, figure, plural, share
from kbcheck.search.base import DEFAULT_TOP, FUSED, KEYWORD
from kbcheck.search.models import DEFAULT_EMBEDDER, DEFAULT_RERANKER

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


def _hanging(name: str, question: EvaluatedQuestion) -> Iterator[Line]:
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
    """Return evenly spaced steps, with the current floor and the best."""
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


def eval_lines(
    evaluation: Evaluation, with_sweep: bool = False, with_all_ties: bool = False
) -> Iterator[Line]:
    summary = evaluation.summary
    yield f"gold:     {plural(summary.questions, 'question')}, {summary.answerable} answerable"
    if evaluation.skipped:
        skipped = plural(evaluation.skipped, "row")
        yield f"skipped:  {skipped} answered only in the private layer or outside the repository (see --all)"
    if evaluation.has_verdict:
        entries, agents = plural(evaluation.entries, "entry", "entries"), plural(evaluation.agents, "agent")
        yield f"indexed:  {entries} across {agents}, floor {evaluation.floor:.2f}"
    else:
        yield f"indexed:  {plural(evaluation.entries, 'note')}; {evaluation.method} has no floor"
    if evaluation.engine is not None:
        yield f"engine:   {evaluation.engine}"
    yield ""
    yield [("  file agent kw    score  marg verdict question", "bold")]
    yield from map(_row, evaluation.questions)
    yield ""
    yield from _titled("FILE", [f"{name:<7} {right}" for name, right in right_first(evaluation)])
    if evaluation.has_verdict:
        yield from _agent_block(summary, evaluation.fused_agent_right)
        yield ""
        yield from _gate_block(summary, evaluation.floor)
    elif summary.ownable:
        yield f"AGENT  {evaluation.method:<7} {share(summary.agent_right, summary.ownable)}"
    yield from ("", f"SPEED  {_speed(evaluation)}", "")
    yield from rank_block(evaluation)
    yield ""
    yield from ties_block(evaluation, with_all_ties)
    yield from cover_block(evaluation.coverage)
    if with_sweep:
        yield ""
        yield from sweep_block(evaluation.sweep())


def right_first(evaluation: Evaluation) -> list[tuple[str, str]]:
    """Return each list's name, with the share of answerable rows that it has right first."""
    summary = evaluation.summary
    counts = {evaluation.method: evaluation.fused_right}
    if evaluation.has_verdict:
        counts = {FUSED: evaluation.fused_right, KEYWORD: summary.keyword_right}
    return [(name, share(count, summary.answerable)) for name, count in counts.items()]


def _speed(evaluation: Evaluation) -> str:
    listing, by_keys = (
        1e6 * seconds / evaluation.summary.questions
        for seconds in (evaluation.fused_seconds, evaluation.keyword_seconds)
    )
    if evaluation.method == KEYWORD:
        return f"{listing:.0f} us per question fused, {by_keys:.0f} us keyword only"
    if evaluation.engine is None:
        return f"{listing:.0f} us per question"
    return f"{listing / 1000:.0f} ms per question, starting the engine included"


def _row(question: EvaluatedQuestion) -> Line:
    outcome = question.outcome
    routing = outcome.routing
    if outcome.row.answers:
        agent = _mark(outcome.has_right_agent, 6) if question.is_ownable else "-     "
        marks = [_mark(question.is_fused_right, 5), agent, _mark(outcome.is_right, 5)]
    else:
        marks = [_mark(not outcome.is_hit, 5, "BAD"), "-     -    "]
    return [
        "  ",
        *marks,
        f"{routing.score:>6.1f} {routing.margin:>5.2f} {routing.verdict:<7} ",
        outcome.row.question,
    ]


def _mark(is_right: bool, width: int, wrong: str = "MISS") -> Piece:
    return ("ok".ljust(width), "green") if is_right else (wrong.ljust(width), "bold red")


def _agent_block(summary: Summary, fused_right: int) -> Iterator[Line]:
    yield f"AGENT  routes  {share(summary.agent_routed, summary.ownable)}, right and sure enough to route"
    yield f"{INDENT}keyword {share(summary.agent_right, summary.ownable)}"
    yield f"{INDENT}fused   {share(fused_right, summary.ownable)}"
    if summary.fixed_agent is not None:
        fixed = share(summary.fixed_right, summary.ownable)
        yield f"{INDENT}always-{summary.fixed_agent} {fixed}, the best fixed choice"
    if unowned := summary.answerable - summary.ownable:
        yield f"{INDENT}{plural(unowned, 'question')} not counted: no agent owns the answer"


def _gate_block(summary: Summary, floor: float) -> Iterator[Line]:
    wrong = summary.answerable - summary.keyword_right
    silent = f" ({summary.unanswered} matched nothing)" if summary.unanswered else ""
    yield f"GATE   flagged {summary.flagged}/{wrong} wrong answers as unsure{silent}"
    yield f"{INDENT}demoted {summary.demoted}/{summary.keyword_right} right answers to a guess"
    if declines := summary.questions - summary.answerable:
        counts = f"refused {summary.refused}, hedged {summary.hedged}, answered {summary.answered}"
        yield f"{INDENT}of {declines} to decline: {counts}"
    separation = summary.separation
    if separation.status is not None:
        yield f"{INDENT}hit scores  {separation.hits[0]:.2f} to {separation.hits[-1]:.2f}"
        yield f"{INDENT}miss scores {separation.misses[0]:.2f} to {separation.misses[-1]:.2f}"
        if separation.status == SEPARATES:
            where = "in" if separation.misses[-1] < floor <= separation.hits[0] else "outside"
            yield [
                INDENT,
                (SEPARATES, "green"),
                f": every hit outscores every miss; the floor is {where} the gap",
            ]
        else:
            inverted = f"{separation.inverted_share:.1%} of (hit, miss) pairs are inverted"
            yield [INDENT, (separation.status, "yellow"), f": no floor parts hits from misses; {inverted}"]


_METRICS = (Metric(RECALL, DEFAULT_TOP).name, MRR, Metric(NDCG, DEFAULT_TOP).name)
_COMPARED = ("method", "right first", *_METRICS, "inverted", "served", "declines", "ms", "won/lost", "p")
_SMALLEST_P = 0.001
_LEGEND = (
    "inverted  how often a wrong first note scores at least as high as a right one",
    "declines  rows to decline that were answered. A scorer with no floor gets the threshold at",
    "          which it serves as many answerable rows as keywords do; ties can move that count",
    "won/lost  right first where keywords are not, and the reverse; p is McNemar's exact test",
)


def compare_lines(trial: MethodComparison) -> Iterator[Line]:
    yield f"gold:     {_row_counts(trial.whole)}"
    if trial.skipped:
        yield f"skipped:  {plural(trial.skipped, 'row')} that only --all can grade"
    for label, used in (("model:", trial.embedder), ("reranker:", trial.reranker), ("engine:", trial.engine)):
        if used is not None:
            remark = " (reads English only)" if used in (DEFAULT_EMBEDDER, DEFAULT_RERANKER) else ""
            yield f"{label:<10}{used}{remark}"
    heading, *rows = _table(trial.whole)
    yield ""
    yield [(heading, "bold")]
    yield from rows
    for method, reason in trial.not_run.items():
        yield [f"{method:<13} ", ("not run", "yellow"), f": {reason}"]
    if trial.sampled is not None:
        heading, *rows = _table(trial.sampled)
        yield ""
        yield f"sample:   {_row_counts(trial.sampled)}"
        yield [(heading, "bold")]
        yield from rows
    yield ""
    yield from ([(line, "dim")] for line in _LEGEND)


def _row_counts(table: Table) -> str:
    questions = plural(table.answerable + table.declines, "question")
    return f"{questions}, {table.answerable:,} answerable, {table.declines:,} to decline"


def _table(table: Table) -> list[str]:
    return aligned([_COMPARED, *(_cells(result, table) for result in table.scores)])


def _cells(result: MethodScore, table: Table) -> list[str]:
    share = result.right_first / table.answerable if table.answerable else None
    p_value = f"<{_SMALLEST_P}" if result.p_value < _SMALLEST_P else figure(result.p_value)
    milliseconds = 1000 * result.seconds_per_question
    return [
        result.method,
        f"{result.right_first} {figure(share, '.1%'):>6}",
        *(figure(result.metrics[name]) for name in _METRICS),
        figure(result.inverted_share, ".1%"),
        str(result.served),
        f"{result.declines_answered}/{table.declines}" if table.declines else "-",
        figure(milliseconds, ".2f" if milliseconds < 10 else ".0f"),
        *(("", "") if result.method == KEYWORD else (f"{result.wins}/{result.losses}", p_value)),
    ]


QRELS = "qrels.txt"

_UNSAFE = re.compile(r"[\s%\x00-\x1f\ud800-\udfff]")


def trec_files(evaluation: Evaluation) -> Iterator[tuple[str, Iterator[str]]]:
    """Yield each file's name and lines. Rows to decline have no relevant note, so they are left out."""
    answerable = [question for question in evaluation.questions if question.outcome.row.answers]
    rows = [question.outcome.row for question in answerable]
    has_one_file = len({row.path for row in rows}) == 1
    ids = [str(row.line) if has_one_file else _field(f"{row.path}:{row.line}") for row in rows]
    pairs = zip(ids, rows, strict=True)
    yield QRELS, (f"{query} 0 {_field(answer)} 1\n" for query, row in pairs for answer in row.answers)
    for name in evaluation.ranking_names:
        yield f"{name}.run", _run(ids, answerable, name)


def _run(ids: list[str], questions: list[EvaluatedQuestion], name: str) -> Iterator[str]:
    for query, question in zip(ids, questions, strict=True):
        ranking = question.rankings[name]
        # trec_eval sorts by score and breaks ties its own way, so the score is the rank counted backwards.
        for at, note_id in enumerate(ranking):
            yield f"{query} Q0 {_field(note_id)} {at + 1} {len(ranking) - at} {name}\n"


def _field(note_id: str) -> str:
    return _UNSAFE.sub(lambda unsafe: quote(unsafe[0], errors="surrogatepass"), note_id)
