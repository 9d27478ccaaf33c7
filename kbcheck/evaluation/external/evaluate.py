"""The eval of an outside engine: its replies graded as the fleet's own routing is."""

from __future__ import annotations

from collections.abc import Sequence

from kbcheck.evaluation.evaluate import EvaluatedQuestion, Evaluation, coverage_of, is_ownable
from kbcheck.evaluation.external.engine import Engine, ask_engine
from kbcheck.evaluation.external.reply import Reply
from kbcheck.evaluation.grading import Outcome
from kbcheck.evaluation.rankings import ENGINE
from kbcheck.evaluation.summary import summarise
from kbcheck.fleet.fleet import Fleet
from kbcheck.fleet.ids import base_of
from kbcheck.gold.rows import Gold
from kbcheck.index.arithmetic import HIT, NOTHING
from kbcheck.index.build import open_index
from kbcheck.index.keywords import UNROUTED, Routing
from kbcheck.progress import Track

_UNNAMED = "?"  # a reply gives the margin over the runner-up, but not its name


def evaluate_engine(
    fleet: Fleet, gold: Gold, engine: Engine, top: int, track: Track, controls: Sequence[str] = ()
) -> Evaluation:
    replies = ask_engine(engine, fleet, [*(row.question for row in gold.rows), *controls], track)
    to_gold, to_controls = replies[: len(gold.rows)], replies[len(gold.rows) :]
    questions = []
    for row, reply in zip(gold.rows, to_gold, strict=True):
        outcome = Outcome(row, (), _routing(reply, fleet.agents))
        rankings = {ENGINE: reply.results}
        questions.append(
            EvaluatedQuestion(
                outcome,
                reply.results[:top],
                reply.agreement,
                is_ownable(fleet, outcome),
                rankings,
                {},
                outcome.routing.agent,
            )
        )
    return Evaluation(
        entries=open_index(fleet).size,
        agents=len(fleet.agents),
        floor=next((reply.floor for reply in replies if reply.floor is not None), 0.0),
        questions=questions,
        skipped=len(gold.skipped),
        summary=summarise([question.outcome for question in questions], fleet.agents),
        keyword_seconds=0.0,
        fused_seconds=sum(reply.seconds for reply in to_gold),
        top=top,
        coverage=coverage_of(fleet, gold),
        controls=[
            (prompt, _routing(reply, fleet.agents))
            for prompt, reply in zip(controls, to_controls, strict=True)
        ],
        engine=engine.command,
    )


def _routing(reply: Reply, agents: frozenset[str]) -> Routing:
    """An engine with no keyword ranking is judged by its first result, and one with no verdict is sure."""
    top = reply.keyword_top or next(iter(reply.results), None)
    if top is None or reply.verdict == NOTHING:
        return UNROUTED
    score = (reply.first_score or 0.0) if reply.keyword_score is None else reply.keyword_score
    agent = reply.agent or (base_of(top) if base_of(top) in agents else None)
    if score and reply.margin:
        return Routing(top, score, _UNNAMED, score / reply.margin, reply.verdict or HIT, agent)
    return Routing(top, score, None, 0.0, reply.verdict or HIT, agent)
