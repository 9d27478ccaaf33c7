"""Choose the agent: each scores the sum of its best keyword score in each species."""

from __future__ import annotations

from collections.abc import Iterable
from typing import NamedTuple

from kbcheck.fleet.ids import base_of, species_of


class AgentScore(NamedTuple):
    agent: str
    score: float
    by_species: dict[str, float]


def fold_agents(ranked: Iterable[tuple[str, float]], agents: frozenset[str]) -> list[AgentScore]:
    """The agents that scored, best first, from notes given best first. A tie goes to the higher note."""
    bests: dict[str, dict[str, float]] = {}
    for note_id, score in ranked:
        if (base := base_of(note_id)) in agents:
            bests.setdefault(base, {}).setdefault(species_of(note_id), score)
    totals = [AgentScore(agent, sum(best.values()), best) for agent, best in bests.items()]
    return sorted(totals, key=lambda total: -total.score)
