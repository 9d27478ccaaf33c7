"""git's plumbing, which reads files and never writes the index. For history, see `history`."""

import os
import subprocess
import sys
from collections.abc import Callable, Hashable, Iterable, Mapping
from functools import cached_property
from pathlib import Path
from typing import Any, TypeVar

from kbcheck.errors import GitError
from kbcheck.files.disk import Memo

_T = TypeVar("_T")

GITIGNORE = ".gitignore"
# What the files of a fleet usually end in. It only chooses those that are asked of git in bulk.
TEXT_SUFFIXES = (".md", ".mdx", ".markdown", ".txt", ".tsv", ".csv", ".yaml", ".gitattributes")

# What git exports to a hook. They describe the repository the hook runs in, and no other.
_HOOK_VARIABLES = ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR", "GIT_PREFIX")
_DRAIN_BYTES = 1 << 20
_SMALL_BLOB, _KEPT_BLOBS = 4096, 256  # cards, manifests and configs are read again and again
_MERGED_HEAD = "GITHEAD_"

# Empty and not `false`, which a git before 2.36 would run as a command.
NO_MONITOR = "core.fsmonitor="


def working_directory() -> str:
    """Return where the process stands. A long-lived one may have had that directory deleted under it."""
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
    """Return the records of a command run with `-z`."""
    return output.decode("utf-8", "surrogateescape").split("\0")[:-1]


def _git_program() -> str:
    """Return git's path. Windows would prefer a `git.exe` among the checked files."""
    if sys.platform != "win32":
        return "git"
    for directory in filter(os.path.isabs, os.get_exec_path()):
        if os.path.isfile(program := os.path.join(directory, "git.exe")):
            return program
    raise GitError("git could not be run: there is no git.exe on PATH; is it installed?")


class CommandError(GitError):
    """git ran and refused. `reason` is the first line of what it said."""

    def __init__(self, complaint: str) -> None:
        lines = complaint.strip().splitlines() or ["it gave no reason"]
        self.reason = lines[0]
        if "dubious ownership" in self.reason or "unsafe repository" in self.reason:
            advice = f"if you trust it, run `{lines[-1].strip()}`"
            super().__init__(f"git refuses a repository of another user; {advice}")
        else:
            super().__init__(f"git failed: {self.reason}")


class Repository:
    """A repository for one run: what was read of its index and its config is not read again."""

    def __init__(self, root: str, stamps: Memo | None = None) -> None:
        self.root = root
        self.stamps = stamps
        self.environment = dict(os.environ, GIT_OPTIONAL_LOCKS="0", GIT_TERMINAL_PROMPT="0")
        if find_repository_root(working_directory()) != root:
            for name in _HOOK_VARIABLES:
                self.environment.pop(name, None)
        self._objects: subprocess.Popen[bytes] | None = None
        self._small_blobs: dict[str, bytes] = {}
        self._known: dict[Hashable, Any] = {}

    def run(
        self,
        *arguments: str,
        stdin: bytes = b"",
        allow: tuple[int, ...] = (0,),
        variables: Mapping[str, str] | None = None,
    ) -> bytes:
        process = self.start(*arguments, variables=variables)
        output, complaint = process.communicate(stdin)
        if process.returncode not in allow:
            raise CommandError(complaint.decode("utf-8", "replace"))
        return output

    def once(self, key: Hashable, make: Callable[[], _T]) -> _T:
        """Return what `make` gave the first time, so that the lint and the gate share what they read."""
        if key not in self._known:
            self._known[key] = make()
        made: _T = self._known[key]
        return made

    @cached_property
    def config(self) -> dict[str, str]:
        settings = (record.partition("\n") for record in split_records(self.run("config", "--list", "-z")))
        return {name: value for name, _, value in settings}

    @cached_property
    def head(self) -> str | None:
        return self.resolve_commit("HEAD")

    @cached_property
    def directory(self) -> str:
        """Where git keeps this working tree's HEAD."""
        named = os.path.join(self.root, self.environment.get("GIT_DIR", ".git"))
        if not os.path.isfile(named):
            return named
        link = os.fsdecode(Path(named).read_bytes())  # of a linked worktree or a submodule
        return os.path.join(self.root, link.rstrip("\r\n").removeprefix("gitdir: "))

    def own_file(self, name: str) -> Path:
        """Return where git keeps one of its own files or folders, such as `hooks`."""
        return Path(self.root, os.fsdecode(self.run("rev-parse", "--git-path", name)).rstrip("\r\n"))

    def merging_parents(self) -> list[str]:
        """Return the commits that a merge in progress is bringing in."""
        try:
            named = Path(self.directory, "MERGE_HEAD").read_text("ascii", "replace").split()
        except FileNotFoundError:
            # git runs the pre-merge-commit hook before it writes MERGE_HEAD, and names the commits only here.
            variables = (name for name in sorted(self.environment) if name.startswith(_MERGED_HEAD))
            named = [name.removeprefix(_MERGED_HEAD).lower() for name in variables]
        return [commit for commit in named if self.resolve_commit(commit) == commit]

    def require_merged(self) -> None:
        """Raise while a merge, rebase, cherry-pick, revert or stash has left a conflict."""
        records = split_records(self.run("ls-files", "--unmerged", "-z"))
        if paths := sorted({record.partition("\t")[2] for record in records}):
            more = f" (and {len(paths) - 1} more)" if len(paths) > 1 else ""
            raise GitError(
                f"unmerged: {paths[0]} has a merge conflict{more}; resolve it and `git add` it first"
            )

    def resolve_commit(self, ref: str) -> str | None:
        """Return the commit's id, or None if there is none, as with HEAD before the first one."""
        if ref.startswith("-") or "\0" in ref:
            return None
        output = self.run("rev-parse", "--verify", "--quiet", f"{ref}^{{commit}}", allow=(0, 1))
        return output.decode().strip() or None

    def ignored_paths(self) -> list[str]:
        """Return the untracked files that git ignores. A wholly ignored directory stands for its files."""
        command = ("ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--directory")
        output = self.once(command, lambda: self.run(*command))
        return [path.rstrip("/") for path in split_records(output)]

    def ignored_among(self, paths: Iterable[str]) -> set[str]:
        """Return the paths that an ignore pattern matches, even those that are tracked or do not exist."""
        asked = "".join(f"./{path}\0" for path in paths).encode("utf-8", "surrogateescape")
        answer = self.run("check-ignore", "--no-index", "-z", "--stdin", stdin=asked, allow=(0, 1))
        return {path.removeprefix("./") for path in split_records(answer)}

    def read_blob(self, blob: str, limit: int) -> bytes | None:
        """Return up to `limit + 1` bytes of the blob, or None if this clone lacks it."""
        if blob in self._small_blobs:
            return self._small_blobs[blob][: limit + 1]
        if self._objects is None:
            self._objects = self.start("cat-file", "--batch", stderr=subprocess.DEVNULL)
        requests, replies = self._objects.stdin, self._objects.stdout
        if requests is None or replies is None:
            return None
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
        if len(data) == size <= _SMALL_BLOB and len(self._small_blobs) < _KEPT_BLOBS:
            self._small_blobs[blob] = data
        return data

    def close(self) -> None:
        if self._objects is not None:
            self._objects.communicate()
            self._objects = None

    def start(
        self,
        *arguments: str,
        stderr: int = subprocess.PIPE,
        variables: Mapping[str, str] | None = None,
    ) -> subprocess.Popen[bytes]:
        try:
            return subprocess.Popen(
                [_git_program(), "-c", NO_MONITOR, *arguments],
                cwd=(variables or {}).get("GIT_WORK_TREE", self.root),
                env={**self.environment, **(variables or {})},
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=stderr,
            )
        except OSError as error:
            raise GitError(f"git could not be run: {error.strerror}; is it installed and on PATH?") from None
