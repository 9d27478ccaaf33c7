"""`--fix-suggest`, from findings to plans. Nothing here writes."""

from __future__ import annotations

from collections.abc import Sequence

from kbcheck.linting.finding import LintFinding
from kbcheck.linting.request import LintRequest
from kbcheck.progress import Track
from kbcheck.suggest.result import Plan
from kbcheck.suggest.scope import fleets_in_scope


def suggest(
    request: LintRequest,
    findings: Sequence[LintFinding],
    notices: list[str],
    *,
    allow_trades: bool,
    use_misses: bool,
    track: Track,
) -> list[Plan]:
    from kbcheck.suggest.plan import Planner, SuggestOptions

    wishes = SuggestOptions(request, allow_trades, use_misses)
    return [
        Planner(fleet, note_ids, wishes, track).plan(found)
        for fleet, note_ids, found in fleets_in_scope(request, findings, notices)
        if note_ids
    ]
