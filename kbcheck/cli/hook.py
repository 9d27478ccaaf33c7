"""`kbcheck hook`: the lint and the gate in one process, on one reading of the index."""

from __future__ import annotations

import argparse

from kbcheck.cli.arguments import COULD_NOT_RUN, FAILED, PASSED, add_fleet_flags, add_strict_flag
from kbcheck.cli.gate import hook_requests
from kbcheck.errors import KbcheckError
from kbcheck.files.history import require_commit
from kbcheck.files.hook_call import is_run_by_hand
from kbcheck.fleet.workspace import Workspace
from kbcheck.gating.run import GateRequest, run_gate_in
from kbcheck.linting.run import LintRequest, lint_paths
from kbcheck.linting.targets import DISK, STAGED, Source
from kbcheck.report.gate.text import show_gate
from kbcheck.report.terminal import Terminal, show_error, show_notices, track


def configure(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("--push", nargs="*", metavar="REMOTE", help="run as git's pre-push hook, with that hook's arguments")
    add_strict_flag(parser)
    add_fleet_flags(parser)


def run(arguments: argparse.Namespace) -> int:
    request = GateRequest(
        strict=arguments.strict,
        hook=True,
        include_private=arguments.all,
        use_cache=not arguments.no_cache,
        config=arguments.config,
        quick=True,
    )
    remote = None if arguments.push is None else next(iter(arguments.push), "")
    code, said = PASSED, set[str]()
    with request.open_workspace() as workspace:
        for change in hook_requests(workspace, request, remote):
            # One job's fault does not stop the other, and a fault that both meet is told once.
            for job in (_lint, _gate):
                try:
                    code = max(code, PASSED if job(workspace, change, said) else FAILED)
                except KbcheckError as error:
                    workspace.show_path_in(error)
                    for message in _unsaid([str(error)], said):
                        show_error(message)
                    code = COULD_NOT_RUN
    return code


def _lint(workspace: Workspace, change: GateRequest, said: set[str]) -> bool:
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
        from kbcheck.report.lint.text import show_findings

        show_findings(Terminal(), result)
        Terminal().show([""] if result.findings else [])
    return result.passed


def _gate(workspace: Workspace, change: GateRequest, said: set[str]) -> bool:
    result = run_gate_in(workspace, change, track)
    show_notices(_unsaid(list(result.notices), said))
    show_gate(Terminal(), result)
    return result.passed


def _unsaid(messages: list[str], said: set[str]) -> list[str]:
    fresh = [message for message in messages if message not in said]
    said.update(fresh)
    return fresh
