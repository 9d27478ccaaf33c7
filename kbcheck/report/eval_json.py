"""The eval for a program."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from kbcheck.evaluation.evaluate import Evaluation, Question
from kbcheck.evaluation.separation import Separation
from kbcheck.index.keywords import Routing

_DECIMALS = 6


def rounded(value: float) -> float:
    """As many decimals as `kb` prints."""
    return round(value, _DECIMALS)


def eval_json(evaluation: Evaluation) -> dict[str, Any]:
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
            "keyword": summary.agent_right,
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


def _question(question: Question) -> dict[str, Any]:
    row = question.outcome.row
    return {
        "question": row.question,
        "expected": list(row.answers),
        "line": row.line,
        **routing_json(question.outcome.routing),
        "fused_top": question.fused[0] if question.fused else None,
        "agreement": question.agreement,
    }
