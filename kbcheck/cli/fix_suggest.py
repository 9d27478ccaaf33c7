"""`kbcheck --fix-suggest`."""

from __future__ import annotations

import argparse
import os
from collections.abc import Sequence
from typing import TYPE_CHECKING

from kbcheck.cli.arguments import FAILED, PASSED
from kbcheck.cli.fix_output import lint_again, print_patch, unless_refused
from kbcheck.cli.lint_flags import report_lint
from kbcheck.linting.request import LintRequest, LintResult
from kbcheck.linting.run import lint_paths
from kbcheck.report.terminal import Terminal, show_notices, track

if TYPE_CHECKING:
    from kbcheck.suggest.result import FileChange, Plan

_LOG_FORMATS = ("sarif", "github")


def run(arguments: argparse.Namespace, request: LintRequest) -> int:
    from kbcheck.suggest.edit.disk import write_changes
    from kbcheck.suggest.run import suggest

    with_info = request._replace(info=True)
    result = lint_paths(with_info, track)
    # The miss log holds real people's questions.
    is_logged = arguments.format in _LOG_FORMATS or any(map(os.environ.get, ("CI", "GITHUB_ACTIONS")))
    plans = suggest(
        with_info,
        result.findings,
        result.notices,
        allow_trades=arguments.allow_trades,
        use_misses=not is_logged,
        track=track,
    )
    changes = [change for plan in plans for change in plan.files]
    if arguments.diff:
        return print_patch(changes, result)
    if not arguments.apply:
        return _report(arguments, result, plans, None)
    written, refusals = write_changes(changes)
    return unless_refused(_report(arguments, lint_again(request, result, None), plans, written), refusals)


def _report(
    arguments: argparse.Namespace,
    result: LintResult,
    plans: Sequence[Plan],
    written: Sequence[FileChange] | None,
) -> int:
    """`written` is None unless the suggestions were applied."""
    from kbcheck.report.fixes.data import suggestions_json, suggestions_sarif
    from kbcheck.report.fixes.text import baselined_lines, plan_lines, unmended_lines

    if arguments.format == "github" or (arguments.statistics and arguments.format != "json"):
        return report_lint(arguments, result)
    if arguments.format == "json":
        Terminal().json(suggestions_json(result, plans, written, arguments.statistics))
    elif arguments.format == "sarif":
        Terminal().json(suggestions_sarif(result, plans if written is None else ()))
    else:
        terminal = Terminal()
        terminal.show(plan_lines(plans, written, terminal.width, is_brief=arguments.format == "concise"))
        terminal.show(baselined_lines(result))
        if written is not None:
            return report_lint(arguments, result)
        terminal.show(unmended_lines(result, plans))
    show_notices(result.notices)
    return PASSED if result.passed else FAILED
