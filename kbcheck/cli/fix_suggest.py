"""`kbcheck --fix-suggest`."""

from __future__ import annotations

import argparse
from collections.abc import Sequence

from kbcheck.cli.arguments import FAILED, PASSED
from kbcheck.cli.fix_output import print_patch, unless_refused, with_notices
from kbcheck.cli.fix_prompt import KeyPrompt
from kbcheck.cli.lint_flags import report_lint
from kbcheck.linting.request import LintRequest, LintResult
from kbcheck.linting.run import lint_paths
from kbcheck.report.fixes.data import suggestions_json, suggestions_sarif
from kbcheck.report.fixes.text import plan_lines, taken_lines, unhelped_lines
from kbcheck.report.terminal import Terminal, is_in_ci, show_notices, track
from kbcheck.suggest.edit.disk import write_changes
from kbcheck.suggest.moves import KEYLESS, THIN
from kbcheck.suggest.options import SuggestOptions
from kbcheck.suggest.result import FileChange, Plan
from kbcheck.suggest.run import suggest

_LOG_FORMATS = ("sarif", "github")


def run(arguments: argparse.Namespace, request: LintRequest) -> int:
    result = lint_paths(request._replace(info=True), track)
    # A baseline holds the very findings that someone means to work off, so it hides none from the suggester.
    everything = request._replace(info=True, use_baseline=False)
    findings = lint_paths(everything, track).findings if result.baselined else result.findings
    # The miss log holds real people's questions.
    is_logged = arguments.format in _LOG_FORMATS or is_in_ci()
    ask = KeyPrompt().ask if arguments.interactive else None
    options = SuggestOptions(everything, arguments.allow_trades, not is_logged, True, ask, track)
    notices: list[str] = []
    plans = suggest(options, findings, notices)
    result = with_notices(result, notices)
    changes = [change for plan in plans for change in plan.files]
    if arguments.diff:
        return print_patch(changes, result)
    if not (arguments.apply or arguments.interactive):
        return _report(arguments, result, plans, None)
    written, refusals = write_changes(changes)
    left = _with_reasons(with_notices(lint_paths(request, track), notices), plans)
    return unless_refused(_report(arguments, left, plans, written), refusals)


def _with_reasons(result: LintResult, plans: Sequence[Plan]) -> LintResult:
    """A note that got no keys is told why, where the lint would advise this very command."""
    unhelped = (one for plan in plans for one in plan.unhelped if one.topic in (THIN, KEYLESS))
    reasons = {(one.path, one.topic): one.reason for one in unhelped}
    findings = [one._replace(advice=reasons.get((one.path, one.code), one.advice)) for one in result.findings]
    return result._replace(findings=findings)


def _report(
    arguments: argparse.Namespace,
    result: LintResult,
    plans: Sequence[Plan],
    written: Sequence[FileChange] | None,
) -> int:
    """`written` is None unless the suggestions were applied."""
    terminal = Terminal()
    if arguments.format == "github" or (arguments.statistics and arguments.format != "json"):
        return report_lint(arguments, result)
    if arguments.format == "json":
        terminal.json(suggestions_json(result, plans, written, arguments.statistics))
    elif arguments.format == "sarif":
        terminal.json(suggestions_sarif(result, plans if written is None else ()))
    elif arguments.interactive:
        terminal.show(taken_lines(plans, written or ()))
    else:
        terminal.show(plan_lines(plans, written, terminal.width, is_brief=arguments.format == "concise"))
        if written is not None:
            return report_lint(arguments, result)
        terminal.show(unhelped_lines(result, plans))
    show_notices(result.notices)
    return PASSED if result.passed else FAILED
