"""What a hook was called for. git and each hook manager say so in their own way, or not at all."""

from __future__ import annotations

import os
import re
import sys
from functools import cache
from typing import NamedTuple

_PUSHED_LINE = r"(?m)^(.+) ([0-9a-f]{40,64}) (\S+) ([0-9a-f]{40,64})\r?$"
_ONLY_THE_FIRST = "pre-commit names only the first ref of a push, so push branches one at a time"
_NO_REFS = "git's list of pushed refs did not reach kbcheck (in lefthook, set `use_stdin: true`)"
_PATIENCE_SECONDS = 2


class PushedRef(NamedTuple):
    name: str
    pushed: str
    replaced: str = ""  # what the remote has now; empty or zeros for a new ref


class Push(NamedTuple):
    remote: str  # a name or a URL; empty if the hook was not told
    refs: list[PushedRef]
    gap: str = ""  # why the push may hold more refs than these


def is_committing() -> bool:
    """git names the index to the hooks of a commit or a merge, and to no others."""
    return "GIT_INDEX_FILE" in os.environ


def is_run_by_hand() -> bool:
    """As with `pre-commit run --all-files`."""
    return bool(os.environ.get("PRE_COMMIT")) and not is_committing()


def named_range() -> tuple[str, str] | None:
    """What pre-commit was asked about. It checks nothing out."""
    start, end = os.environ.get("PRE_COMMIT_FROM_REF"), os.environ.get("PRE_COMMIT_TO_REF")
    return (start, end) if start and end else None


def find_push(remote: str | None = None) -> Push | None:
    """The push that this hook runs for, if any. A `remote` says that git's own list of refs is on stdin."""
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
    """Never waits long: stdin may be a terminal, or a pipe that nobody will write to or close."""
    if sys.platform == "win32":
        if not is_expected or sys.stdin is None or sys.stdin.isatty():
            return ""
        return sys.stdin.buffer.read().decode("utf-8", "replace")
    from select import select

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
