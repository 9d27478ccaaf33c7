"""From a request to the two snapshots that it compares."""

import os
from typing import NamedTuple

from kbcheck.errors import GitError, UsageError
from kbcheck.files import history
from kbcheck.files.git import Repository
from kbcheck.files.git_snapshots import commit_snapshot, working_tree
from kbcheck.files.snapshot import NOTHING, Listing, Snapshot
from kbcheck.fleet.workspace import Workspace
from kbcheck.gating.result import GateRequest, Side, Source

_HEAD = "HEAD"


class _NoFiles(Snapshot):
    def listing(self, directory: str) -> Listing:
        return NOTHING


NO_FILES = _NoFiles()


class MergedParent(NamedTuple):
    """What a merge in progress is bringing in, or what a force push replaces."""

    commit: str
    files: Snapshot
    fork: Snapshot | None  # where it parted from HEAD, if the two share any history
    is_mainline: bool  # its work is settled, so whoever merges it in does not answer for it


class Sides(NamedTuple):
    request: GateRequest  # with the refs that a hook found filled in
    control: Side
    candidate: Side
    control_files: Snapshot
    candidate_files: Snapshot
    merged: tuple[MergedParent, ...] = ()


def open_sides(workspace: Workspace, request: GateRequest) -> Sides:
    repository = workspace.require_repository(request.root or os.getcwd(), "the gate")
    if request.head is not None and request.staged:
        raise UsageError("--head and --staged each name the candidate; give one of them")
    merging = [] if request.head is not None else repository.merging_parents()
    if request.head is not None:
        commit = history.require_commit(repository, request.head)
        candidate, files = (
            Side(Source.COMMIT, commit, request.head),
            _commit_files(workspace, repository, commit),
        )
    elif request.staged or request.hook:
        request = request._replace(staged=True)
        candidate, files = Side(Source.STAGED), workspace.staged()
    else:
        repository.require_merged()
        candidate, files = Side(Source.WORKING_TREE), _working_tree(workspace, repository)
    control = (
        Side(Source.ABSENT)
        if request.is_first_push
        else _find_control(repository, request, candidate, merging)
    )
    merged = []
    if request.replaces is not None:
        # What only the replaced commit had is this author's to keep, even on the default branch.
        replaced = history.require_commit(repository, request.replaces)
        merged.append(_merged_parent(workspace, repository, replaced, control.commit, is_mainline=False))
    if control.commit is None:
        return Sides(request, control, candidate, NO_FILES, files, tuple(merged))
    if request.base is not None or request.head is not None:
        control_files = _commit_files(workspace, repository, control.commit)
        return Sides(request, control, candidate, control_files, files, tuple(merged))
    for commit in merging:
        is_mainline = history.is_on_mainline(repository, commit)
        merged.append(_merged_parent(workspace, repository, commit, control.commit, is_mainline))
    return Sides(request, control, candidate, workspace.commit(control.commit), files, tuple(merged))


def _working_tree(workspace: Workspace, repository: Repository) -> Snapshot:
    """Return the working tree less a fleet that git ignores, whose notes would be new in every run."""
    if workspace.ignored_fleet and not workspace.include_private:
        return working_tree(repository, repository.ignored_paths())
    return workspace.working_tree()


def _find_control(repository: Repository, request: GateRequest, candidate: Side, merging: list[str]) -> Side:
    if request.base is None and request.head is None:
        commit = repository.head
        return Side(Source.ABSENT) if commit is None else Side(Source.COMMIT, commit, _HEAD)
    ref = _HEAD if request.base is None else request.base
    base = history.require_commit(repository, ref)
    head = candidate.commit or repository.head
    # A parent needs no history: a one-commit clone that has fetched it cannot walk there.
    if head is None or base == head or base in history.parents_of(repository, head):
        return Side(Source.COMMIT, base, ref)
    if (commit := history.merge_base(repository, base, head, *merging)) is not None:
        return Side(Source.COMMIT, commit, ref if commit == base else "")
    if history.is_shallow(repository):
        raise GitError(f"this shallow clone does not reach back to `{ref}`; run `git fetch --unshallow`")
    raise GitError(f"`{ref}` shares no history with `{request.head or _HEAD}`; name another --base")


def _merged_parent(
    workspace: Workspace, repository: Repository, commit: str, head: str | None, is_mainline: bool
) -> MergedParent:
    fork = None if head is None else history.merge_base(repository, commit, head)
    files = _commit_files(workspace, repository, commit)
    at_fork = None if fork is None else _commit_files(workspace, repository, fork)
    return MergedParent(commit, files, at_fork, is_mainline)


def _commit_files(workspace: Workspace, repository: Repository, commit: str) -> Snapshot:
    snapshot = commit_snapshot(repository, commit)
    history.fetch_missing_text(repository, commit, snapshot)
    return workspace.widen(snapshot)
