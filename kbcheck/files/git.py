"""The one place that runs git. Only plumbing, which never writes the index."""

from __future__ import annotations

import os
import subprocess
from typing import IO, cast

from kbcheck.errors import GitError

GITIGNORE = ".gitignore"

# What git exports to a hook. They describe the repository the hook runs in, and no other.
_HOOK_VARIABLES = ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR", "GIT_PREFIX")
_DRAIN_BYTES = 1 << 20


def working_directory() -> str:
    """Where the process stands. A long-lived one may have had that directory deleted under it."""
    try:
        return os.path.realpath(os.getcwd())
    except OSError:
        return os.sep


def find_repository_root(directory: str) -> str | None:
    while not _holds_repository(directory):
        above = os.path.dirname(directory)
        if above == directory:
            return None
        directory = above
    return directory


def _holds_repository(directory: str) -> bool:
    marker = os.path.join(directory, ".git")
    return os.path.isfile(marker) or os.path.lexists(os.path.join(marker, "HEAD"))


def split_records(output: bytes) -> list[str]:
    """The records of a command run with `-z`."""
    return output.decode("utf-8", "surrogateescape").split("\0")[:-1]


class Repository:
    def __init__(self, root: str) -> None:
        self.root = root
        self.environment = dict(os.environ, GIT_OPTIONAL_LOCKS="0", GIT_TERMINAL_PROMPT="0")
        if find_repository_root(working_directory()) != root:
            for name in _HOOK_VARIABLES:
                self.environment.pop(name, None)
        self._objects: subprocess.Popen[bytes] | None = None

    def run(self, *arguments: str, stdin: bytes = b"", allow: tuple[int, ...] = (0,)) -> bytes:
        process = self._start(arguments, subprocess.PIPE)
        output, complaint = process.communicate(stdin)
        if process.returncode not in allow:
            reason = complaint.decode("utf-8", "replace").strip().partition("\n")[0]
            raise GitError(f"git {arguments[0]} failed: {reason}")
        return output

    def resolve_commit(self, ref: str) -> str | None:
        """The commit's id, or None if there is no such commit, as with HEAD before the first one."""
        if ref.startswith("-") or "\0" in ref:
            return None
        found = self.run("rev-parse", "--verify", "--quiet", f"{ref}^{{commit}}", allow=(0, 1))
        return found.decode().strip() or None

    def ignored_paths(self) -> list[str]:
        """Untracked files that git ignores. A wholly ignored directory stands for what is in it."""
        output = self.run("ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--directory")
        return [path.rstrip("/") for path in split_records(output)]

    def read_blob(self, blob: str, limit: int) -> bytes | None:
        """Up to `limit + 1` bytes of the blob, or None if this clone lacks it."""
        if self._objects is None:
            self._objects = self._start(("cat-file", "--batch"), subprocess.DEVNULL)
        requests, replies = cast(IO[bytes], self._objects.stdin), cast(IO[bytes], self._objects.stdout)
        try:
            requests.write(blob.encode() + b"\n")
            requests.flush()
        except OSError:
            return None
        header = replies.readline().split()
        if len(header) != 3:
            return None
        size = int(header[2])
        data = replies.read(min(size, limit + 1))
        if len(data) < min(size, limit + 1):
            return None
        left = size - len(data) + 1
        while left and (drained := replies.read(min(left, _DRAIN_BYTES))):
            left -= len(drained)
        return data

    def close(self) -> None:
        if self._objects is not None:
            self._objects.communicate()
            self._objects = None

    def _start(self, arguments: tuple[str, ...], stderr: int) -> subprocess.Popen[bytes]:
        try:
            return subprocess.Popen(
                ["git", "-c", "core.fsmonitor=false", *arguments],
                cwd=self.root,
                env=self.environment,
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=stderr,
            )
        except OSError as error:
            raise GitError(f"git could not be run: {error.strerror}; is it installed and on PATH?") from None
