"""The eval as text, laid out as `kb eval` does, and as TREC files; and the comparison of searches."""

import re
from collections.abc import Iterator
from urllib.parse import quote

from kbcheck.ask.compare import MethodComparison, MethodScore, Table
from kbcheck.ask.evaluate import Coverage, EvaluatedQuestion, Evaluation
from kbcheck.ask.summary import MRR, NDCG, RECALL, SEPARATES, Metric, Summary, Sweep
from kbcheck.report.model import first_few, score_text
from kbcheck.report.terminal import Line, Piece, aligned, figure, plural, share
from kbcheck.search.base import DEFAULT_TOP, FUSED, KEYWORD
from kbcheck.search.models import DEFAULT_EMBEDDER, DEFAULT_RERANKER

_TITLE_WIDTH = 7
_LISTED = 5
_SWEEP_ROWS = 16


def eval_lines(
    evaluation: Evaluation, with_sweep: bool = False, with_all_ties: bool = False
) -> Iterator[Line]:
    yield from (f"{label + ':':<10}{fact}" for label, fact in what_was_graded(evaluation).items())
    yield ""
    has_two_lists = evaluation.method == KEYWORD
    yield [(f"  file agent {'kw   ' if has_two_lists else ''} score  marg verdict question", "bold")]
    yield from (_row(question, has_two_lists) for question in evaluation.questions)
    for title, lines in totals(evaluation, with_sweep, with_all_ties).items():
        if lines and title != "AGENT":  # `kb eval` leaves no gap above that block
            yield ""
        yield from (("" if at else title).ljust(_TITLE_WIDTH) + line for at, line in enumerate(lines))


def what_was_graded(evaluation: Evaluation) -> dict[str, str]:
    summary = evaluation.summary
    facts = {"gold": f"{plural(summary.questions, 'question')}, {summary.answerable} answerable"}
    if evaluation.skipped:
        skipped = plural(evaluation.skipped, "row")
        facts["skipped"] = (
            f"{skipped} answered only in the private layer or outside the repository (see --all)"
        )
    if evaluation.has_verdict:
        entries, agents = plural(evaluation.entries, "entry", "entries"), plural(evaluation.agents, "agent")
        facts["indexed"] = f"{entries} across {agents}, floor {evaluation.floor:.2f}"
    else:
        facts["indexed"] = f"{plural(evaluation.entries, 'note')}, searched by {evaluation.method}"
    if evaluation.engine is not None:
        facts["engine"] = evaluation.engine
    return facts


def totals(evaluation: Evaluation, with_sweep: bool, with_all_ties: bool) -> dict[str, list[str]]:
    """Return the lines of each block by its title. A block that does not apply has none."""
    return {
        "FILE": [f"{name:<7} {right}" for name, right in right_first(evaluation)],
        "AGENT": [*_agent_block(evaluation)],
        "GATE": [*_gate_block(evaluation.summary, evaluation.floor)] if evaluation.has_verdict else [],
        "SPEED": [_speed(evaluation)],
        "RANK": _rank_block(evaluation),
        "TIES": [*_ties_block(evaluation, with_all_ties)],
        "COVER": [*_cover_block(evaluation.coverage)],
        "SWEEP": [*_sweep_block(evaluation.sweep())] if with_sweep else [],
    }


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


def _row(question: EvaluatedQuestion, has_two_lists: bool) -> Line:
    outcome = question.outcome
    routing = outcome.routing
    if outcome.row.answers:
        agent = _mark(outcome.has_right_agent, 6) if question.is_ownable else "-     "
        marks = [_mark(question.is_fused_right, 5), agent, _mark(outcome.is_right, 5)]
    else:
        marks = [_mark(not outcome.is_hit, 5, "BAD"), "-     ", "-    "]
    return [
        "  ",
        *(marks if has_two_lists else marks[:-1]),
        f"{score_text(routing.score):>6} {routing.margin:>5.2f} {routing.verdict:<7} ",
        outcome.row.question,
    ]


def _mark(is_right: bool, width: int, wrong: str = "MISS") -> Piece:
    return ("ok".ljust(width), "green") if is_right else (wrong.ljust(width), "bold red")


def _agent_block(evaluation: Evaluation) -> Iterator[str]:
    summary = evaluation.summary
    if not evaluation.has_verdict:
        if summary.ownable:
            yield f"{evaluation.method:<7} {share(summary.agent_right, summary.ownable)}"
        return
    yield f"routes  {share(summary.agent_routed, summary.ownable)}, right and sure enough to route"
    yield f"keyword {share(summary.agent_right, summary.ownable)}"
    yield f"fused   {share(evaluation.fused_agent_right, summary.ownable)}"
    if summary.fixed_agent is not None:
        fixed = share(summary.fixed_right, summary.ownable)
        yield f"always-{summary.fixed_agent} {fixed}, the best fixed choice"
    if unowned := summary.answerable - summary.ownable:
        yield f"{plural(unowned, 'question')} not counted: no agent owns the answer"


def _gate_block(summary: Summary, floor: float) -> Iterator[str]:
    wrong = summary.answerable - summary.keyword_right
    silent = f" ({summary.unanswered} matched nothing)" if summary.unanswered else ""
    yield f"flagged {summary.flagged}/{wrong} wrong answers as unsure{silent}"
    yield f"demoted {summary.demoted}/{summary.keyword_right} right answers to a guess"
    if declines := summary.questions - summary.answerable:
        counts = f"refused {summary.refused}, hedged {summary.hedged}, answered {summary.answered}"
        yield f"of {declines} to decline: {counts}"
    separation = summary.separation
    if separation.status is not None:
        yield f"hit scores  {separation.hits[0]:.2f} to {separation.hits[-1]:.2f}"
        yield f"miss scores {separation.misses[0]:.2f} to {separation.misses[-1]:.2f}"
        if separation.status == SEPARATES:
            where = "in" if separation.misses[-1] < floor <= separation.hits[0] else "outside"
            yield f"{SEPARATES}: every hit outscores every miss; the floor is {where} the gap"
        else:
            inverted = f"{separation.inverted_share:.1%} of (hit, miss) pairs are inverted"
            yield f"{separation.status}: no floor parts hits from misses; {inverted}"


def _rank_block(evaluation: Evaluation) -> list[str]:
    metrics = evaluation.metrics()
    rows = [[ranking, *map(figure, values.values())] for ranking, values in metrics.items()]
    return aligned([["", *next(iter(metrics.values()))], *rows])


def _ties_block(evaluation: Evaluation, in_full: bool) -> Iterator[str]:
    hanging = []
    for name, count in evaluation.ties().items():
        decided = f"{count.tied}/{count.tops} tops decided by a tie ({figure(count.share, '.1%')})"
        reversal = f"the reverse order loses {len(count.lucky)} and gains {len(count.unlucky)}"
        yield f"{name + ':':<8} {decided}; {reversal}"
        hanging += [(name, question) for question in (*count.lucky, *count.unlucky)]
    if hanging:
        yield "these answers hang on a file's name:"
    for name, question in hanging if in_full else hanging[:_LISTED]:
        row, now = question.outcome.row, "right" if question.placing(name).is_right_first else "wrong"
        yield f"  line {row.line}, {name}, now {now}: {row.question}"
        yield f"    {question.rankings[name][0]} would give way to {question.ties[name].reversed_top}"
    if not in_full and len(hanging) > _LISTED:
        yield f"  and {len(hanging) - _LISTED:,} more; --ties lists them all"


def _cover_block(coverage: Coverage) -> Iterator[str]:
    percent = f" ({len(coverage.unasked) / coverage.notes:.0%})" if coverage.notes else ""
    yield f"{len(coverage.unasked)}/{coverage.notes} notes have no gold question{percent}"
    yield from (f"  {line}" for line in first_few(coverage.unasked, _LISTED, "--format json"))


def _sweep_block(sweep: Sweep) -> Iterator[str]:
    """Yield evenly spaced steps, with the current floor and the best, and what the best would change."""
    now, best, sizes, last = sweep.current, sweep.best, sweep.totals, len(sweep.steps) - 1
    controls = f", {plural(sweep.controls, 'control prompt')}" if sweep.controls else ""
    yield f"hits at each floor, of {sweep.answerable:,} answerable, {sweep.declines:,} to decline{controls}"
    spaced = (sweep.steps[round(last * row / (_SWEEP_ROWS - 1))] for row in range(_SWEEP_ROWS))
    rows = [["", "floor", *sizes]]
    for step in sorted({*spaced, now, best or now}):
        marks = ", ".join(mark for mark, marked in (("now", now), ("best", best)) if step == marked)
        counts = (f"{getattr(step, kind)} {getattr(step, kind) / sizes[kind]:>4.0%}" for kind in sizes)
        rows.append([marks, f"{step.floor:.2f}", *counts])
    yield from aligned(rows)
    if best is None:
        yield "to weigh floors, have both answerable rows and rows to decline (or --control FILE)"
    elif best == now:
        yield "no floor parts right answers from off-topic questions better than this one"
    else:
        change = f"{best.right - now.right:+,} right, {best.wrong - now.wrong:+,} wrong"
        change += f" and {best.off_topic - now.off_topic:+,} off-topic hits"
        yield f"on these questions a floor of {best.floor:.2f} parts them best: {change}"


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
    yield from ("", *_table(trial.whole))
    for method, reason in trial.not_run.items():
        yield [f"{method:<13} ", ("not run", "yellow"), f": {reason}"]
    if trial.sampled is not None:
        yield from ("", f"sample:   {_row_counts(trial.sampled)}", *_table(trial.sampled))
    yield ""
    yield from ([(line, "dim")] for line in _LEGEND)


def _row_counts(table: Table) -> str:
    questions = plural(table.answerable + table.declines, "question")
    return f"{questions}, {table.answerable:,} answerable, {table.declines:,} to decline"


def _table(table: Table) -> list[Line]:
    heading, *rows = aligned([_COMPARED, *(_cells(result, table) for result in table.scores)])
    return [[(heading, "bold")], *rows]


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


_UNSAFE = re.compile(r"[\s%\x00-\x1f\ud800-\udfff]")


def trec_files(evaluation: Evaluation) -> Iterator[tuple[str, Iterator[str]]]:
    """Yield each file's name and lines. Rows to decline have no relevant note, so they are left out."""
    answerable = [question for question in evaluation.questions if question.outcome.row.answers]
    rows = [question.outcome.row for question in answerable]
    has_one_file = len({row.path for row in rows}) == 1
    ids = [str(row.line) if has_one_file else _field(f"{row.path}:{row.line}") for row in rows]
    pairs = zip(ids, rows, strict=True)
    yield "qrels.txt", (f"{query} 0 {_field(answer)} 1\n" for query, row in pairs for answer in row.answers)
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
