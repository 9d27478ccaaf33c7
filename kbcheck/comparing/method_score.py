"""One scorer's line in the table, worked out from its answers and the keyword scorer's."""

from __future__ import annotations

from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from typing import NamedTuple

from kbcheck.comparing.significance import mcnemar
from kbcheck.evaluation.metrics import Placing, measure
from kbcheck.evaluation.separation import Separation


class MethodAnswer(NamedTuple):
    placing: Placing
    score: float | None  # of its first note
    is_hit: bool | None  # None from a scorer that has no floor
    seconds: float


class MethodScore(NamedTuple):
    method: str
    right_first: int
    metrics: dict[str, float | None]
    inverted_share: float | None  # None without both a right and a wrong first note
    threshold: float | None  # None for a scorer with its own verdict, or one that serves nothing
    served: int  # answerable rows
    declines_answered: int
    seconds_per_question: float
    wins: int  # right first where the keyword scorer is not
    losses: int

    @property
    def p_value(self) -> float:
        return mcnemar(self.wins, self.losses)


def method_score(
    method: str, answers: Sequence[MethodAnswer], by_keyword: Sequence[MethodAnswer], top: int
) -> MethodScore:
    """Both hold the same questions in the same order."""
    threshold = None
    if all(answer.is_hit is not None for answer in answers):
        hits = [answer for answer in answers if answer.is_hit]
    else:
        to_serve = sum(bool(answer.is_hit and answer.placing.answers) for answer in by_keyword)
        threshold = matching_threshold(_scores(answers), to_serve)
        hits = [answer for answer in answers if _clears(answer, threshold)]
    served = sum(bool(answer.placing.answers) for answer in hits)
    separation = Separation(
        _scores([answer for answer in answers if answer.placing.is_right_first]),
        _scores([answer for answer in answers if not answer.placing.is_right_first]),
    )
    gains = [
        own.placing.is_right_first - theirs.placing.is_right_first
        for own, theirs in zip(answers, by_keyword, strict=True)
    ]
    return MethodScore(
        method=method,
        right_first=sum(answer.placing.is_right_first for answer in answers),
        metrics=measure([answer.placing for answer in answers], top),
        inverted_share=separation.inverted_share if separation.status else None,
        threshold=threshold,
        served=served,
        declines_answered=len(hits) - served,
        seconds_per_question=sum(answer.seconds for answer in answers) / len(answers),
        wins=gains.count(1),
        losses=gains.count(-1),
    )


def matching_threshold(rising: Sequence[float], to_serve: int) -> float | None:
    """The score that so many reach. Where ties allow none, the one that comes nearest; of two, the lower."""
    if not rising or not to_serve:
        return None
    wanted = max(len(rising) - to_serve, 0)
    first_tied, past_tied = bisect_left(rising, rising[wanted]), bisect_right(rising, rising[wanted])
    is_higher_nearer = past_tied < len(rising) and past_tied - wanted < wanted - first_tied
    return rising[past_tied if is_higher_nearer else first_tied]


def _clears(answer: MethodAnswer, threshold: float | None) -> bool:
    return threshold is not None and answer.score is not None and answer.score >= threshold


def _scores(answers: Sequence[MethodAnswer]) -> list[float]:
    """Of the answerable rows, rising."""
    return sorted(answer.score for answer in answers if answer.placing.answers and answer.score is not None)
