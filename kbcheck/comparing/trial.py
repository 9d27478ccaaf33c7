"""Ask every method the gold questions, and line their answers up against the keyword scorer's."""

from __future__ import annotations

import random
import time
from collections.abc import Collection, Sequence
from typing import NamedTuple

from kbcheck.comparing.method_score import MethodAnswer, MethodScore, method_score
from kbcheck.evaluation.external.engine import Engine, ask_engine
from kbcheck.evaluation.metrics import placing_of
from kbcheck.evaluation.rankings import ENGINE, KEYWORD
from kbcheck.fleet.fleet import Fleet
from kbcheck.gold.rows import Gold, GoldRow
from kbcheck.index.arithmetic import HIT, verdict_for
from kbcheck.index.build import open_index
from kbcheck.index.fusion import DEFAULT_TOP
from kbcheck.index.keywords import KeywordIndex
from kbcheck.scorers.methods import METHODS, MODEL_METHODS, RERANKED, Method, Methods
from kbcheck.scorers.models import MethodUnavailableError, Models

# Unless a sample was asked for, the reranker is not started on a job longer than this.
PATIENCE_SECONDS = 120

_SAMPLE_SEED = 0


class Table(NamedTuple):
    """Scorers that all answered the same rows."""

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


def run_trial(
    fleet: Fleet,
    gold: Gold,
    methods: Collection[str],
    models: Models,
    engine: Engine | None = None,
    sample: int | None = None,
) -> MethodComparison:
    """The keyword scorer always runs. `sample` limits the rows of the reranker and the engine."""
    rows, index = gold.rows, open_index(fleet)
    chosen = rows if sample is None else sample_rows(rows, sample)
    # The engine goes first, so that a broken one stops the run before any long job.
    outside = {} if engine is None else {ENGINE: _ask_outside(engine, fleet, chosen, models)}
    scorers = Methods(fleet, index, models)
    answers: dict[str, dict[GoldRow, MethodAnswer]] = {}
    not_run: dict[str, str] = {}
    for name in (name for name in METHODS if name == KEYWORD or name in methods):
        try:
            scorer = scorers.open(name)
            if scorer.shortfall:
                raise MethodUnavailableError(scorer.shortfall)
            if name == RERANKED and sample is None:
                _require_quick(scorer, rows)
            asked = chosen if name == RERANKED else rows
            answers[name] = {row: _ask(scorer, index, row) for row in models.track(asked, f"Asking {name}")}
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
    """The same on every run and every Python, and a larger sample holds a smaller one."""
    draw = random.Random(_SAMPLE_SEED).random
    return [rows[at] for at in sorted(sorted(range(len(rows)), key=lambda at: draw())[:size])]


def _ask(scorer: Method, index: KeywordIndex, row: GoldRow) -> MethodAnswer:
    started = time.process_time()
    ranking = scorer.candidates(row.question, DEFAULT_TOP)
    seconds = time.process_time() - started
    score = ranking[0].score if ranking else None
    is_hit = verdict_for(score or 0.0, index.floor, index.size) == HIT if scorer.name == KEYWORD else None
    return MethodAnswer(placing_of([found.note_id for found in ranking], row.answers), score, is_hit, seconds)


def _ask_outside(
    engine: Engine, fleet: Fleet, rows: Sequence[GoldRow], models: Models
) -> dict[GoldRow, MethodAnswer]:
    replies = ask_engine(engine, fleet, [row.question for row in rows], models.track)
    return {
        row: MethodAnswer(
            placing_of(reply.results, row.answers),
            reply.first_score,
            None if reply.verdict is None else reply.verdict == HIT,
            reply.seconds,
        )
        for row, reply in zip(rows, replies, strict=True)
    }


def _require_quick(scorer: Method, rows: Sequence[GoldRow]) -> None:
    started = time.monotonic()
    scorer.candidates(rows[0].question, DEFAULT_TOP)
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
