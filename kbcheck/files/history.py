"""Merge bases, parents and fetches. GitPython is loaded by the first call that needs it."""

from __future__ import annotations

import os
import re
from collections.abc import Iterable

from kbcheck.errors import GitError
from kbcheck.files.git import Repository
from kbcheck.files.snapshot import Snapshot

_COMMIT_ID = r"[0-9a-f]{40}|[0-9a-f]{64}"
_MERGED_HEAD = "GITHEAD_"
_FETCH = ("fetch", "--quiet", "--no-tags", "--no-write-fetch-head", "--recurse-submodules=no")
_TEXT_SUFFIXES = (".md", ".txt", ".tsv", ".csv", ".yaml")


def is_commit_id(text: str) -> bool:
    return re.fullmatch(_COMMIT_ID, text) is not None


def require_commit(repository: Repository, ref: str) -> str:
    commit = repository.resolve_commit(ref)
    if commit is None:
        command = _fetch_for(repository, ref)
        raise GitError(f"`{ref}` is not a commit in this clone; check its spelling, or run `{command}`")
    return commit


def merging_parents(repository: Repository) -> list[str]:
    """The commits that a merge in progress is bringing in."""
    directory = os.path.join(repository.root, ".git")
    if "GIT_DIR" in repository.environment or not os.path.isdir(directory):
        directory = os.fsdecode(repository.run("rev-parse", "--absolute-git-dir")).rstrip("\r\n")
    try:
        with open(os.path.join(directory, "MERGE_HEAD"), encoding="ascii", errors="replace") as file:
            named = file.read().split()
    except FileNotFoundError:
        # git runs the pre-merge-commit hook before it writes MERGE_HEAD, and names the commits only here.
        variables = (name for name in sorted(repository.environment) if name.startswith(_MERGED_HEAD))
        named = [name.removeprefix(_MERGED_HEAD).lower() for name in variables]
    return [commit for commit in named if is_commit_id(commit) and repository.resolve_commit(commit)]


def merge_base(repository: Repository, base: str, *heads: str) -> str | None:
    """Where `base` meets the head, or the merge of several heads."""
    return _git(repository, "merge-base", base, *heads, allow=(0, 1)) or None


def parents_of(repository: Repository, commit: str) -> list[str]:
    """Read from the commit itself, since a shallow clone hides them from every other command."""
    header = repository.run("cat-file", "commit", commit).partition(b"\n\n")[0]
    return [line.split()[1].decode() for line in header.split(b"\n") if line.startswith(b"parent ")]


def is_shallow(repository: Repository) -> bool:
    return repository.run("rev-parse", "--is-shallow-repository").strip() == b"true"


def fetch(repository: Repository, remote: str, refspecs: Iterable[str], *options: str) -> None:
    _git(repository, *_FETCH, *options, "--", remote, *refspecs)


def fetch_missing_text(repository: Repository, commit: str, snapshot: Snapshot) -> None:
    """In a blobless clone, fetch the commit's text files in one call; git would make a call for each."""
    promisors = repository.run("config", "--get-regexp", r"^remote\..*\.promisor$", allow=(0, 1)).split()
    if not promisors:
        return
    listed = repository.run(
        "rev-list", "--objects", "--no-object-names", "--missing=print", f"{commit}^{{tree}}"
    )
    missing = {line[1:] for line in listed.decode().split() if line.startswith("?")}
    wanted = [
        blob
        for directory, names in snapshot.walk("", lambda _: bool(missing))
        for blob in snapshot.content_ids(directory, [n for n in names if n.lower().endswith(_TEXT_SUFFIXES)])
        if blob in missing
    ]
    if wanted:
        remote = os.fsdecode(promisors[0]).removeprefix("remote.").removesuffix(".promisor")
        options = ("-c", "fetch.negotiationAlgorithm=noop", *_FETCH, "--filter=blob:none", "--stdin")
        try:
            repository.run(*options, "--", remote, stdin="\n".join(wanted).encode() + b"\n")
        except GitError as error:
            reason = str(error).partition(": ")[2]
            raise GitError(
                f"this clone lacks files of {commit[:7]} and could not fetch them ({reason}); "
                f"run `git fetch --refetch --no-filter {remote}`"
            ) from None


def _fetch_for(repository: Repository, ref: str) -> str:
    remotes = os.fsdecode(repository.run("remote")).split()
    remote, _, branch = ref.removeprefix("refs/remotes/").partition("/")
    if remote not in remotes or not branch:
        remote, branch = "origin" if "origin" in remotes or not remotes else remotes[0], ref
    command = "git fetch --unshallow" if is_shallow(repository) else "git fetch"
    if is_commit_id(ref):
        return f"{command} {remote} {ref}"
    if not re.fullmatch(r"\w[\w./-]*", branch) or branch == "HEAD":
        return f"{command} {remote}"
    return f"{command} {remote} {branch}:{ref if branch == ref else f'refs/remotes/{remote}/{branch}'}"


def _git(repository: Repository, *arguments: str, allow: tuple[int, ...] = (0,)) -> str:
    from git import Git

    environment = dict(repository.environment)
    if "GIT_DIR" in os.environ and "GIT_DIR" not in environment:
        # Another repository's hook set it. GitPython can override a variable, but not drop one.
        environment.update(GIT_DIR=os.path.join(repository.root, ".git"), GIT_WORK_TREE=repository.root)
    status, output, complaint = Git(repository.root).execute(
        ["git", *arguments], with_extended_output=True, with_exceptions=False, env=environment
    )
    if status not in allow:
        raise GitError(
            f"git {arguments[0]} failed: {complaint.strip().splitlines()[0] if complaint else status}"
        )
    return str(output).strip()
