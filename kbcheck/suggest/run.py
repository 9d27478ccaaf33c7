"""`--fix-suggest`, from findings to plans. Nothing here writes."""

from __future__ import annotations

import gc
from collections.abc import Sequence

from kbcheck.linting.finding import LintFinding
from kbcheck.linting.linter import lint_files
from kbcheck.linting.rule import FleetView
from kbcheck.suggest.moves import KEYLESS
from kbcheck.suggest.options import SuggestOptions
from kbcheck.suggest.plan import plan_fleet
from kbcheck.suggest.result import Plan
from kbcheck.suggest.scope import FleetScope, fleets_in_scope


def suggest(options: SuggestOptions, findings: Sequence[LintFinding], notices: list[str]) -> list[Plan]:
    """`findings` are those of the options' lint request."""
    scopes = fleets_in_scope(options.lint, findings, notices)
    return [_plan(scope, options) for scope in scopes if scope.note_ids]


def _plan(scope: FleetScope, options: SuggestOptions) -> Plan:
    view, findings, request = FleetView(scope.fleet), scope.findings, options.lint
    # A config may let notes go without keys. Where none has any, first keys are all there is to ask for.
    if not view.index.size and request.select is None:
        options = options._replace(lint=request._replace(extend_select=(*request.extend_select, KEYLESS)))
        findings = lint_files(view, [scope.fleet.paths[note_id] for note_id in scope.note_ids], options.lint)
    plan = plan_fleet(view, scope.note_ids, findings, options)
    gc.collect()  # the search's caches refer to their owners, and the report needs their room
    return plan
