"""The counts behind the FILE, AGENT and GATE blocks."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from kbcheck.evaluation.grading import Outcome
from kbcheck.evaluation.separation import Separation, separation_of
from kbcheck.fleet.ids import base_of
from kbcheck.index.arithmetic import GUESS, HIT, NOTHING


class Summary(NamedTuple):
    questions: int
    answerable: int
    keyword_right: int
    ownable: int  # answerable rows that have an agent among their answers' bases
    agent_right: int
    agent_routed: int  # right, and with a hit
    fixed_agent: str | None  # the best a fixed choice can do
    fixed_right: int
    demoted: int  # of the right tops
    flagged: int  # of the wrong tops
    unanswered: int  # answerable rows whose verdict is `nothing`
    refused: int
    hedged: int
    answered: int
    separation: Separation


def summarise(outcomes: Sequence[Outcome], agents: frozenset[str]) -> Summary:
    answerable = [outcome for outcome in outcomes if outcome.row.answers]
    owners = [agents.intersection(map(base_of, outcome.row.answers)) for outcome in answerable]
    owned = Counter(agent for row_owners in owners for agent in row_owners)
    fixed_agent = min(owned, key=lambda agent: (-owned[agent], agent), default=None)
    declines = Counter(outcome.routing.verdict for outcome in outcomes if not outcome.row.answers)
    return Summary(
        questions=len(outcomes),
        answerable=len(answerable),
        keyword_right=sum(outcome.is_right for outcome in answerable),
        ownable=sum(map(bool, owners)),
        agent_right=sum(outcome.has_right_agent for outcome in answerable),
        agent_routed=sum(outcome.has_right_agent and outcome.is_hit for outcome in answerable),
        fixed_agent=fixed_agent,
        fixed_right=max(owned.values(), default=0),
        demoted=sum(outcome.is_right and not outcome.is_hit for outcome in answerable),
        flagged=sum(not outcome.is_right and not outcome.is_hit for outcome in answerable),
        unanswered=sum(outcome.routing.verdict == NOTHING for outcome in answerable),
        refused=declines[NOTHING],
        hedged=declines[GUESS],
        answered=declines[HIT],
        separation=separation_of(answerable),
    )
