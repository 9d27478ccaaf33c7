"""What a git hook was called for, and the commits that a push adds to the remote."""

import os
import re
import sys
from functools import cache
from select import select
from typing import NamedTuple

from kbcheck.errors import GitError
from kbcheck.files import history
from kbcheck.files.git import Repository

_PUSHED_LINE = r"(?m)^(.+) ([0-9a-f]{40,64}) (\S+) ([0-9a-f]{40,64})\r?$"
_ONLY_THE_FIRST = "pre-commit names only the first ref of a push, so push branches one at a time"
_NO_REFS = "git's list of pushed refs did not reach kbcheck (in lefthook, set `use_stdin: true`)"
_PATIENCE_SECONDS = 2

_MOST_NAMED = 8


class PushedRef(NamedTuple):
    name: str
    pushed: str
    replaced: str = ""  # what the remote has now; empty or zeros for a new ref


class Push(NamedTuple):
    remote: str  # a name or a URL; empty if the hook was not told
    refs: list[PushedRef]
    gap: str = ""  # why the push may hold more refs than these


def is_committing() -> bool:
    """Tell whether a commit or a merge runs this hook. git names the index to those and no others."""
    return "GIT_INDEX_FILE" in os.environ


def is_run_by_hand() -> bool:
    """Tell whether someone started pre-commit themselves, as with `pre-commit run --all-files`."""
    return bool(os.environ.get("PRE_COMMIT")) and not is_committing()


def named_range() -> tuple[str, str] | None:
    """Return the range that pre-commit was asked about. It checks nothing out."""
    start, end = os.environ.get("PRE_COMMIT_FROM_REF"), os.environ.get("PRE_COMMIT_TO_REF")
    return (start, end) if start and end else None


def find_push(remote: str | None = None) -> Push | None:
    """Return the push that this hook runs for. A `remote` says that git's list of refs is on stdin."""
    variables = os.environ
    if name := variables.get("PRE_COMMIT_LOCAL_BRANCH"):
        start, end = named_range() or ("", name)
        return Push(
            variables.get("PRE_COMMIT_REMOTE_NAME", ""), [PushedRef(name, end, start)], _ONLY_THE_FIRST
        )
    if remote is None and (is_committing() or is_run_by_hand() or named_range()):
        return None
    is_under_git = "GIT_EXEC_PATH" in variables and "GIT_PREFIX" in variables
    listed = _waiting_input(is_under_git or remote is not None)
    refs = [PushedRef(name, new, old) for name, new, _, old in re.findall(_PUSHED_LINE, listed)]
    if refs or remote is not None:
        return Push(remote or "", refs)
    return Push("", [], _NO_REFS) if is_under_git else None


@cache
def _waiting_input(is_expected: bool) -> str:
    """Read stdin, but never wait long: it may be a terminal, or a pipe that nobody will close."""
    if sys.platform == "win32":
        if not is_expected or sys.stdin is None or sys.stdin.isatty():
            return ""
        return sys.stdin.buffer.read().decode("utf-8", "replace")
    chunks: list[bytes] = []
    try:
        while not os.isatty(0) and select([0], [], [], _PATIENCE_SECONDS * bool(is_expected or chunks))[0]:
            if not (chunk := os.read(0, 1 << 16)):
                break
            chunks.append(chunk)
            if len(chunks) == 1 and not re.match(_PUSHED_LINE, chunk.decode("utf-8", "replace")):
                break
    except OSError:  # stdin is closed
        pass
    return b"".join(chunks).decode("utf-8", "replace")


class PushedRange(NamedTuple):
    name: str
    base: str | None  # None if the remote has none of its history
    head: str
    replaced: str | None = None  # the commit that a force push throws away


def pushed_ranges(repository: Repository, push: Push) -> tuple[list[PushedRange], list[str]]:
    """Return each range once, and notices of what could not be judged."""
    remote = _Remote(repository, push.remote)
    ranges: dict[tuple[str | None, str, str | None], PushedRange] = {}
    refs = push.refs
    if push.gap and not refs:
        refs = [PushedRef("HEAD", "HEAD")]
        remote.notices.append(f"the current branch is judged, since {push.gap}")
    for ref in refs:
        # A ref that is being deleted names no commit, and a tag may name a file.
        if (head := repository.resolve_commit(ref.pushed)) is not None:
            name = ref.name.removeprefix("refs/heads/")
            pushed = remote.range_of(name, head, ref.replaced)
            ranges.setdefault(pushed[1:], pushed)
            if pushed.base is None and pushed.replaced is None:
                remote.notices.append(f"`{name}` was not judged: the remote has no earlier commit of it")
        elif ref.pushed.strip("0") and not history.is_commit_id(ref.pushed):
            history.require_commit(repository, ref.pushed)
    if push.gap and (
        others := history.unpushed(repository, [*remote.tips(), *(head for _, head, _ in ranges)])
    ):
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

    def range_of(self, name: str, head: str, on_remote: str) -> PushedRange:
        repository = self._repository
        replaced = None
        if on_remote.strip("0") and not (replaced := repository.resolve_commit(on_remote)):
            self.notices.append(
                f"`{name}` was not compared with {on_remote[:7]}, which it replaces and this clone lacks; "
                "run `git fetch` first"
            )
        if replaced and history.merge_base(repository, replaced, head) == replaced:
            return PushedRange(name, replaced, head)
        # A new or rewritten branch starts at the latest of its commits that the remote has. If that has
        # none, as a new fork has not, what any other remote has is no part of this work either.
        known = [*self.tips(), *filter(None, [replaced])]
        base = history.latest_known(repository, head, known)
        base = base or history.latest_known(repository, head, self._tracked(""))
        return PushedRange(name, base, head, replaced)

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
