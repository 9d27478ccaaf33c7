"""What graded rows add up to: the counts, the sweep of floors, and the ranking metrics."""

import math
from bisect import bisect_left, bisect_right
from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from typing import NamedTuple

from kbcheck.ask.grading import Outcome
from kbcheck.fleet.layout import base_of
from kbcheck.search.keyword_index import Routing
from kbcheck.search.terms import GUESS, HIT, NOTHING

SEPARATES, OVERLAPS = "SEPARATES", "OVERLAPS"
RECALL, PRECISION, NDCG, MRR, ZERO_HIT_RATE = "recall", "precision", "ndcg", "mrr", "zero-hit-rate"
FUSED_PREFIX = "fused-"

_STEPS_PER_POINT = 100  # floors are printed with two decimals, and are tried as they are printed


class Separation(NamedTuple):
    """The top scores of answerable rows, rising. A `nothing` is a miss with a score of 0."""

    hits: list[float]
    misses: list[float]

    @property
    def status(self) -> str | None:
        if not self.hits or not self.misses:
            return None
        return SEPARATES if self.hits[0] > self.misses[-1] else OVERLAPS

    @property
    def inverted_share(self) -> float:
        """The fraction of (hit, miss) pairs in which the miss scores at least as high."""
        pairs = len(self.hits) * len(self.misses)
        return sum(bisect_right(self.hits, miss) for miss in self.misses) / pairs if pairs else 0.0


def separation_of(outcomes: Iterable[Outcome]) -> Separation:
    hits: list[float] = []
    misses: list[float] = []
    for outcome in outcomes:
        if outcome.row.answers:
            (hits if outcome.is_right else misses).append(outcome.routing.score)
    return Separation(sorted(hits), sorted(misses))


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


class Served(NamedTuple):
    """How many questions of each kind are a `hit` at one floor."""

    floor: float
    right: int
    wrong: int
    declines: int
    controls: int

    @property
    def off_topic(self) -> int:
        return self.declines + self.controls


class Sweep(NamedTuple):
    steps: list[Served]  # rising: each floor at which a count changes, and the current one
    current: Served
    answerable: int
    declines: int
    controls: int

    @property
    def totals(self) -> dict[str, int]:
        """What each count of a step is out of, for the kinds that have questions."""
        totals = self.answerable, self.answerable, self.declines, self.controls
        return {kind: total for kind, total in zip(Served._fields[1:], totals, strict=True) if total}

    @property
    def best(self) -> Served | None:
        """Where the share answered rightly most exceeds the share of off-topic questions answered.

        Of equals, the nearest to the current floor. None without both kinds of question.
        """
        off_topic = self.declines + self.controls
        if not self.answerable or not off_topic:
            return None
        return max(
            self.steps,
            key=lambda step: (
                step.right * off_topic - step.off_topic * self.answerable,
                -abs(step.floor - self.current.floor),
            ),
        )


def sweep_floors(outcomes: Sequence[Outcome], controls: Sequence[Routing], floor: float) -> Sweep:
    answerable = [outcome for outcome in outcomes if outcome.row.answers]
    groups = (
        [outcome.routing for outcome in answerable if outcome.is_right],
        [outcome.routing for outcome in answerable if not outcome.is_right],
        [outcome.routing for outcome in outcomes if not outcome.row.answers],
        controls,
    )
    rising = [sorted(routing.score for routing in group if routing.top is not None) for group in groups]

    def served(at: float) -> Served:
        return Served(at, *(len(scores) - bisect_left(scores, at) for scores in rising))

    # Just above each score is the lowest floor that turns its question away.
    above = {
        (math.floor(score * _STEPS_PER_POINT) + 1) / _STEPS_PER_POINT for scores in rising for score in scores
    }
    steps = [served(at) for at in sorted({0.0, floor, *above})]
    return Sweep(steps, served(floor), len(answerable), len(outcomes) - len(answerable), len(controls))


class Placing(NamedTuple):
    """Where a question's answers stand in one ranking. It is all that a metric needs."""

    ranks: tuple[int, ...]  # of the answers that were found, rising from 1
    answers: int
    listed: int

    @property
    def is_right_first(self) -> bool:
        return self.ranks[:1] == (1,)


def placing_of(ranking: Sequence[str], answers: Collection[str]) -> Placing:
    ranks = tuple(rank for rank, note_id in enumerate(ranking, 1) if note_id in answers)
    return Placing(ranks, len(answers), len(ranking))


class Metric(NamedTuple):
    """A ranking metric as trec_eval defines it, with every listed answer equally relevant."""

    kind: str
    cutoff: int | None = None

    @property
    def name(self) -> str:
        return self.kind if self.cutoff is None else f"{self.kind}@{self.cutoff}"

    def mean(self, placings: Iterable[Placing]) -> float | None:
        """Return the mean over the answerable questions, or None if there is none."""
        values = [self._of(placing) for placing in placings if placing.answers]
        return math.fsum(values) / len(values) if values else None

    def _of(self, placing: Placing) -> float:
        if self.kind == ZERO_HIT_RATE:
            return float(not placing.listed)
        if self.cutoff is None:
            return 1 / placing.ranks[0] if placing.ranks else 0.0
        ranks = [rank for rank in placing.ranks if rank <= self.cutoff]
        if self.kind == NDCG:
            return _gain(ranks) / _gain(range(1, min(placing.answers, self.cutoff) + 1))
        return len(ranks) / (placing.answers if self.kind == RECALL else self.cutoff)


def _gain(ranks: Iterable[int]) -> float:
    return sum(1 / math.log2(1 + rank) for rank in ranks)


def metric_named(name: str) -> Metric:
    """Return the metric with a name that the config's schema allows."""
    kind, _, cutoff = name.removeprefix(FUSED_PREFIX).partition("@")
    return Metric(kind, int(cutoff) if cutoff else None)


def measure(placings: Sequence[Placing], top: int) -> dict[str, float | None]:
    """Return every metric, by name."""
    metrics = (
        Metric(RECALL, top),
        Metric(PRECISION, top),
        Metric(MRR),
        Metric(NDCG, top),
        Metric(ZERO_HIT_RATE),
    )
    return {metric.name: metric.mean(placings) for metric in metrics}
