"""The eval and the comparison of searches for a program: JSON, and TREC's qrels and run files."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping
from typing import Any
from urllib.parse import quote

from kbcheck.ask.compare import MethodComparison, MethodScore, Table
from kbcheck.ask.evaluate import Coverage, EvaluatedQuestion, Evaluation, TieCount
from kbcheck.ask.summary import Separation, Served, Sweep
from kbcheck.search.keywords import Routing

_DECIMALS = 6


def rounded(value: float) -> float:
    """Round to as many decimals as `kb` prints."""
    return round(value, _DECIMALS)


def eval_json(evaluation: Evaluation, with_sweep: bool = False) -> dict[str, Any]:
    summary = evaluation.summary
    return {
        "questions": [_question(question) for question in evaluation.questions],
        "entries": evaluation.entries,
        "agents": evaluation.agents,
        "floor": rounded(evaluation.floor),
        "skipped": evaluation.skipped,
        "file": {
            "answerable": summary.answerable,
            "fused": evaluation.fused_right,
            "keyword": summary.keyword_right,
        },
        "agent": {
            "ownable": summary.ownable,
            "routes": summary.agent_routed,
            "keyword": summary.agent_right,
            "fused": evaluation.fused_agent_right,
            "fixed_agent": summary.fixed_agent,
            "fixed": summary.fixed_right,
        },
        "gate": {
            "demoted": summary.demoted,
            "flagged": summary.flagged,
            "nothing": summary.unanswered,
            "refused": summary.refused,
            "hedged": summary.hedged,
            "answered": summary.answered,
            **separation_json(summary.separation),
        },
        "top": evaluation.top,
        "method": evaluation.method,
        "engine": evaluation.engine,
        "metrics": {name: metrics_json(values) for name, values in evaluation.metrics().items()},
        "ties": {name: _ties(count, name) for name, count in evaluation.ties().items()},
        "coverage": _coverage(evaluation.coverage),
        "controls": [
            {"question": prompt, **routing_json(routing)} for prompt, routing in evaluation.controls
        ],
        "sweep": _sweep(evaluation.sweep()) if with_sweep else None,
        "timings": {"keyword_seconds": evaluation.keyword_seconds, "fused_seconds": evaluation.fused_seconds},
    }


def metrics_json(values: Mapping[str, float | None]) -> dict[str, float | None]:
    return {name: None if value is None else rounded(value) for name, value in values.items()}


def routing_json(routing: Routing) -> dict[str, Any]:
    return {
        "keyword_top": routing.top,
        "score": rounded(routing.score),
        "margin": rounded(routing.margin),
        "verdict": routing.verdict,
        "agent": routing.agent,
    }


def separation_json(separation: Separation) -> dict[str, Any]:
    hits, misses = ([rounded(scores[0]), rounded(scores[-1])] if scores else None for scores in separation)
    share = rounded(separation.inverted_share)
    return {"separation": separation.status, "hit_range": hits, "miss_range": misses, "inverted_share": share}


def _question(question: EvaluatedQuestion) -> dict[str, Any]:
    row = question.outcome.row
    return {
        "question": row.question,
        "expected": list(row.answers),
        "gold": row.path,
        "line": row.line,
        **routing_json(question.outcome.routing),
        "fused_top": question.fused[0] if question.fused else None,
        "agreement": question.agreement,
        "ranks": {name: min(question.placing(name).ranks, default=None) for name in question.rankings},
    }


def _ties(count: TieCount, ranking: str) -> dict[str, Any]:
    hanging = [
        {
            "question": question.outcome.row.question,
            "line": question.outcome.row.line,
            "top": question.rankings[ranking][0],
            "reversed_top": question.ties[ranking].reversed_top,
            "right": question.placing(ranking).is_right_first,
        }
        for question in (*count.lucky, *count.unlucky)
    ]
    return {
        "tops": count.tops,
        "tied": count.tied,
        **metrics_json({"share": count.share}),
        "hanging": hanging,
    }


def _coverage(coverage: Coverage) -> dict[str, Any]:
    share = rounded(len(coverage.unasked) / coverage.notes) if coverage.notes else None
    return {"notes": coverage.notes, "unasked": coverage.unasked, "unasked_share": share}


def _sweep(sweep: Sweep) -> dict[str, Any]:
    def served(step: Served) -> dict[str, Any]:
        return {**step._asdict(), "floor": rounded(step.floor)}

    best = sweep.best
    return {
        "answerable": sweep.answerable,
        "declines": sweep.declines,
        "controls": sweep.controls,
        "current": served(sweep.current),
        "best": best and served(best),
        "floors": [served(step) for step in sweep.steps],
    }


QRELS = "qrels.txt"

_UNSAFE = re.compile(r"[\s%\x00-\x1f\ud800-\udfff]")


def trec_files(evaluation: Evaluation) -> Iterator[tuple[str, Iterator[str]]]:
    """Yield each file's name and lines. Rows to decline have no relevant note, so they are left out."""
    answerable = [question for question in evaluation.questions if question.outcome.row.answers]
    rows = [question.outcome.row for question in answerable]
    has_one_file = len({row.path for row in rows}) == 1
    ids = [str(row.line) if has_one_file else _field(f"{row.path}:{row.line}") for row in rows]
    pairs = zip(ids, rows, strict=True)
    yield QRELS, (f"{query} 0 {_field(answer)} 1\n" for query, row in pairs for answer in row.answers)
    for name in evaluation.ranking_names:
        yield f"{name}.run", _run(ids, answerable, name)


def _run(ids: list[str], questions: list[EvaluatedQuestion], name: str) -> Iterator[str]:
    for query, question in zip(ids, questions, strict=True):
        ranking = question.rankings[name]
        # trec_eval sorts by score and breaks ties its own way, so the score is the rank counted backwards.
        for at, note_id in enumerate(ranking):
            yield f"{query} Q0 {_field(note_id)} {at + 1} {len(ranking) - at} {name}\n"


def _field(note_id: str) -> str:
    return _UNSAFE.sub(lambda unsafe: quote(unsafe[0], errors="surrogatepass"), note_id)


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
