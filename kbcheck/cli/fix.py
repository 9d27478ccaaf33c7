"""`kbcheck --fix`, `--fix-suggest` and `--diff`."""

from __future__ import annotations

import argparse
import os
import sys
from collections.abc import Sequence
from typing import TYPE_CHECKING

from kbcheck.cli.arguments import COULD_NOT_RUN, FAILED, PASSED
from kbcheck.cli.lint_flags import report_lint, request_from
from kbcheck.errors import UsageError
from kbcheck.linting.request import LintRequest, LintResult
from kbcheck.linting.run import lint_paths
from kbcheck.report.terminal import Terminal, show_error, show_notices, track

if TYPE_CHECKING:
    from kbcheck.suggest.result import FileChange, Plan

_LOG_FORMATS = ("sarif", "github")


def run(arguments: argparse.Namespace) -> int:
    _require_sense(arguments)
    request = request_from(arguments)
    return _suggest(arguments, request) if arguments.fix_suggest else _fix(arguments, request)


def _require_sense(arguments: argparse.Namespace) -> None:
    if (arguments.apply or arguments.allow_trades) and not arguments.fix_suggest:
        raise UsageError(f"{'--apply' if arguments.apply else '--allow-trades'} goes with --fix-suggest")
    if arguments.diff and (arguments.format != "text" or arguments.statistics):
        raise UsageError("--diff prints only a patch, so it takes no --format or --statistics")
    if arguments.staged:
        raise UsageError("fixes are made to the working tree, so they do not go with --staged")


def _fix(arguments: argparse.Namespace, request: LintRequest) -> int:
    result = lint_paths(request, track)
    if not result.findings and not arguments.diff:
        return report_lint(arguments, result)
    from kbcheck.report.fixes.text import fixed_lines
    from kbcheck.suggest.edit.disk import write_changes
    from kbcheck.suggest.run import safe_fixes

    fixes = safe_fixes(request, result.findings, result.notices)
    changes = [change for fleet in fixes for change in fleet.files]
    written, refusals = ([], []) if arguments.diff else write_changes(changes)
    is_for_people = arguments.format in ("text", "concise") and not arguments.diff
    Terminal(sys.stdout if is_for_people else sys.stderr).show(fixed_lines(written, fixes, request.source))
    if arguments.diff:
        return _print_patch(changes, result)
    return _unless_refused(report_lint(arguments, _left(request, result, written)), refusals)


def _suggest(arguments: argparse.Namespace, request: LintRequest) -> int:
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
        return _print_patch(changes, result)
    if not arguments.apply:
        return _report(arguments, result, plans, None)
    written, refusals = write_changes(changes)
    return _unless_refused(_report(arguments, _left(request, result, None), plans, written), refusals)


def _left(request: LintRequest, before: LintResult, written: Sequence[FileChange] | None) -> LintResult:
    if written == []:
        return before
    after = lint_paths(request, track)
    return after._replace(notices=list(dict.fromkeys([*before.notices, *after.notices])))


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


def _print_patch(changes: Sequence[FileChange], result: LintResult) -> int:
    from kbcheck.report.fixes.patch import show_patch

    show_notices(result.notices)
    show_patch(Terminal(), changes)
    return PASSED if result.passed else FAILED


def _unless_refused(code: int, refusals: Sequence[str]) -> int:
    for refusal in refusals:
        show_error(refusal)
    return COULD_NOT_RUN if refusals else code
