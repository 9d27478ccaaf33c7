"""The miss log: the questions that found nothing, counted."""

from __future__ import annotations

import os
import re
import stat
import time
from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

from kbcheck.errors import GitError, InputError
from kbcheck.files.decoding import UndecodableError, convert, likely_encoding, split_lines
from kbcheck.files.disk import read_file
from kbcheck.files.git import Repository, find_repository_root
from kbcheck.files.writing import changing
from kbcheck.fleet.fleet import Fleet
from kbcheck.limits import MAX_FILE_BYTES
from kbcheck.misses.format import Miss, misses_in, with_miss, without_misses
from kbcheck.misses.place import LOG_NAME, PATH_VARIABLE, log_path

__all__ = [
    "LOG_NAME",
    "PATH_VARIABLE",
    "Logged",
    "Miss",
    "drop_misses",
    "log_miss",
    "log_path",
    "read_log_text",
    "read_misses",
]


class Logged(NamedTuple):
    is_recorded: bool
    error: str | None = None
    notice: str | None = None


def read_misses(fleet: Fleet) -> list[Miss]:
    """The most frequent first; none where there is no log. Raises InputError if it cannot be read."""
    return read_log(log_path(fleet))


def read_log(path: str) -> list[Miss]:
    return [] if _is_null(path) else misses_in(split_lines(read_log_text(path)))


def log_miss(path: str, question: str, looked_like: Sequence[str], today: str | None = None) -> Logged:
    """Count the question once more. A failure is returned, since it must not fail the question."""
    if _is_null(path):
        return Logged(is_recorded=False)
    try:
        _require_regular(path)
        if not os.path.isdir(os.path.dirname(path)):
            raise InputError(path, None, f"its folder is missing; set {PATH_VARIABLE} to another file")
        notice = _keep_out_of_git(path)
        day = today or time.strftime("%Y-%m-%d")
        _rewrite(path, lambda lines: with_miss(lines, question, looked_like, day))
    except InputError as error:
        return Logged(False, str(error))
    except OSError as error:
        return Logged(False, f"{path}: {error.strerror}; set {PATH_VARIABLE} to a file that can be written")
    return Logged(True, notice=notice)


def drop_misses(path: str, questions: Iterable[str]) -> None:
    """Raises InputError."""
    try:
        _rewrite(path, lambda lines: without_misses(lines, questions))
    except OSError as error:
        raise InputError(path, None, f"cannot be written: {error.strerror}") from None


def _rewrite(path: str, change: Callable[[list[str]], list[str]]) -> None:
    _require_regular(path)
    with changing(path) as file:
        text = read_log_text(path)
        line_end = "\r\n" if "\r\n" in text else "\n"
        # Always UTF-8: `kb` starts a log in any other encoding afresh.
        file.write(line_end.join([*change(split_lines(text)), ""]).encode("utf-8", "replace"))


def _is_null(path: str) -> bool:
    return path == os.path.realpath(os.devnull)


def _require_regular(path: str) -> bool:
    """Whether the log exists. A link that came with a clone could lead anywhere, so it is refused."""
    try:
        mode = os.lstat(path).st_mode
    except (FileNotFoundError, NotADirectoryError):
        return False
    if not stat.S_ISREG(mode):
        raise InputError(path, None, f"is not a regular file; remove it, or set {PATH_VARIABLE} to a file")
    return True


def read_log_text(path: str) -> str:
    data = read_file(path) if _require_regular(path) else b""
    if len(data) > MAX_FILE_BYTES:
        raise InputError(path, None, f"is over the limit of {MAX_FILE_BYTES >> 20} MiB; move it away")
    try:
        return convert(data, likely_encoding(data))[0]
    except UndecodableError as error:
        raise InputError(path, error.line, f"{error.reason}; save it as UTF-8 or move it away") from None


def _keep_out_of_git(path: str) -> str | None:
    """Have git ignore the log and its lock, without a change to any tracked file. Says what it did."""
    root = find_repository_root(os.path.dirname(path))
    if root is None:
        return None
    repository, relative = Repository(root), os.path.relpath(path, root).replace(os.sep, "/")

    def is_ignored() -> bool:
        asked = os.fsencode(f"./{relative}") + b"\0"
        return bool(repository.run("check-ignore", "-z", "--stdin", stdin=asked, allow=(0, 1)))

    try:
        if is_ignored():
            return None
        if repository.run("ls-files", "-z", "--", f":(literal){relative}"):
            reason = f"git tracks it, so questions would be committed; run `git rm --cached {relative}`"
            raise InputError(path, None, reason)
        found = os.fsdecode(repository.run("rev-parse", "--git-path", "info/exclude")).rstrip("\r\n")
        is_new = _add_pattern(os.path.join(root, found), relative)
        if not is_ignored():
            raise InputError(path, None, "a `!` line in .gitignore keeps git from ignoring it; remove that")
    except GitError as error:
        return f"make sure that git ignores {relative}, which could not be checked: {error}"
    return f"added {relative} to {found}, so that git ignores the questions in it" if is_new else None


def _add_pattern(exclude: str, relative: str) -> bool:
    escaped = re.sub(r"[\\*?\[ ]", r"\\\g<0>", relative)
    patterns = [os.fsencode(f"/{escaped}{suffix}") for suffix in ("", ".lock*")]
    with changing(exclude) as file:
        present = file.read()
        if patterns[0] in present.splitlines():
            return False
        opening = b"" if present.endswith(b"\n") or not present else b"\n"
        file.write(present + opening + b"\n".join(patterns) + b"\n")
    return True
