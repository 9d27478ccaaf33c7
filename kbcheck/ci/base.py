"""The commit that a GitHub event's change starts from, fetched if the checkout lacks it."""

from __future__ import annotations

import json
import os
from typing import Any, NamedTuple

from kbcheck.errors import GitError, UsageError
from kbcheck.files import history
from kbcheck.files.disk import read_file
from kbcheck.files.git import Repository

_REMOTE = "origin"
_DEEPER = ("--deepen=20", "--deepen=500", "--unshallow")


class Event(NamedTuple):
    name: str
    payload: Any
    sha: str = ""  # what actions/checkout takes by default

    def text(self, *keys: str) -> str:
        value = self.payload
        for key in keys:
            value = value.get(key) if isinstance(value, dict) else None
        return "" if value in (None, False) else str(value)


class BaseCommit(NamedTuple):
    commit: str
    name: str  # what to pass to `--base` in one's own clone


def read_event() -> Event:
    path = os.environ.get("GITHUB_EVENT_PATH")
    try:
        payload = json.loads(read_file(path)) if path else {}
    except ValueError as error:
        raise UsageError(f"{path}: the event is not JSON: {error}") from None
    return Event(os.environ.get("GITHUB_EVENT_NAME", ""), payload, os.environ.get("GITHUB_SHA", ""))


def find_base(repository: Repository, event: Event, head: str, named: str = "") -> BaseCommit | None:
    """None if nothing came before, as on a repository's first push. Raises if the base is out of reach."""
    clone = _Clone(repository, head)
    default = event.text("repository", "default_branch")
    if named:
        return BaseCommit(clone.meet(repository.resolve_commit(named) or clone.obtain(named)), named)
    if event.text("pull_request"):
        return _of_pull_request(clone, event)
    if event.name == "merge_group":
        commit = event.text("merge_group", "base_sha")
        return BaseCommit(clone.meet(clone.obtain(commit)), commit)
    is_on_default = event.text("ref") in (default, f"refs/heads/{default}")
    before = event.text("before") if event.name == "push" else ""
    # After a rebase the old tip lies behind other people's commits, so a branch goes by the default one.
    if before.strip("0") and (is_on_default or not default or not event.text("forced")):
        try:
            return BaseCommit(clone.meet(clone.obtain(before)), before)
        except GitError:
            if is_on_default or not default:
                raise
    if is_on_default or (not default and event.name != "push"):
        return None
    if not default:
        raise UsageError("the event names no default branch to compare a new one with; set the `base` input")
    return BaseCommit(clone.meet(clone.obtain(default)), f"{_REMOTE}/{default}")


def _of_pull_request(clone: _Clone, event: Event) -> BaseCommit:
    branch, tip = event.text("pull_request", "base", "ref"), event.text("pull_request", "head", "sha")
    name = f"{_REMOTE}/{branch}"
    parents = history.parents_of(clone.repository, clone.head)
    # GitHub's own merge knows the base better than the payload does, whose `base.sha` can lag.
    if parents[1:] == [tip]:
        return BaseCommit(clone.obtain(parents[0]), name)
    if event.name == "pull_request_target" and clone.head == event.sha:
        raise UsageError("the checkout is the base branch, not the pull request; run this on `pull_request`")
    return BaseCommit(clone.meet(clone.obtain(branch or event.text("pull_request", "base", "sha"))), name)


class _Clone(NamedTuple):
    repository: Repository
    head: str

    def obtain(self, wanted: str) -> str:
        """The commit with this id, or the remote's present tip of this branch or tag."""
        repository = self.repository
        if history.is_commit_id(wanted):
            if commit := repository.resolve_commit(wanted):
                return commit
            refspec = local = wanted
        else:
            wanted = wanted.removeprefix(f"{_REMOTE}/")
            local = f"refs/remotes/{_REMOTE}/{wanted}"
            refspec = f"+{wanted}:{local}"
        try:
            history.fetch(repository, _REMOTE, [refspec], *["--depth=1"] * history.is_shallow(repository))
        except GitError as error:
            # With `fetch-depth: 0` the branch is here already, even if the credentials are gone.
            if repository.resolve_commit(local) is None:
                raise _out_of_reach(wanted, f"git fetch {_REMOTE} {wanted}", error) from None
        return history.require_commit(repository, local)

    def meet(self, base: str) -> str:
        """The merge base with the head, for which a shallow clone is deepened as far as it takes."""
        repository = self.repository
        if base in (self.head, *history.parents_of(repository, self.head)):
            return base
        for deeper in (*_DEEPER, None):
            found = history.merge_base(repository, base, self.head)
            if deeper is None or not history.is_shallow(repository) or (found and self._is_sure(base, found)):
                break
            try:
                history.fetch(repository, _REMOTE, [self.head, base], deeper)
            except GitError as error:
                raise _out_of_reach(base, f"git fetch --unshallow {_REMOTE}", error) from None
        if found is None:
            raise GitError(f"{base[:7]} shares no history with the checkout; set the `base` input")
        return found

    def _is_sure(self, base: str, found: str) -> bool:
        """A later merge base could hide behind any commit whose parents were cut off."""
        return not history.has_roots_since(self.repository, found, self.head, base)


def _out_of_reach(wanted: str, command: str, error: GitError) -> GitError:
    return GitError(
        f"the base `{wanted}` is out of reach ({error}); run `{command}` in an earlier step, "
        "check out with `fetch-depth: 0`, or set the `base` input"
    )
