"""`kbcheck gate`, alone or together with the lint in a git hook."""

import argparse
from collections.abc import Callable
from typing import TypeVar

from kbcheck.cli.options import add_fleet_flags, add_strict_flag, pass_if_no_fleet_changed
from kbcheck.errors import COULD_NOT_RUN, FAILED, PASSED, KbcheckError, UsageError
from kbcheck.files.history import require_commit
from kbcheck.files.hooks import find_push, is_run_by_hand, named_range, pushed_ranges
from kbcheck.fleet.records import REASON_PLACEHOLDER
from kbcheck.fleet.workspace import Workspace
from kbcheck.gating.result import GateRequest, GateResult
from kbcheck.gating.run import run_gate_in
from kbcheck.linting.run import lint_paths
from kbcheck.linting.targets import DISK, STAGED, LintRequest, LintResult, Source
from kbcheck.report.formats import fit_gate_to_show, show_gate, show_lint, show_report
from kbcheck.report.gate import hook_refusal, hook_report
from kbcheck.report.terminal import Terminal, show_error, show_notices, track

_FORMATS = ("text", "json", "markdown", "github", "html")

_T = TypeVar("_T")


def configure_gate(parser: argparse.ArgumentParser) -> None:
    from kbcheck.cli.search_options import add_search_flags

    add = parser.add_argument
    add("root", metavar="ROOT", nargs="?", help="the directory that holds the notes (default: here)")
    add("--base", metavar="REF", help="judge everything since your branch left REF (default: HEAD)")
    add("--head", metavar="REF", help="judge this commit, not the working tree")
    add(
        "--replaces",
        metavar="REF",
        help="also keep what worked in REF, the commit that a force push replaces",
    )
    add("--staged", action="store_true", help="judge what is staged, not the working tree")
    add(
        "--gold",
        metavar="FILE",
        action="append",
        default=[],
        help="ask the questions in this file; may be repeated",
    )
    add_strict_flag(parser)
    add("--accept", action="store_true", help="record that these losses are meant, so that the change passes")
    add("--reason", metavar="TEXT", help="with --accept: why the change is worth them")
    add("--format", choices=_FORMATS, default="text", metavar="FORMAT", help=", ".join(_FORMATS))
    add("--verbose", action="store_true", help="list everything, with every score")
    add("--hook", action="store_true", help="run as a git hook: judge the commit or the push")
    add_search_flags(parser)
    add_fleet_flags(parser)


def gate_command(arguments: argparse.Namespace) -> int:
    from kbcheck.cli.search_options import search_from

    if arguments.accept != (arguments.reason is not None):
        raise UsageError(f'--accept and --reason go together: --accept --reason "{REASON_PLACEHOLDER}"')
    request = GateRequest(
        root=arguments.root,
        base=arguments.base,
        head=arguments.head,
        replaces=arguments.replaces,
        staged=arguments.staged,
        gold=tuple(arguments.gold),
        strict=arguments.strict,
        hook=arguments.hook,
        accept=arguments.reason,
        search=search_from(arguments),
        include_private=arguments.all,
        use_cache=not arguments.no_cache,
        config=arguments.config,
    )
    passed = True
    with request.open_workspace() as workspace:
        is_told = not request.hook or request.base is not None or request.head is not None
        wants_more = arguments.format != "text" or arguments.verbose or request.gold or request.root
        if not (is_told or wants_more or request.accept or request.replaces) and pass_if_no_fleet_changed(
            workspace, "Gate"
        ):
            return PASSED
        changes = [request] if is_told else hook_requests(workspace, request)
        for change in changes:
            result = run_gate_in(workspace, change, track)
            show_notices(result.notices)
            workspace.notices.clear()
            show_gate(result, arguments.format, arguments.verbose)
            passed &= result.passed
    return PASSED if passed else FAILED


def hook_requests(workspace: Workspace, request: GateRequest, remote: str | None = None) -> list[GateRequest]:
    """Return what a hook has to judge: each ref of a push, pre-commit's range, or what is staged."""
    if (push := find_push(remote)) is None:
        named = named_range()
        return [request if named is None else request._replace(base=named[0], head=named[1], staged=False)]
    ranges, notices = pushed_ranges(workspace.require_repository(".", "the gate"), push)
    workspace.notices += notices
    if not ranges:
        show_notices([*notices, "git listed no commit to push, so the gate compared nothing"])
    return [
        request._replace(
            base=base, head=head, staged=False, is_first_push=base is None, replaces=replaced, pushed_ref=name
        )
        for name, base, head, replaced in ranges
    ]


def lint_and_gate(workspace: Workspace, arguments: argparse.Namespace, remote: str | None) -> int:
    """Run both for each change that `kbcheck hook` has to judge, and return the exit code."""
    request = GateRequest(
        strict=arguments.strict,
        hook=True,
        include_private=arguments.all,
        use_cache=not arguments.no_cache,
        config=arguments.config,
    )
    said: set[str] = set()
    refusals = []
    changes = hook_requests(workspace, request, remote)
    for change in changes:
        lint = _attempt(_lint, workspace, change, said)
        gate = _attempt(_gate, workspace, change, said)
        if gate is not None:
            show_report(hook_report(lint, fit_gate_to_show(gate)))
        verdicts = [None if result is None else result.passed for result in (lint, gate)]
        if not all(verdicts):
            refusals.append(tuple(verdicts))
    # One refused ref stops the whole push, so this comes after the refs that passed too.
    for lint_passed, gate_passed in dict.fromkeys(refusals):
        refusal = hook_refusal(changes[0].head is not None, lint_passed, gate_passed)
        Terminal().show([[(refusal, "bold red")]])
    if any(None in verdicts for verdicts in refusals):
        return COULD_NOT_RUN
    return FAILED if refusals else PASSED


def _attempt(
    job: Callable[[Workspace, GateRequest, set[str]], _T],
    workspace: Workspace,
    change: GateRequest,
    said: set[str],
) -> _T | None:
    """Return the job's result, or None if it could not run. A fault that both jobs meet is told once."""
    try:
        return job(workspace, change, said)
    except KbcheckError as error:
        workspace.show_path_in(error)
        for message in _unsaid([str(error)], said):
            show_error(message)
        return None


def _lint(workspace: Workspace, change: GateRequest, said: set[str]) -> LintResult:
    source = Source(STAGED, change.include_private, change.use_cache, change.config, workspace=workspace)
    if change.head is not None:
        repository = workspace.require_repository(".", "the hook")
        base = change.base and require_commit(repository, change.base)
        source = source._replace(pushed=(base, require_commit(repository, change.head)))
    elif is_run_by_hand():
        # This hook is given no file names, so it cannot tell `--all-files` from a run on what is staged.
        source = source._replace(kind=DISK)
    result = lint_paths(LintRequest(source=source))
    show_notices(_unsaid(result.notices, said))
    if result.findings or source.kind == DISK:
        show_lint(result)
        Terminal().show([""] if result.findings else [])
    return result


def _gate(workspace: Workspace, change: GateRequest, said: set[str]) -> GateResult:
    result = run_gate_in(workspace, change, track)
    show_notices(_unsaid(list(result.notices), said))
    return result


def _unsaid(messages: list[str], said: set[str]) -> list[str]:
    fresh = [message for message in messages if message not in said]
    said.update(fresh)
    return fresh
