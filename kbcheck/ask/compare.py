"""Grade several ways of searching on the same questions."""

import math
import random
import time
from bisect import bisect_left, bisect_right
from collections.abc import Collection, Sequence
from typing import NamedTuple

from kbcheck.ask.grading import query_for
from kbcheck.ask.summary import Placing, Separation, measure, placing_of
from kbcheck.fleet.fleet import Fleet
from kbcheck.fleet.gold import Gold, GoldRow
from kbcheck.progress import Track
from kbcheck.search.base import DEFAULT_TOP, DEPTH, ENGINE, KEYWORD, Search
from kbcheck.search.external import Engine, External
from kbcheck.search.methods import METHODS, MODEL_METHODS, RERANKED, Methods
from kbcheck.search.models import MethodUnavailableError, Models
from kbcheck.search.terms import HIT

# Unless a sample was asked for, the reranker is not started on a job longer than this.
PATIENCE_SECONDS = 120

_SAMPLE_SEED = 0


def mcnemar(wins: int, losses: int) -> float:
    """Return the exact two-sided p-value: how often fair coin flips split this unevenly, or more."""
    flips = wins + losses
    of_any_split = math.lgamma(flips + 1) - flips * math.log(2)
    tail = math.fsum(
        math.exp(of_any_split - math.lgamma(heads + 1) - math.lgamma(flips - heads + 1))
        for heads in range(min(wins, losses) + 1)
    )
    return min(1.0, 2 * tail)


class MethodAnswer(NamedTuple):
    placing: Placing
    score: float | None  # of its first note
    is_hit: bool | None  # None from a search that has no floor
    seconds: float


class MethodScore(NamedTuple):
    method: str
    right_first: int
    metrics: dict[str, float | None]
    inverted_share: float | None  # None without both a right and a wrong first note
    threshold: float | None  # None for a search with its own verdict, or one that serves nothing
    served: int  # answerable rows
    declines_answered: int
    seconds_per_question: float
    wins: int  # right first where `keyword` is not
    losses: int

    @property
    def p_value(self) -> float:
        return mcnemar(self.wins, self.losses)


def method_score(
    method: str, answers: Sequence[MethodAnswer], by_keyword: Sequence[MethodAnswer], top: int
) -> MethodScore:
    """Return the method's line of the table. Both lists hold the same questions in the same order."""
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
    """Return the score that `to_serve` rows reach, or as near that many as ties allow; of two, the lower."""
    if not rising or not to_serve:
        return None
    wanted = max(len(rising) - to_serve, 0)
    first_tied, past_tied = bisect_left(rising, rising[wanted]), bisect_right(rising, rising[wanted])
    is_higher_nearer = past_tied < len(rising) and past_tied - wanted < wanted - first_tied
    return rising[past_tied if is_higher_nearer else first_tied]


def _clears(answer: MethodAnswer, threshold: float | None) -> bool:
    return threshold is not None and answer.score is not None and answer.score >= threshold


def _scores(answers: Sequence[MethodAnswer]) -> list[float]:
    """Return the top scores of the answerable rows, rising."""
    return sorted(answer.score for answer in answers if answer.placing.answers and answer.score is not None)


class Table(NamedTuple):
    """Searches that all answered the same rows."""

    answerable: int
    declines: int
    scores: list[MethodScore]


class MethodComparison(NamedTuple):
    whole: Table
    sampled: Table | None  # every method again on the rows that the slow ones ran
    not_run: dict[str, str]  # why, by method
    skipped: int
    embedder: str | None  # the models that were used
    reranker: str | None
    engine: str | None


def compare_methods(
    fleet: Fleet,
    gold: Gold,
    methods: Collection[str],
    models: Models,
    engine: Engine | None = None,
    sample: int | None = None,
) -> MethodComparison:
    """Grade these methods, and always `keyword`. `sample` limits the rows of the reranker and the engine."""
    rows = gold.rows
    chosen = rows if sample is None else sample_rows(rows, sample)
    # The engine goes first, so that a broken one stops the run before any long job.
    outside = {} if engine is None else {ENGINE: _ask(External(engine, fleet), chosen, models.track)}
    searches = Methods(fleet, models)
    answers: dict[str, dict[GoldRow, MethodAnswer]] = {}
    not_run: dict[str, str] = {}
    for name in (name for name in METHODS if name == KEYWORD or name in methods):
        try:
            search = searches.open(name)
            if search.shortfall:
                raise MethodUnavailableError(search.shortfall)
            if name == RERANKED and sample is None:
                _require_quick(search, rows)
            answers[name] = _ask(search, chosen if name == RERANKED else rows, models.track)
        except MethodUnavailableError as error:
            not_run[name] = str(error)
    answers.update(outside)
    has_sample = any(len(given) < len(rows) for given in answers.values())
    return MethodComparison(
        whole=_table(rows, answers),
        sampled=_table(chosen, answers) if has_sample else None,
        not_run=not_run,
        skipped=len(gold.skipped),
        embedder=models.embedder if answers.keys() & MODEL_METHODS else None,
        reranker=models.reranker if RERANKED in answers else None,
        engine=None if engine is None else engine.command,
    )


def sample_rows(rows: Sequence[GoldRow], size: int) -> Sequence[GoldRow]:
    """Return the same rows on every run and every Python. A larger sample holds a smaller one."""
    draw = random.Random(_SAMPLE_SEED).random
    return [rows[at] for at in sorted(sorted(range(len(rows)), key=lambda at: draw())[:size])]


def _ask(search: Search, rows: Sequence[GoldRow], track: Track) -> dict[GoldRow, MethodAnswer]:
    started = search.clock()
    rankings = search.search([query_for(row) for row in rows], DEPTH, track)
    seconds = (search.clock() - started) / len(rows)
    return {
        row: MethodAnswer(
            placing=placing_of([match.note for match in ranking.matches], row.answers),
            score=ranking.matches[0].score if ranking.matches else None,
            is_hit=ranking.routing.verdict == HIT if ranking.has_verdict else None,
            seconds=seconds,
        )
        for row, ranking in zip(rows, rankings, strict=True)
    }


def _require_quick(search: Search, rows: Sequence[GoldRow]) -> None:
    started = time.monotonic()
    search.search([query_for(rows[0])], DEFAULT_TOP)
    each = time.monotonic() - started
    if each * len(rows) > PATIENCE_SECONDS:
        raise MethodUnavailableError(
            f"it would take about {each * len(rows) / 60:,.0f} minutes ({each:.1f} s a question); "
            "--sample N runs it on N rows"
        )


def _table(rows: Sequence[GoldRow], answers: dict[str, dict[GoldRow, MethodAnswer]]) -> Table:
    whole = {name: [given[row] for row in rows] for name, given in answers.items() if len(given) >= len(rows)}
    scores = [method_score(name, given, whole[KEYWORD], DEFAULT_TOP) for name, given in whole.items()]
    answerable = sum(bool(row.answers) for row in rows)
    return Table(answerable, len(rows) - answerable, scores)
