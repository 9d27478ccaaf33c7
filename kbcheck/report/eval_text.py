"""The eval as `kb eval` lays it out (a row per question; FILE, AGENT, GATE, SPEED), then our own blocks."""

from __future__ import annotations

from collections.abc import Iterator

from kbcheck.evaluation.evaluate import Evaluation, Question
from kbcheck.evaluation.separation import SEPARATES
from kbcheck.evaluation.summary import Summary
from kbcheck.report.columns import share
from kbcheck.report.eval_depth import INDENT, cover_block, rank_block, sweep_block, ties_block
from kbcheck.report.terminal import Line, Piece, plural


def eval_lines(
    evaluation: Evaluation, with_sweep: bool = False, with_all_ties: bool = False
) -> Iterator[Line]:
    summary = evaluation.summary
    yield f"gold:     {summary.questions} questions, {summary.answerable} answerable"
    if evaluation.skipped:
        skipped = plural(evaluation.skipped, "row")
        yield f"skipped:  {skipped} answered only in the private layer or outside the repository (see --all)"
    entries, agents = plural(evaluation.entries, "entry", "entries"), plural(evaluation.agents, "agent")
    yield f"indexed:  {entries} across {agents}, floor {evaluation.floor:.2f}"
    if evaluation.engine is not None:
        yield f"engine:   {evaluation.engine}"
    yield ""
    yield [("  file agent kw    score  marg verdict question", "bold")]
    yield from map(_row, evaluation.questions)
    yield ""
    yield f"FILE   fused   {share(evaluation.fused_right, summary.answerable)}"
    yield f"{INDENT}keyword {share(summary.keyword_right, summary.answerable)}"
    yield from _agent_block(summary)
    yield ""
    yield from _gate_block(summary, evaluation.floor)
    yield ""
    fused, keyword = (
        1e6 * seconds / summary.questions
        for seconds in (evaluation.fused_seconds, evaluation.keyword_seconds)
    )
    if evaluation.engine is None:
        yield f"SPEED  {fused:.0f} us per question fused, {keyword:.0f} us keyword only"
    else:
        yield f"SPEED  {fused / 1000:.0f} ms per question, starting the engine included"
    yield ""
    yield from rank_block(evaluation)
    yield ""
    yield from ties_block(evaluation, with_all_ties)
    yield from cover_block(evaluation.coverage)
    if with_sweep:
        yield ""
        yield from sweep_block(evaluation.sweep())


def _row(question: Question) -> Line:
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


def _agent_block(summary: Summary) -> Iterator[Line]:
    yield f"AGENT  keyword {share(summary.agent_right, summary.ownable)}"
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
