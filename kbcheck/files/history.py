"""A repository's history: refs, merge bases, fetches and renames."""

from __future__ import annotations

import os
import re
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from kbcheck.errors import GitError
from kbcheck.files.git import NO_MONITOR, TEXT_SUFFIXES, CommandError, Repository, split_records
from kbcheck.files.git_snapshots import GitSnapshot, commit_snapshot
from kbcheck.files.paths import join
from kbcheck.files.snapshot import Snapshot
from kbcheck.limits import MAX_NOTE_BYTES

if TYPE_CHECKING:
    from git import Git

_COMMIT_ID = r"[0-9a-f]{40}|[0-9a-f]{64}"
_USUAL_BRANCHES = ("main", "master", "trunk")
_QUIET_FETCH = ("--quiet", "--no-tags", "--no-write-fetch-head", "--recurse-submodules=no")
_RECENT_COMMITS = 200  # how far back a rename is looked for
_ONLY_RENAMES = ("-M", "--diff-filter=R", "--name-status", "-z", "--no-ext-diff", "--no-textconv")

_Pair = tuple[str, str]


def is_commit_id(text: str) -> bool:
    return re.fullmatch(_COMMIT_ID, text) is not None


def require_commit(repository: Repository, ref: str) -> str:
    commit = repository.resolve_commit(ref)
    if commit is None:
        command = _fetch_command(repository, ref)
        raise GitError(f"`{ref}` is not a commit in this clone; check its spelling, or run `{command}`")
    return commit


def merge_base(repository: Repository, base: str, *heads: str) -> str | None:
    """Return the commit where `base` meets the head, or the merge of several heads."""
    return next(iter(_ask(_git(repository).merge_base, base, *heads)), None)


def parents_of(repository: Repository, commit: str) -> list[str]:
    """Read the parents from the commit itself, since a shallow clone hides them from every other command."""
    header = repository.run("cat-file", "commit", commit).partition(b"\n\n")[0]
    return [line.split()[1].decode() for line in header.split(b"\n") if line.startswith(b"parent ")]


def is_shallow(repository: Repository) -> bool:
    return _ask(_git(repository).rev_parse, is_shallow_repository=True) == ["true"]


def has_roots_since(repository: Repository, base: str, *heads: str) -> bool:
    """Tell whether the heads, but not `base`, descend from a commit that has no parent in this clone."""
    return bool(_ask(_git(repository).rev_list, *heads, f"^{base}", max_parents="0"))


def latest_known(repository: Repository, commit: str, known: Iterable[str]) -> str | None:
    """Return the latest commit in this one's history that one of the `known` commits has in its own."""
    listed = _commits_beyond(repository, [commit], known, "--boundary")
    if not listed:
        return commit
    edge = [line.removeprefix("-") for line in listed if line.startswith("-")]
    return _ask(_git(repository).merge_base, *edge, independent=True)[0] if edge else None


def tips(repository: Repository, prefix: str) -> dict[str, str]:
    """Return the commit of each ref under the prefix, by the ref's short name, the latest first."""
    listed = _refs(repository, "%(refname:short) %(objectname)", prefix, sort="-committerdate")
    return {name: commit for name, _, commit in (line.partition(" ") for line in listed)}


def unpushed(repository: Repository, known: Iterable[str]) -> list[str]:
    """Return the local branches whose commit is in the history of none of the `known` ones."""
    branches = tips(repository, "refs/heads/")
    ahead = set(_commits_beyond(repository, branches.values(), known))
    return [name for name, commit in branches.items() if commit in ahead]


def default_branches(repository: Repository) -> list[str]:
    """Return the name of the default branch, or of each that may be it. Only a remote can state it."""
    if stated := _refs(repository, "%(symref:lstrip=3)", "refs/remotes/*/HEAD"):
        return list(dict.fromkeys(stated))
    local = _refs(repository, "%(refname:lstrip=2)", "refs/heads/")
    remote = _refs(repository, "%(refname:lstrip=3)", "refs/remotes/")
    usual = dict.fromkeys([*_USUAL_BRANCHES, repository.config.get("init.defaultbranch", "")])
    if present := [name for name in usual if name in local or name in remote]:
        return present
    first = [name for name in local if _has_first_commit(repository, name)]
    return first or _ask(_git(repository).branch, show_current=True)


def is_on_mainline(repository: Repository, commit: str) -> bool:
    """Tell whether the default branch has the commit, or a remote's copy of it or of the current branch."""
    defaults = default_branches(repository)
    refs = [ref for name in defaults for ref in (f"refs/heads/{name}", f"refs/remotes/*/{name}")]
    refs.append("refs/remotes/*/HEAD")
    for current in _ask(_git(repository).branch, show_current=True):
        refs += [f"refs/remotes/*/{current}", *_refs(repository, "%(upstream)", f"refs/heads/{current}")]
    return bool(refs and _refs(repository, "%(refname)", *refs, contains=commit))


def remote_tips(repository: Repository, remote: str) -> list[str]:
    """Ask the remote for its branches' commits. This clone may lack some of them."""
    return [line.split()[0] for line in _ask(_git(repository).ls_remote, "--", remote, heads=True)]


def fetch(repository: Repository, remote: str, refspecs: Iterable[str], *options: str) -> None:
    _ask(_git(repository).fetch, *_QUIET_FETCH, *options, "--", remote, *refspecs)


def fetch_missing_text(repository: Repository, commit: str, snapshot: GitSnapshot) -> None:
    """In a blobless clone, fetch the commit's text files in one call; git would make a call for each."""
    promisors = (re.fullmatch(r"remote\.(.*)\.promisor", name) for name in repository.config)
    remote = next((promisor[1] for promisor in promisors if promisor), None)
    if remote is None:
        return
    listed = _ask(_git(repository).rev_list, f"{commit}^{{tree}}", objects=True, missing="print")
    missing = {line.removeprefix("?") for line in listed if line.startswith("?")}
    blobs = (
        blob
        for directory, names in snapshot.walk("", lambda _: bool(missing))
        for name, blob in zip(names, snapshot.blob_ids(directory, names), strict=True)
        if blob in missing and name.lower().endswith(TEXT_SUFFIXES)
    )
    if wanted := _as_lines(blobs):
        options = ("-c", "fetch.negotiationAlgorithm=noop", "fetch", *_QUIET_FETCH, "--filter=blob:none")
        try:
            repository.run(*options, "--stdin", "--", remote, stdin=wanted)
        except CommandError as error:
            raise GitError(
                f"this clone lacks files of {commit[:7]} and could not fetch them ({error.reason}); "
                f"run `git fetch --refetch --no-filter {remote}`"
            ) from None


def _has_first_commit(repository: Repository, branch: str) -> bool:
    """Tell whether the repository began on this branch. Any later one's log opens with `branch: Created`."""
    entries = _ask(_git(repository).reflog, "show", "--format=%gs", f"refs/heads/{branch}", "--")
    return bool(entries) and not entries[-1].startswith("branch:")


def _fetch_command(repository: Repository, ref: str) -> str:
    remotes = _ask(_git(repository).remote)
    remote, _, branch = ref.removeprefix("refs/remotes/").partition("/")
    if remote not in remotes or not branch:
        remote, branch = "origin" if "origin" in remotes or not remotes else remotes[0], ref
    command = "git fetch --unshallow" if is_shallow(repository) else "git fetch"
    if is_commit_id(ref):
        return f"{command} {remote} {ref}"
    if not re.fullmatch(r"\w[\w./-]*", branch) or branch == "HEAD":
        return f"{command} {remote}"
    return f"{command} {remote} {branch}:{ref if branch == ref else f'refs/remotes/{remote}/{branch}'}"


def _commits_beyond(
    repository: Repository, heads: Iterable[str], known: Iterable[str], *options: str
) -> list[str]:
    """List what the heads have and the `known` commits lack. These may be too many for a command line."""
    asked = _as_lines([*heads, *(f"^{commit}" for commit in known)])
    return repository.run("rev-list", *options, "--ignore-missing", "--stdin", stdin=asked).decode().split()


def _as_lines(names: Iterable[str]) -> bytes:
    return "".join(f"{name}\n" for name in names).encode()


def _refs(repository: Repository, fields: str, *patterns: str, **options: str) -> list[str]:
    return _ask(_git(repository).for_each_ref, "--", *patterns, format=fields, **options)


def _git(repository: Repository) -> Git:
    """Return GitPython's command layer. Its objects fail on SHA-256, and a commit's hook needs neither."""
    from git import Git

    git = Git(repository.root)
    git.set_persistent_git_options(c=NO_MONITOR)
    git.update_environment(**repository.environment)
    if "GIT_DIR" in os.environ and "GIT_DIR" not in repository.environment:
        # Another repository's hook set it. GitPython can override a variable, but not drop one.
        git.update_environment(GIT_DIR=repository.directory, GIT_WORK_TREE=repository.root)
    return git


def _ask(command: Callable[..., Any], *arguments: str, **options: str | bool) -> list[str]:
    """Return the lines that a GitPython command prints. git says "none" by exiting 1 without a word."""
    status, output, complaint = command(
        *arguments, **options, with_extended_output=True, with_exceptions=False
    )
    if status not in (0, 1) or (status and complaint):
        raise CommandError(complaint)
    return [line for line in output.split("\n") if line]


class Rename(NamedTuple):
    """Two paths that git takes for one file, since their texts are alike."""

    old: str
    new: str
    before: str  # a commit that still has the old path
    after: str | None  # the commit that has the new one; None if that is yet to be made


def find_renames(
    repository: Repository, snapshot: Snapshot, notes: Iterable[str], is_note: Callable[[str], bool]
) -> list[Rename]:
    """Return the recent renames, the oldest first. Of the untracked files, only `notes` are looked at."""
    if (commit := repository.resolve_commit("HEAD")) is None:
        return []
    head = commit_snapshot(repository, commit)
    staged = _pairs(repository.run("diff-index", "--cached", *_ONLY_RENAMES, commit, "--"))
    fresh = [(old, new) for old, new in staged if snapshot.has(new)]
    taken = {path for pair in fresh for path in pair}
    if arrived := [path for path in notes if not head.has(path) and path not in taken]:
        gone = [
            path for path in _paths_of(head) if is_note(path) and not snapshot.has(path) and path not in taken
        ]
        if gone:
            fresh += _alike(repository, (head, gone), (snapshot, arrived))
    return [*_in_history(repository, commit), *(Rename(old, new, commit, None) for old, new in fresh)]


def _in_history(repository: Repository, commit: str) -> Iterator[Rename]:
    commits = repository.run(
        "rev-list", "--reverse", "--topo-order", f"--max-count={_RECENT_COMMITS}", commit
    )
    try:
        records = iter(
            split_records(repository.run("diff-tree", "--stdin", "-r", *_ONLY_RENAMES, stdin=commits))
        )
    except GitError:  # a partial clone that cannot fetch old files; the other fixes can still be made
        return
    # A commit's id is followed by its renames, each as a status and two paths.
    for record in records:
        if is_commit_id(record):
            commit = record
        else:
            yield Rename(next(records), next(records), f"{commit}^", commit)


def _alike(repository: Repository, *sides: tuple[Snapshot, list[str]]) -> list[_Pair]:
    """Return the pairs that git finds in two scratch folders, since it pairs no untracked file in place."""
    from tempfile import TemporaryDirectory

    with TemporaryDirectory(prefix="kbcheck-") as scratch:
        copies: dict[str, str] = {}
        folders = [join(scratch.replace(os.sep, "/"), name) for name in ("old", "new")]
        for folder, (snapshot, paths) in zip(folders, sides, strict=True):
            for number, path in enumerate(paths):
                # The name stays, since git prefers a file of the same name among equals.
                copy = f"{folder}/{number}/{path.rpartition('/')[2]}"
                Path(copy).parent.mkdir(parents=True)
                Path(copy).write_bytes(snapshot.read(path, MAX_NOTE_BYTES).replace(b"\r\n", b"\n"))
                copies[copy] = path
        output = repository.run("diff", "--no-index", *_ONLY_RENAMES, "--", *folders, allow=(0, 1))
    return [(copies[old], copies[new]) for old, new in _pairs(output)]


def _pairs(output: bytes) -> list[_Pair]:
    records = split_records(output)
    return list(zip(records[1::3], records[2::3], strict=True))


def _paths_of(snapshot: Snapshot) -> Iterator[str]:
    for directory, names in snapshot.walk("", lambda _: True):
        yield from (join(directory, name) for name in names)
