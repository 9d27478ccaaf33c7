"""The comparison of scorers for a program."""

from __future__ import annotations

from typing import Any

from kbcheck.comparing.standing import Standing
from kbcheck.comparing.trial import Table, Trial
from kbcheck.report.eval_json import metrics_json, rounded


def compare_json(trial: Trial) -> dict[str, Any]:
    return {
        **_table(trial.whole),
        "sample": trial.sampled and _table(trial.sampled),
        "not_run": [{"method": method, "reason": reason} for method, reason in trial.not_run.items()],
        "skipped": trial.skipped,
        "model": trial.embedder,
        "reranker": trial.reranker,
        "engine": trial.engine,
    }


def _table(table: Table) -> dict[str, Any]:
    arms = [_arm(standing) for standing in table.standings]
    return {"answerable": table.answerable, "declines": table.declines, "arms": arms}


def _arm(standing: Standing) -> dict[str, Any]:
    return {
        "method": standing.method,
        "right_first": standing.right_first,
        **metrics_json(standing.metrics),
        **metrics_json({"inverted_share": standing.inverted_share, "threshold": standing.threshold}),
        "served": standing.served,
        "declines_answered": standing.declines_answered,
        "seconds_per_question": rounded(standing.seconds_per_question),
        "wins": standing.wins,
        "losses": standing.losses,
        "p_value": standing.p_value,
    }
