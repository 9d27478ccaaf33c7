"""Ranking metrics as trec_eval defines them, with every listed answer equally relevant."""

import math
from collections.abc import Collection, Iterable, Sequence
from typing import NamedTuple

RECALL, PRECISION, NDCG, MRR, ZERO_HIT_RATE = "recall", "precision", "ndcg", "mrr", "zero-hit-rate"
FUSED_PREFIX = "fused-"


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
    """Every metric, by name."""
    metrics = (
        Metric(RECALL, top),
        Metric(PRECISION, top),
        Metric(MRR),
        Metric(NDCG, top),
        Metric(ZERO_HIT_RATE),
    )
    return {metric.name: metric.mean(placings) for metric in metrics}
