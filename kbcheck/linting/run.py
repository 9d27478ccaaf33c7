"""One run of the linter, from paths to sorted findings."""

from __future__ import annotations

from contextlib import ExitStack
from typing import TYPE_CHECKING

from kbcheck.fleet.workspace import Workspace
from kbcheck.linting.baseline.locate import load_baseline
from kbcheck.linting.check_target import Checked, check_target
from kbcheck.linting.finding import LintFinding, fails, in_order
from kbcheck.linting.request import LintRequest, LintResult
from kbcheck.linting.selection import require_known_rules
from kbcheck.linting.targets import DISK, HOOK, by_repository, open_targets
from kbcheck.progress import Track, untracked

if TYPE_CHECKING:
    from kbcheck.linting.baseline_update import BaselineUpdate

__all__ = ["LintRequest", "LintResult", "lint_paths", "revise_baseline"]


def lint_paths(request: LintRequest, track: Track = untracked) -> LintResult:
    findings: list[LintFinding] = []
    baselined, passed = 0, True
    with ExitStack() as stack:
        runs, notices = _check(stack, request, track)
        for run in runs:
            fresh = _unaccepted(run, request, notices)
            baselined += sum(map(len, run.found.values())) - len(fresh)
            passed &= not fails(fresh, request.fail_on or run.target.fleet.settings.fail_on)
            findings += fresh
    return LintResult(in_order(findings), sum(run.notes for run in runs), notices, passed, baselined)


def revise_baseline(
    request: LintRequest, adds: bool, track: Track = untracked
) -> tuple[list[BaselineUpdate], list[str]]:
    """Drop stale entries and, with `adds`, accept today's findings. Returns what was done, and notices."""
    from kbcheck.linting.baseline_update import update_baselines

    with ExitStack() as stack:
        runs, notices = _check(stack, request, track)
        for run in runs:
            if repository := run.target.fleet.workspace.repository:
                repository.require_merged()
        if adds and any(map(_has_private_findings, runs)):
            notices.append("the baseline now names private notes and quotes their keys; keep it out of git")
        return update_baselines(runs, adds), notices


def _has_private_findings(run: Checked) -> bool:
    note_ids = (finding.note_id for findings in run.found.values() for finding in findings)
    return any(map(run.target.fleet.is_private, filter(None, note_ids)))


def _check(stack: ExitStack, request: LintRequest, track: Track) -> tuple[list[Checked], list[str]]:
    require_known_rules(request)
    runs: list[Checked] = []
    notices: list[str] = []
    kind = request.source.kind
    opened = open_targets(stack, request.paths, request.source)
    for (workspace, targets), named in zip(opened, by_repository(request.paths, request.source), strict=True):
        checked = [check_target(target, request, track) for target in targets]
        notices += [*workspace.notices, *_unchecked(workspace, checked, named, kind)]
        runs += checked
    if (
        kind != HOOK
        and request.source.workspace is None
        and not notices
        and not any(map(_has_read_files, runs))
    ):
        where = ", ".join(request.paths) or "this directory"
        is_bare = kind != DISK and not request.paths
        notices.append("no note is staged" if is_bare else f"found no notes to check in {where}")
    return runs, notices


def _has_read_files(run: Checked) -> bool:
    return any(map(run.target.fleet.snapshot.has, run.found))


def _unchecked(workspace: Workspace, runs: list[Checked], named: list[str], kind: str) -> list[str]:
    read = {path for run in runs for path in run.found if path in run.target.files}
    paths = [path for path in map(workspace.relative, named) if path not in read]
    if not paths:
        return []
    from kbcheck.linting.unchecked import describe_unchecked

    return list(describe_unchecked(workspace, runs, paths, kind == HOOK))


def _unaccepted(run: Checked, request: LintRequest, notices: list[str]) -> list[LintFinding]:
    found, fleet = run.found, run.target.fleet
    is_survey = bool(run.target.directories) and request.source.kind == DISK
    if request.use_baseline and (is_survey or any(found.values())) and (baseline := load_baseline(fleet)):
        sifted = baseline.sift(fleet, found)
        found = sifted.fresh
        if is_survey:
            from kbcheck.linting.baseline_update import count_stale

            if stale := count_stale(run, baseline, sifted):
                entries = "1 baseline entry is" if stale == 1 else f"{stale:,} baseline entries are"
                notices.append(f"{entries} no longer needed; run `kbcheck --prune-baseline`")
    return [finding for findings in found.values() for finding in findings]
