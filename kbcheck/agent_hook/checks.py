"""What is checked after an edit, and when the agent stops."""

from __future__ import annotations

import os
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, NamedTuple

from kbcheck.drafts.markers import fleets_of_file, has_lost_marker, has_marker, may_be_in_fleet, may_be_ours
from kbcheck.errors import InputError, KbcheckError
from kbcheck.files.git import find_repository_root
from kbcheck.files.snapshot import Snapshot, content_id
from kbcheck.fleet.fleet import Fleet
from kbcheck.fleet.locate import Locator
from kbcheck.fleet.workspace import Workspace, real_path
from kbcheck.gold.rows import find_gold_paths
from kbcheck.linting.finding import LintFinding, fails, in_order
from kbcheck.linting.linter import lint_files
from kbcheck.linting.request import LintRequest
from kbcheck.linting.rule import FleetView
from kbcheck.linting.targets import Source

if TYPE_CHECKING:
    from kbcheck.gating.result import GateResult


class HookReport(NamedTuple):
    findings: Sequence[LintFinding] = ()  # only those that would fail a commit
    gate: GateResult | None = None
    error: str | None = None  # why a check could not run


def check_edit(paths: Sequence[str], source: Source) -> HookReport:
    findings: list[LintFinding] = []
    try:
        for path in filter(may_be_ours, map(real_path, filter(os.path.isfile, paths))):
            with source.open_workspace(path) as workspace:
                relative = workspace.relative(path)
                for fleet in fleets_of_file(workspace, relative):
                    findings += _failing(fleet, lint_files(FleetView(fleet), [relative], LintRequest()))
    except KbcheckError as error:
        return HookReport(findings, error=str(error))
    return HookReport(in_order(findings))


def check_working_tree(directory: str, source: Source) -> HookReport:
    """All of the repository, since the agent may have changed directory after it wrote a note."""
    repository_root = find_repository_root(directory)
    if repository_root is None and not may_be_in_fleet(directory):
        return HookReport()
    findings: list[LintFinding] = []
    try:
        with source.open_workspace(directory) as workspace:
            fleets = _marked_fleets(workspace, repository_root or directory)
            commit = workspace.repository and workspace.repository.resolve_commit("HEAD")
            head = workspace.commit(commit) if commit else None
            if not fleets and not (head and has_lost_marker(head, workspace.working_tree())):
                return HookReport()
            findings = in_order(finding for fleet in fleets for finding in _uncommitted_findings(fleet, head))
        if head is None:
            return HookReport(findings)
        from kbcheck.gating.run import GateRequest, run_gate

        request = GateRequest(
            repository_root,
            include_private=source.include_private,
            use_cache=source.use_cache,
            config=source.config,
            quick=True,
        )
        return HookReport(findings, run_gate(request))
    except KbcheckError as error:
        return HookReport(findings, error=str(error))


def _marked_fleets(workspace: Workspace, directory: str) -> list[Fleet]:
    snapshot = workspace.working_tree()
    roots = Locator(workspace, snapshot).roots_near(workspace.relative(directory), is_directory=True)
    return [*filter(has_marker, (Fleet.open(workspace, snapshot, root) for root in roots))]


def _failing(fleet: Fleet, findings: list[LintFinding]) -> list[LintFinding]:
    return [finding for finding in findings if fails([finding], fleet.settings.fail_on)]


def _uncommitted_findings(fleet: Fleet, head: Snapshot | None) -> Iterator[LintFinding]:
    """As at a commit: all in the files that changed, and elsewhere only what the change brought about."""
    paths = [*fleet.paths.values(), *fleet.alias_paths, *find_gold_paths(fleet)]
    findings = _failing(fleet, lint_files(FleetView(fleet), paths, LintRequest()))
    old = [] if head is None else _old_findings(fleet, head, {found.repository_path for found in findings})
    known = Counter((found.path, found.identity) for found in old)
    for found in findings:
        known[found.path, found.identity] -= 1
        if known[found.path, found.identity] < 0:
            yield found


def _old_findings(fleet: Fleet, head: Snapshot, paths: set[str]) -> list[LintFinding]:
    """What the last commit had in those of the files that have not changed since."""
    unchanged = [
        path
        for path in paths
        if head.has(path) and content_id(head.read(path)) == content_id(fleet.snapshot.read(path))
    ]
    before = FleetView(Fleet.open(fleet.workspace, head, fleet.root, fleet.settings))
    try:
        return lint_files(before, unchanged, LintRequest(use_baseline=False))
    except InputError:  # the change may be the very repair of that fault
        return []
