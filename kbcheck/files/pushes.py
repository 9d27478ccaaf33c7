"""From a push to the ranges of commits that it adds to the remote."""

from __future__ import annotations

from typing import NamedTuple

from kbcheck.errors import GitError
from kbcheck.files import history
from kbcheck.files.git import Repository
from kbcheck.files.hook_call import Push, PushedRef

_MOST_NAMED = 8


class PushedRange(NamedTuple):
    name: str
    base: str | None  # None if the remote has none of its history
    head: str


def pushed_ranges(repository: Repository, push: Push) -> tuple[list[PushedRange], list[str]]:
    """Each range once, and notices of what could not be judged."""
    remote = _Remote(repository, push.remote)
    ranges: dict[tuple[str | None, str], PushedRange] = {}
    refs = push.refs
    if push.gap and not refs:
        refs = [PushedRef("HEAD", "HEAD")]
        remote.notices.append(f"the current branch is judged, since {push.gap}")
    for ref in refs:
        # A ref that is being deleted names no commit, and a tag may name a file.
        if (head := repository.resolve_commit(ref.pushed)) is not None:
            base = remote.base_of(ref, head)
            name = ref.name.removeprefix("refs/heads/")
            ranges.setdefault((base, head), PushedRange(name, base, head))
            if base is None:
                remote.notices.append(f"`{name}` was not judged: the remote has no earlier commit of it")
        elif ref.pushed.strip("0") and not history.is_commit_id(ref.pushed):
            history.require_commit(repository, ref.pushed)
    if push.gap and (others := history.unpushed(repository, [*remote.tips(), *(head for _, head in ranges)])):
        more = f" and {len(others) - _MOST_NAMED} more" if len(others) > _MOST_NAMED else ""
        why = f"; {push.gap}" if push.refs else ""
        names = ", ".join(others[:_MOST_NAMED])
        remote.notices.append(f"not judged, if this push includes them: {names}{more}{why}")
    return list(ranges.values()), remote.notices


class _Remote:
    def __init__(self, repository: Repository, name: str) -> None:
        self._repository = repository
        self._name = name
        self.notices: list[str] = []

    def base_of(self, ref: PushedRef, head: str) -> str | None:
        repository = self._repository
        replaced = repository.resolve_commit(ref.replaced) if ref.replaced.strip("0") else None
        if replaced and history.merge_base(repository, replaced, head) == replaced:
            return replaced
        # A new or rewritten branch starts at the latest of its commits that the remote has. If that has
        # none, as a new fork has not, what any other remote has is no part of this work either.
        known = [*self.tips(), *filter(None, [replaced])]
        return history.latest_known(repository, head, known) or history.latest_known(
            repository, head, self._tracked("")
        )

    def tips(self) -> list[str]:
        return self._repository.once(("remote tips", self._name), self._find_tips)

    def _find_tips(self) -> list[str]:
        if (tracked := self._tracked(self._name)) or not self._name:
            return tracked
        try:
            return history.remote_tips(self._repository, self._name)
        except GitError:  # its text could hold a URL with a password
            self.notices.append("the remote did not list its branches, so those of other remotes stand in")
            return self._tracked("")

    def _tracked(self, name: str) -> list[str]:
        return list(history.tips(self._repository, f"refs/remotes/{name}").values())
