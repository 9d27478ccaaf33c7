"""The comparison of scorers, for a person and for a program."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

from kbcheck.ask.compare import MethodComparison, MethodScore, Table
from kbcheck.ask.metrics import MRR, NDCG, RECALL, Metric
from kbcheck.report.evaluation_data import metrics_json, rounded
from kbcheck.report.terminal import Line, aligned, figure, plural
from kbcheck.search.fusion import DEFAULT_TOP, KEYWORD
from kbcheck.search.models import DEFAULT_EMBEDDER, DEFAULT_RERANKER

_METRICS = (Metric(RECALL, DEFAULT_TOP).name, MRR, Metric(NDCG, DEFAULT_TOP).name)
_HEADINGS = ("method", "right first", *_METRICS, "inverted", "served", "declines", "ms", "won/lost", "p")
_SMALLEST_P = 0.001
_LEGEND = (
    "inverted  how often a wrong first note scores at least as high as a right one",
    "declines  rows to decline that were answered. A scorer with no floor gets the threshold at",
    "          which it serves as many answerable rows as keywords do; ties can move that count",
    "won/lost  right first where keywords are not, and the reverse; p is McNemar's exact test",
)


def compare_lines(trial: MethodComparison) -> Iterator[Line]:
    yield f"gold:     {_counts(trial.whole)}"
    if trial.skipped:
        yield f"skipped:  {plural(trial.skipped, 'row')} that only --all can grade"
    for label, used in (("model:", trial.embedder), ("reranker:", trial.reranker), ("engine:", trial.engine)):
        if used is not None:
            remark = " (reads English only)" if used in (DEFAULT_EMBEDDER, DEFAULT_RERANKER) else ""
            yield f"{label:<10}{used}{remark}"
    heading, *rows = _table(trial.whole)
    yield ""
    yield [(heading, "bold")]
    yield from rows
    for method, reason in trial.not_run.items():
        yield [f"{method:<13} ", ("not run", "yellow"), f": {reason}"]
    if trial.sampled is not None:
        heading, *rows = _table(trial.sampled)
        yield ""
        yield f"sample:   {_counts(trial.sampled)}"
        yield [(heading, "bold")]
        yield from rows
    yield ""
    yield from ([(line, "dim")] for line in _LEGEND)


def _counts(table: Table) -> str:
    questions = plural(table.answerable + table.declines, "question")
    return f"{questions}, {table.answerable:,} answerable, {table.declines:,} to decline"


def _table(table: Table) -> list[str]:
    return aligned([_HEADINGS, *(_cells(result, table) for result in table.scores)])


def _cells(result: MethodScore, table: Table) -> list[str]:
    share = result.right_first / table.answerable if table.answerable else None
    p_value = f"<{_SMALLEST_P}" if result.p_value < _SMALLEST_P else figure(result.p_value)
    milliseconds = 1000 * result.seconds_per_question
    return [
        result.method,
        f"{result.right_first} {figure(share, '.1%'):>6}",
        *(figure(result.metrics[name]) for name in _METRICS),
        figure(result.inverted_share, ".1%"),
        str(result.served),
        f"{result.declines_answered}/{table.declines}" if table.declines else "-",
        figure(milliseconds, ".2f" if milliseconds < 10 else ".0f"),
        *(("", "") if result.method == KEYWORD else (f"{result.wins}/{result.losses}", p_value)),
    ]


def compare_json(trial: MethodComparison) -> dict[str, Any]:
    return {
        **_table_json(trial.whole),
        "sample": trial.sampled and _table_json(trial.sampled),
        "not_run": [{"method": method, "reason": reason} for method, reason in trial.not_run.items()],
        "skipped": trial.skipped,
        "model": trial.embedder,
        "reranker": trial.reranker,
        "engine": trial.engine,
    }


def _table_json(table: Table) -> dict[str, Any]:
    methods = [_method_json(result) for result in table.scores]
    return {"answerable": table.answerable, "declines": table.declines, "arms": methods}


def _method_json(result: MethodScore) -> dict[str, Any]:
    return {
        "method": result.method,
        "right_first": result.right_first,
        **metrics_json(result.metrics),
        **metrics_json({"inverted_share": result.inverted_share, "threshold": result.threshold}),
        "served": result.served,
        "declines_answered": result.declines_answered,
        "seconds_per_question": rounded(result.seconds_per_question),
        "wins": result.wins,
        "losses": result.losses,
        "p_value": result.p_value,
    }
