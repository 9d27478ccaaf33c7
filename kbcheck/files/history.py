"""A repository's history: merge bases, parents, fetches and renames."""

from __future__ import annotations

import os
import re
import tempfile
from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple

from kbcheck.errors import GitError
from kbcheck.files.git import TEXT_SUFFIXES, Repository, failure, git_command, split_records
from kbcheck.files.git_snapshots import GitSnapshot, commit_snapshot
from kbcheck.files.paths import composed, join
from kbcheck.files.snapshot import Snapshot
from kbcheck.limits import MAX_NOTE_BYTES

_COMMIT_ID = r"[0-9a-f]{40}|[0-9a-f]{64}"
_USUAL_BRANCHES = ("main", "master", "trunk")
_FETCH = ("fetch", "--quiet", "--no-tags", "--no-write-fetch-head", "--recurse-submodules=no")


def is_commit_id(text: str) -> bool:
    return re.fullmatch(_COMMIT_ID, text) is not None


def require_commit(repository: Repository, ref: str) -> str:
    commit = repository.resolve_commit(ref)
    if commit is None:
        command = _fetch_for(repository, ref)
        raise GitError(f"`{ref}` is not a commit in this clone; check its spelling, or run `{command}`")
    return commit


def merge_base(repository: Repository, base: str, *heads: str) -> str | None:
    """Where `base` meets the head, or the merge of several heads."""
    return _git(repository, "merge-base", base, *heads, allow=(0, 1)) or None


def parents_of(repository: Repository, commit: str) -> list[str]:
    """Read from the commit itself, since a shallow clone hides them from every other command."""
    header = _git(repository, "cat-file", "commit", commit).partition("\n\n")[0]
    return [line.split()[1] for line in header.split("\n") if line.startswith("parent ")]


def is_shallow(repository: Repository) -> bool:
    return _git(repository, "rev-parse", "--is-shallow-repository") == "true"


def has_roots_since(repository: Repository, base: str, *heads: str) -> bool:
    """Whether a commit with no parents, or none in this clone, is behind the heads and not behind `base`."""
    return bool(_git(repository, "rev-list", "--max-parents=0", *heads, f"^{base}"))


def latest_known(repository: Repository, commit: str, known: Iterable[str]) -> str | None:
    """The latest commit in this one's history that one of the `known` commits has in its own."""
    lines = [commit, *(f"^{tip}" for tip in known)]
    listed = _git(repository, "rev-list", "--boundary", "--ignore-missing", "--stdin", lines=lines).split()
    edge = [line[1:] for line in listed if line.startswith("-")]
    if not listed:
        return commit
    return _git(repository, "merge-base", "--independent", *edge).split()[0] if edge else None


def tips(repository: Repository, prefix: str) -> dict[str, str]:
    """The commit of each ref under the prefix, by the ref's short name, the latest first."""
    form = "--format=%(refname:short) %(objectname)"
    listed = _git(repository, "for-each-ref", "--sort=-committerdate", form, "--", prefix).split()
    return dict(zip(listed[::2], listed[1::2], strict=True))


def unpushed(repository: Repository, known: Iterable[str]) -> list[str]:
    """The local branches whose commit is in the history of none of the `known` ones."""
    branches = tips(repository, "refs/heads/")
    lines = [*branches.values(), *(f"^{tip}" for tip in known)]
    ahead = set(_git(repository, "rev-list", "--ignore-missing", "--stdin", lines=lines).split())
    return [name for name, commit in branches.items() if commit in ahead]


def default_branches(repository: Repository) -> list[str]:
    """Return the name of the default branch, or of each that may be it. Only a remote can state it."""
    stated = _git(repository, "for-each-ref", "--format=%(symref:lstrip=3)", "refs/remotes/*/HEAD").split()
    if stated:
        return list(dict.fromkeys(stated))
    local = _git(repository, "for-each-ref", "--format=%(refname:lstrip=2)", "refs/heads/").split()
    remote = _git(repository, "for-each-ref", "--format=%(refname:lstrip=3)", "refs/remotes/").split()
    usual = dict.fromkeys([*_USUAL_BRANCHES, repository.config.get("init.defaultbranch", "")])
    if present := [name for name in usual if name in local or name in remote]:
        return present
    first = [name for name in local if _has_first_commit(repository, name)]
    return first or _git(repository, "branch", "--show-current").split()


def _has_first_commit(repository: Repository, branch: str) -> bool:
    """Tell whether the repository began on this branch. Any later one's log opens with `branch: Created`."""
    entries = _git(repository, "reflog", "show", "--format=%gs", f"refs/heads/{branch}", "--").splitlines()
    return bool(entries) and not entries[-1].startswith("branch:")


def is_on_mainline(repository: Repository, commit: str) -> bool:
    """Whether the default branch has it, here or on a remote, or the current branch's remote copy does."""
    branch = _git(repository, "symbolic-ref", "--quiet", "--short", "HEAD", allow=(0, 1))
    defaults = default_branches(repository)
    refs = [f"refs/heads/{name}" for name in defaults]
    refs += [f"refs/remotes/*/{name}" for name in (*defaults, "HEAD", branch) if name]
    if branch:
        refs += _git(repository, "for-each-ref", "--format=%(upstream)", f"refs/heads/{branch}").split()
    return bool(_git(repository, "for-each-ref", "--count=1", f"--contains={commit}", "--", *refs))


def remote_tips(repository: Repository, remote: str) -> list[str]:
    """Asks the remote itself. This clone may lack some of them."""
    return _git(repository, "ls-remote", "--heads", "--", remote).split()[::2]


def fetch(repository: Repository, remote: str, refspecs: Iterable[str], *options: str) -> None:
    _git(repository, *_FETCH, *options, "--", remote, *refspecs)


def fetch_missing_text(repository: Repository, commit: str, snapshot: GitSnapshot) -> None:
    """In a blobless clone, fetch the commit's text files in one call; git would make a call for each."""
    promisors = (re.fullmatch(r"remote\.(.*)\.promisor", name) for name in repository.config)
    remote = next((found[1] for found in promisors if found), None)
    if remote is None:
        return
    flags = ("--objects", "--no-object-names", "--missing=print")
    listed = _git(repository, "rev-list", *flags, f"{commit}^{{tree}}")
    missing = {line[1:] for line in listed.split() if line.startswith("?")}
    wanted = [
        blob
        for directory, names in snapshot.walk("", lambda _: bool(missing))
        for blob in snapshot.blob_ids(directory, [n for n in names if n.lower().endswith(TEXT_SUFFIXES)])
        if blob in missing
    ]
    if wanted:
        options = ("-c", "fetch.negotiationAlgorithm=noop", *_FETCH, "--filter=blob:none", "--stdin")
        try:
            _git(repository, *options, "--", remote, lines=wanted)
        except GitError as error:
            reason = str(error).partition(": ")[2]
            raise GitError(
                f"this clone lacks files of {commit[:7]} and could not fetch them ({reason}); "
                f"run `git fetch --refetch --no-filter {remote}`"
            ) from None


def _fetch_for(repository: Repository, ref: str) -> str:
    remotes = _git(repository, "remote").split()
    remote, _, branch = ref.removeprefix("refs/remotes/").partition("/")
    if remote not in remotes or not branch:
        remote, branch = "origin" if "origin" in remotes or not remotes else remotes[0], ref
    command = "git fetch --unshallow" if is_shallow(repository) else "git fetch"
    if is_commit_id(ref):
        return f"{command} {remote} {ref}"
    if not re.fullmatch(r"\w[\w./-]*", branch) or branch == "HEAD":
        return f"{command} {remote}"
    return f"{command} {remote} {branch}:{ref if branch == ref else f'refs/remotes/{remote}/{branch}'}"


def _git(
    repository: Repository, *arguments: str, lines: Iterable[str] = (), allow: tuple[int, ...] = (0,)
) -> str:
    from tempfile import TemporaryFile
    from typing import BinaryIO, cast

    from git import Git

    environment = dict(repository.environment)
    if "GIT_DIR" in os.environ and "GIT_DIR" not in environment:
        # Another repository's hook set it. GitPython can override a variable, but not drop one.
        environment.update(GIT_DIR=repository.directory, GIT_WORK_TREE=repository.root)
    with TemporaryFile() as given:
        given.write("".join(f"{line}\n" for line in lines).encode())
        given.seek(0)
        status, output, complaint = Git(repository.root).execute(
            git_command(*arguments),
            istream=cast(BinaryIO, given),
            with_extended_output=True,
            with_exceptions=False,
            env=environment,
        )
    if status not in allow:
        raise failure(arguments[0], complaint)
    return str(output).strip()


RECENT_COMMITS = 200

_ONLY_RENAMES = ("-M", "--diff-filter=R", "--name-status", "-z", "--no-ext-diff", "--no-textconv")

_Pair = tuple[str, str]


class Renames(NamedTuple):
    """Old paths are composed (NFC), as links and gold rows are."""

    now_at: dict[str, str]  # each path that is gone, with the file that it has become; the latest last
    committed: dict[str, tuple[str, bytes]]  # each note moved since the last commit: its path and text there


def find_renames(
    repository: Repository | None, snapshot: Snapshot, notes: Iterable[str], is_note: Callable[[str], bool]
) -> Renames:
    """`notes` are the snapshot's. Only they are looked for among untracked files."""
    if repository is None or (commit := repository.resolve_commit("HEAD")) is None:
        return Renames({}, {})
    past = _in_history(repository, commit)
    head = commit_snapshot(repository, commit)
    staged = _pairs(repository.run("diff-index", "--cached", *_ONLY_RENAMES, commit, "--"))
    fresh = [(old, new) for old, new in staged if snapshot.has(new)]
    taken = {path for pair in fresh for path in pair}
    if arrived := [path for path in notes if not head.has(path) and path not in taken]:
        gone = [
            path for path in _paths_of(head) if is_note(path) and not snapshot.has(path) and path not in taken
        ]
        fresh += _alike(repository, (head, gone), (snapshot, arrived)) if gone else []
    return Renames(
        _followed([*past, *fresh], snapshot),
        {new: (old, head.read(old, MAX_NOTE_BYTES)) for old, new in fresh if is_note(new)},
    )


def _in_history(repository: Repository, commit: str) -> list[_Pair]:
    """The oldest first."""
    commits = repository.run("rev-list", "--reverse", "--topo-order", f"--max-count={RECENT_COMMITS}", commit)
    try:
        return _pairs(
            repository.run("diff-tree", "--stdin", "-r", "--no-commit-id", *_ONLY_RENAMES, stdin=commits)
        )
    except GitError:  # a partial clone that cannot fetch old files; the other fixes can still be made
        return []


def _followed(pairs: list[_Pair], snapshot: Snapshot) -> dict[str, str]:
    """Where each chain of renames ends, if that file is there and nothing has taken the old place."""
    ends: dict[str, str] = {}
    for old, new in reversed(pairs):
        ends.setdefault(old, new if snapshot.has(new) else ends.get(new, new))
    return {
        composed(old): end
        for old, end in reversed(ends.items())
        if snapshot.has(end) and not snapshot.has(old)
    }


def _alike(repository: Repository, *sides: tuple[Snapshot, list[str]]) -> list[_Pair]:
    """git pairs only tracked files, and adding them would change the index. So it is shown two folders."""
    with tempfile.TemporaryDirectory(prefix="kbcheck-") as scratch:
        copies: dict[str, str] = {}
        folders = [join(scratch.replace(os.sep, "/"), name) for name in ("old", "new")]
        for folder, (snapshot, paths) in zip(folders, sides, strict=True):
            for number, path in enumerate(paths):
                # The name stays, since git prefers a file of the same name among equals.
                copy = f"{folder}/{number}/{path.rpartition('/')[2]}"
                os.makedirs(os.path.dirname(copy))
                with open(copy, "wb") as file:
                    file.write(snapshot.read(path, MAX_NOTE_BYTES).replace(b"\r\n", b"\n"))
                copies[copy] = path
        found = repository.run("diff", "--no-index", *_ONLY_RENAMES, "--", *folders, allow=(0, 1))
    return [(copies[old], copies[new]) for old, new in _pairs(found)]


def _pairs(output: bytes) -> list[_Pair]:
    records = split_records(output)
    return list(zip(records[1::3], records[2::3], strict=True))


def _paths_of(snapshot: Snapshot) -> Iterator[str]:
    for directory, names in snapshot.walk("", lambda _: True):
        yield from (join(directory, name) for name in names)
