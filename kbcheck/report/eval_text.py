"""The eval as `kb eval` lays it out: a row per question, then the FILE, AGENT, GATE and SPEED blocks."""

from __future__ import annotations

from collections.abc import Iterator

from kbcheck.evaluation.evaluate import Evaluation, Question
from kbcheck.evaluation.separation import SEPARATES
from kbcheck.evaluation.summary import Summary
from kbcheck.report.terminal import Line, Piece, plural

_INDENT = " " * 7


def eval_lines(evaluation: Evaluation) -> Iterator[Line]:
    summary = evaluation.summary
    yield f"gold:     {summary.questions} questions, {summary.answerable} answerable"
    if evaluation.skipped:
        skipped = plural(evaluation.skipped, "row")
        yield f"skipped:  {skipped} answered only in the private layer or outside the repository (see --all)"
    entries, agents = plural(evaluation.entries, "entry", "entries"), plural(evaluation.agents, "agent")
    yield f"indexed:  {entries} across {agents}, floor {evaluation.floor:.2f}"
    yield ""
    yield [("  file agent kw    score  marg verdict question", "bold")]
    yield from map(_row, evaluation.questions)
    yield ""
    yield f"FILE   fused   {_share(evaluation.fused_right, summary.answerable)}"
    yield f"{_INDENT}keyword {_share(summary.keyword_right, summary.answerable)}"
    yield from _agent_block(summary)
    yield ""
    yield from _gate_block(summary, evaluation.floor)
    yield ""
    fused, keyword = (
        1e6 * seconds / summary.questions
        for seconds in (evaluation.fused_seconds, evaluation.keyword_seconds)
    )
    yield f"SPEED  {fused:.0f} us per question fused, {keyword:.0f} us keyword only"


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


def _share(part: int, whole: int) -> str:
    return f"{part}/{whole}" + (f"  ({part / whole:.0%})" if whole else "")


def _agent_block(summary: Summary) -> Iterator[Line]:
    yield f"AGENT  keyword {_share(summary.agent_right, summary.ownable)}"
    if summary.fixed_agent is not None:
        share = _share(summary.fixed_right, summary.ownable)
        yield f"{_INDENT}always-{summary.fixed_agent} {share}, the best fixed choice"
    if unowned := summary.answerable - summary.ownable:
        yield f"{_INDENT}{plural(unowned, 'question')} not counted: no agent owns the answer"


def _gate_block(summary: Summary, floor: float) -> Iterator[Line]:
    wrong = summary.answerable - summary.keyword_right
    silent = f" ({summary.unanswered} matched nothing)" if summary.unanswered else ""
    yield f"GATE   flagged {summary.flagged}/{wrong} wrong answers as unsure{silent}"
    yield f"{_INDENT}demoted {summary.demoted}/{summary.keyword_right} right answers to a guess"
    if declines := summary.questions - summary.answerable:
        counts = f"refused {summary.refused}, hedged {summary.hedged}, answered {summary.answered}"
        yield f"{_INDENT}of {declines} to decline: {counts}"
    separation = summary.separation
    if separation.status is not None:
        yield f"{_INDENT}hit scores  {separation.hits[0]:.2f} to {separation.hits[-1]:.2f}"
        yield f"{_INDENT}miss scores {separation.misses[0]:.2f} to {separation.misses[-1]:.2f}"
        if separation.status == SEPARATES:
            where = "in" if separation.misses[-1] < floor <= separation.hits[0] else "outside"
            yield [
                _INDENT,
                (SEPARATES, "green"),
                f": every hit outscores every miss; the floor is {where} the gap",
            ]
        else:
            share = f"{separation.inverted_share:.1%} of (hit, miss) pairs are inverted"
            yield [_INDENT, (separation.status, "yellow"), f": no floor parts hits from misses; {share}"]
