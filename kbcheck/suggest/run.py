"""`--fix-suggest`, from findings to plans. Nothing here writes."""

from __future__ import annotations

from collections.abc import Sequence

from kbcheck.linting.finding import LintFinding
from kbcheck.linting.rule import FleetView
from kbcheck.suggest.options import SuggestOptions
from kbcheck.suggest.plan import Planner
from kbcheck.suggest.result import Plan
from kbcheck.suggest.scope import fleets_in_scope


def suggest(options: SuggestOptions, findings: Sequence[LintFinding], notices: list[str]) -> list[Plan]:
    """`findings` are those of the options' lint request."""
    return [
        Planner(FleetView(scope.fleet), scope.note_ids, options).plan(scope.findings)
        for scope in fleets_in_scope(options.lint, findings, notices)
        if scope.note_ids
    ]
