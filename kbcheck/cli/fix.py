"""`kbcheck --fix`, `--diff` and `--fix-suggest`."""

import argparse
import math
import shutil
import sys
from collections.abc import Sequence

from kbcheck.cli.options import report_lint
from kbcheck.errors import COULD_NOT_RUN, FAILED, PASSED, UsageError
from kbcheck.files.process import split_command
from kbcheck.fix.edit import FileChange, write_changes
from kbcheck.fix.encoding import Converter
from kbcheck.fix.plan import suggest
from kbcheck.fix.result import KEYLESS, THIN, Action, Choice, Offer, Plan, Proposer, SuggestOptions
from kbcheck.fix.run import safe_fixes
from kbcheck.linting.run import lint_paths
from kbcheck.linting.targets import LintRequest, LintResult
from kbcheck.report.fix import (
    dropped_lines,
    fixed_lines,
    offer_lines,
    plan_lines,
    taken_lines,
    unhelped_lines,
)
from kbcheck.report.formats import fit_to_show, is_shared, show_report
from kbcheck.report.patch import show_patch
from kbcheck.report.terminal import Terminal, show_error, show_notices, track


def with_notices(result: LintResult, notices: Sequence[str]) -> LintResult:
    return result._replace(notices=list(dict.fromkeys([*result.notices, *notices])))


def print_patch(changes: Sequence[FileChange], result: LintResult) -> int:
    show_notices(result.notices)
    show_patch(Terminal(), fit_to_show(changes, result.fleets))
    return PASSED if result.passed else FAILED


def unless_refused(code: int, refusals: Sequence[str]) -> int:
    for refusal in refusals:
        show_error(refusal)
    return COULD_NOT_RUN if refusals else code


_HELP = {
    Action.TAKE: "take it",
    Action.SKIP: "skip it this time",
    Action.NEVER: "skip it, and keep that in a comment so that it is never offered again",
    Action.EDIT: "edit the key, and see what your wording does",
    Action.TAKE_REST: "take it and the rest for this note",
    Action.SKIP_REST: "skip it and the rest for this note",
    Action.QUIT: "stop, and write what was taken",
}


class KeyPrompt:
    def __init__(self) -> None:
        self._terminal = Terminal()
        self._path = ""
        self._has_quit = False

    def ask(self, offer: Offer) -> Choice:
        if self._has_quit:
            return Choice(Action.QUIT)
        actions = [action for action in _HELP if offer.is_key or action not in (Action.NEVER, Action.EDIT)]
        if not self._path:
            self._help(list(_HELP))
        self._terminal.show(offer_lines(offer, offer.path != self._path))
        self._path = offer.path
        place = f"({offer.number}/{offer.total}) " if offer.total else ""
        while True:
            answer = self._read(f"{place}Take it [{','.join(actions)},?]? ")
            action = Action.QUIT if answer is None else answer[:1].lower()
            if action == Action.EDIT and offer.is_key:
                return Choice(Action.EDIT, self._read("Key: ") or "")
            if action in actions:
                self._has_quit = action == Action.QUIT
                return Choice(Action(action))
            self._help(actions)

    def _help(self, actions: list[Action]) -> None:
        self._terminal.show([(f"{action} - {_HELP[action]}", "dim")] for action in actions)

    def _read(self, prompt: str) -> str | None:
        """Return what was typed, or None at the end of the input."""
        stream = self._terminal.stream
        stream.write(prompt)
        stream.flush()
        line = sys.stdin.readline() if sys.stdin else ""
        if not line or not sys.stdin.isatty():
            stream.write("\n")
        return line.strip() if line else None


def fix_command(arguments: argparse.Namespace, request: LintRequest) -> int:
    result = lint_paths(request, track)
    notices: list[str] = []
    fixes = safe_fixes(request, result.findings, notices)
    changes = [change for fleet in fixes for change in fleet.files]
    written, refusals = ([], []) if arguments.diff else write_changes(changes)
    is_for_people = arguments.format in ("text", "concise") and not arguments.diff
    shown = fit_to_show((written, fixes), result.fleets, arguments.format)
    Terminal(sys.stdout if is_for_people else sys.stderr).show(fixed_lines(*shown, request.source))
    result = with_notices(lint_paths(request, track) if written else result, notices)
    if arguments.diff:
        return print_patch(changes, result)
    return unless_refused(report_lint(arguments, result), refusals)


def encoding_command(arguments: argparse.Namespace, request: LintRequest) -> int:
    converter = Converter(arguments.encoding, writes=not arguments.diff)
    converter.convert(request.paths, request.source)
    if arguments.diff:
        fleets = lint_paths(request).fleets if is_shared(arguments.format) else ()
        show_patch(Terminal(), fit_to_show(converter.changes, fleets))
        return unless_refused(FAILED if converter.changes else PASSED, converter.refusals)
    is_for_people = arguments.format in ("text", "concise")
    Terminal(sys.stdout if is_for_people else sys.stderr).show(
        f"{change.path}: {step}" for change in converter.changes for _, step in change.steps
    )
    if converter.refusals:
        return unless_refused(FAILED, converter.refusals)
    return fix_command(arguments, request)


def suggest_command(arguments: argparse.Namespace, request: LintRequest) -> int:
    proposer = _proposer_from(arguments)
    result = lint_paths(request._replace(info=True), track)
    # A baseline holds the very findings that someone means to work off, so it hides none from the suggester.
    everything = request._replace(info=True, use_baseline=False)
    findings = lint_paths(everything, track).findings if result.baselined else result.findings
    # The miss log holds real people's questions.
    is_logged = is_shared(arguments.format)
    ask = KeyPrompt().ask if arguments.interactive else None
    options = SuggestOptions(everything, arguments.allow_trades, not is_logged, ask, track, proposer)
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


def _proposer_from(arguments: argparse.Namespace) -> Proposer | None:
    if arguments.proposer is None:
        return None
    try:
        command = split_command(arguments.proposer)
    except ValueError:
        raise UsageError("--proposer has a quote that is not closed") from None
    if not command or not shutil.which(command[0]):
        raise UsageError(f"--proposer must start with a program to run, and `{''.join(command[:1])}` is none")
    if not 0 < arguments.proposer_timeout < math.inf or arguments.proposer_jobs < 1:
        raise UsageError("--proposer-timeout and --proposer-jobs take a number above 0")
    return Proposer(command, arguments.proposer_timeout, arguments.proposer_jobs)


def _with_reasons(result: LintResult, plans: Sequence[Plan]) -> LintResult:
    """Return the result with why a note got no keys, where the lint would advise this very command."""
    unhelped = (left for plan in plans for left in plan.unhelped if left.topic in (THIN, KEYLESS))
    reasons = {(left.path, left.topic): left.reason for left in unhelped}
    findings = [
        finding._replace(advice=reasons.get((finding.path, finding.code), finding.advice))
        for finding in result.findings
    ]
    return result._replace(findings=findings)


def _report(
    arguments: argparse.Namespace,
    result: LintResult,
    plans: Sequence[Plan],
    written: Sequence[FileChange] | None,
) -> int:
    """`written` is None unless the suggestions were applied."""
    terminal = Terminal()
    result, plans, written = fit_to_show((result, plans, written), result.fleets, arguments.format)
    if arguments.format == "github" or (arguments.statistics and arguments.format != "json"):
        return report_lint(arguments, result)
    if arguments.format == "json":
        from kbcheck.report.json import suggestions_json

        terminal.json(suggestions_json(result, plans, written, arguments.statistics))
    elif arguments.format == "sarif":
        from kbcheck.report.json import suggestions_report

        show_report(suggestions_report(result, plans if written is None else ()), "sarif")
    elif arguments.interactive:
        terminal.show(taken_lines(plans, written or ()))
    else:
        terminal.show(plan_lines(plans, written, is_brief=arguments.format == "concise"))
        terminal.show(dropped_lines(plans))
        if written is not None:
            return report_lint(arguments, result)
        terminal.show(unhelped_lines(result, plans))
    show_notices(result.notices)
    return PASSED if result.passed else FAILED
