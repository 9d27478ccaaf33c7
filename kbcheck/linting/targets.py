"""From the paths that a user names, or what is being committed, to the fleets and files to report on."""

import os
from collections.abc import Iterable, Sequence
from contextlib import ExitStack
from functools import cached_property, partial
from typing import NamedTuple

from kbcheck.errors import GitError, UsageError
from kbcheck.files.disk import read_file
from kbcheck.files.filters import ATTRIBUTES
from kbcheck.files.git import GITIGNORE, Repository, find_repository_root, split_records
from kbcheck.files.git_snapshots import RAW_DIFF, GitSnapshot, commit_snapshot, staged_diff, staged_snapshot
from kbcheck.files.paths import is_within, join, name_of, parent, upwards
from kbcheck.files.snapshot import PatchedSnapshot, Snapshot, content_id
from kbcheck.fleet.fleet import Fleet
from kbcheck.fleet.locate import Locator
from kbcheck.fleet.settings import CONFIG_NAME
from kbcheck.fleet.workspace import Workspace, real_path
from kbcheck.linting.rule import Finding


class CommitDiff:
    """The files that a commit or a push changes, and the commit that it starts from."""

    def __init__(self, workspace: Workspace, repository: Repository, base: str, raw_diff: bytes) -> None:
        self._workspace = workspace
        self._repository = repository
        self._base = base
        fields = split_records(raw_diff)
        # Each is `:OLD_MODE NEW_MODE OLD_BLOB NEW_BLOB STATUS`, then the path.
        self._old = {
            path: about[1:].split()[:3:2] for about, path in zip(fields[::2], fields[1::2], strict=True)
        }

    @property
    def paths(self) -> list[str]:
        """The files added, edited and deleted. A rename is there by both of its names."""
        return list(self._old)

    def include(self, paths: Iterable[str]) -> None:
        """Count these files as changed, although what is staged for them may not be."""
        for path in paths:
            index = staged_snapshot(self._repository)
            blobs = index.blob_ids(parent(path), [name_of(path)]) if index.has(path) else None
            self._old.setdefault(path, ["100644", *blobs] if blobs else ["0", ""])

    @cached_property
    def old_versions(self) -> Snapshot:
        """The changed files alone, as they were. Unlike `control`, it costs nothing for the others."""
        records = (f"{mode} {blob}\t{path}" for path, (mode, blob) in self._old.items())
        # Reading the commit whole would cost the hook a call, and only other attributes make it worth one.
        is_alike = self._base == "HEAD" and ATTRIBUTES not in map(name_of, self._old)
        whole = (
            partial(staged_snapshot, self._repository)
            if is_alike
            else partial(commit_snapshot, self._repository, self._base)
        )
        return GitSnapshot(self._repository, records, slice(len("100644 "), None), whole)

    @cached_property
    def control(self) -> Snapshot:
        return self._workspace.commit(self._base)


def _commit_in(repository: Repository, variable: str) -> str | None:
    """Return the commit that pre-commit names in this variable, as on a push. It checks nothing out."""
    ref = os.environ.get(variable)
    commit = repository.resolve_commit(ref) if ref else None
    if ref and not commit:
        raise GitError(f"{variable} is `{ref}`, which is no commit in this clone; fetch it with `git fetch`")
    return commit


DISK, STAGED, HOOK = "disk", "staged", "hook"

_TABLE_SUFFIXES = (".tsv", ".csv", ".txt")


class Source(NamedTuple):
    """Which files a run reads.

    HOOK is the git index with the named files as they are on disk: during a commit that is what is
    being committed, and under `pre-commit run --files` it is what the user has just edited.
    On a push it is the pushed commit.
    """

    kind: str = DISK
    include_private: bool = False
    use_cache: bool = True
    config: str | None = None
    draft: bytes | None = None  # what the one named file holds, whatever is on disk
    workspace: Workspace | None = None  # one that the caller has open, and will close
    pushed: tuple[str | None, str] | None = None  # for STAGED: this range of commits, in place of the index

    def open_workspace(self, near: str) -> Workspace:
        return Workspace(
            near, include_private=self.include_private, use_cache=self.use_cache, config=self.config
        )


class Target(NamedTuple):
    """One fleet, and the files and directories in it to report on."""

    fleet: Fleet
    files: set[str]
    directories: list[str]
    change: CommitDiff | None = None  # what is being committed or pushed

    def covers(self, path: str) -> bool:
        return path in self.files or any(is_within(path, directory) for directory in self.directories)

    def note_ids(self) -> list[str]:
        fleet = self.fleet
        if "" in self.directories:
            return list(fleet.paths)
        if self.directories:
            return [note_id for note_id, path in fleet.paths.items() if self.covers(path)]
        return [note_id for path in sorted(self.files) if (note_id := fleet.id_at(path) or "") in fleet.paths]


def open_targets(
    stack: ExitStack, paths: Sequence[str], source: Source
) -> list[tuple[Workspace, list[Target]]]:
    """Return the targets in each workspace. They can be used until `stack` is closed."""
    opened = []
    for named in by_repository(paths, source):
        near = named[0] if source.kind == DISK else "."
        while source.draft is not None and not os.path.lexists(near):
            near = os.path.dirname(os.path.abspath(near))
        workspace = source.workspace or stack.enter_context(source.open_workspace(near))
        opened.append((workspace, _targets_in(workspace, named, source)))
    return opened


def by_repository(paths: Sequence[str], source: Source) -> list[list[str]]:
    if source.kind != DISK or source.draft is not None:
        return [list(paths)]
    groups: dict[str | None, list[str]] = {}
    roots: dict[str, str | None] = {}
    for path in paths or ["."]:
        if not os.path.lexists(path):
            raise UsageError(f"{path}: no such file or directory")
        directory = path if os.path.isdir(path) else os.path.dirname(path)
        if directory not in roots:
            roots[directory] = find_repository_root(real_path(directory or "."))
        groups.setdefault(roots[directory], []).append(path)
    return list(groups.values())


def _targets_in(workspace: Workspace, named: list[str], source: Source) -> list[Target]:
    kind = source.kind
    paths = {workspace.relative(path): path for path in named}
    snapshot, change = _snapshot(workspace, list(paths), source)
    if source.draft is not None:
        snapshot = PatchedSnapshot(snapshot, dict.fromkeys(paths, source.draft))
    locator = Locator(workspace, snapshot)
    by_root: dict[str, Target] = {}

    def add(path: str, is_directory: bool, is_checked: bool = True) -> None:
        """Open the fleets that the path matters to and, if it is to be checked, add it to their targets."""
        for root in _roots_near(locator, path, is_directory):
            if root not in by_root:
                by_root[root] = Target(Fleet.open(workspace, snapshot, root), set(), [], change)
            target = by_root[root]
            if is_directory:
                # A fleet that is named whole includes the bases that it attaches from elsewhere.
                target.directories.append("" if is_within(target.fleet.root, path) else path)
            elif is_checked:
                target.files.add(path)

    for path, written in paths.items():
        is_directory = os.path.isdir(written) or (kind != DISK and snapshot.has_directory(path))
        is_known = is_directory or os.path.lexists(written) or snapshot.has(path)
        if not is_known and not (change and path in change.paths):
            raise UsageError(f"{written}: no such file or directory")
        add(path, is_directory)
    if kind == STAGED and not named and change is None:
        add("", is_directory=True)
    if change is not None and (kind == HOOK or not named):
        for path in change.paths:
            add(path, is_directory=False, is_checked=kind == STAGED and snapshot.has(path))
    return list(by_root.values())


def _roots_near(locator: Locator, path: str, is_directory: bool) -> list[str]:
    # These two apply to every fleet below them.
    if name_of(path) in (CONFIG_NAME, GITIGNORE) and not is_directory:
        path, is_directory = parent(path), True
    roots = locator.roots_near(path, is_directory)
    # A config may keep its gold files outside its roots.
    if not roots and not is_directory and path.lower().endswith(_TABLE_SUFFIXES):
        above = (locator.roots_near(directory, True) for directory in upwards(parent(path)))
        roots = next(filter(None, above), [])
    return roots


def _snapshot(workspace: Workspace, paths: list[str], source: Source) -> tuple[Snapshot, CommitDiff | None]:
    """Return the files to read and, where a commit or a push is checked, what it changes."""
    kind = source.kind
    if kind == DISK:
        return workspace.working_tree(paths), None
    repository = workspace.require_repository(os.getcwd(), f"--{kind}")
    pushed, change = source.pushed, None
    if not pushed and kind == HOOK and (end := _commit_in(repository, "PRE_COMMIT_TO_REF")):
        pushed = _commit_in(repository, "PRE_COMMIT_FROM_REF"), end
    edited: dict[str, bytes] = {}
    if pushed:
        start, end = pushed
        snapshot = workspace.commit(end)
        if start:
            base = repository.run("merge-base", start, end, allow=(0, 1)).decode().strip() or start
            raw_diff = repository.run("diff-tree", *RAW_DIFF, base, end, "--")
            change = CommitDiff(workspace, repository, base, raw_diff)
    else:
        snapshot = workspace.staged()
        edited = _differing_on_disk(workspace, snapshot, paths) if kind == HOOK else {}
        if (staged := staged_diff(repository)) is not None:  # it is None before the first commit
            change = CommitDiff(workspace, repository, "HEAD", staged)
            change.include(edited)
    # A config that is not yet added still counts, as it does for any other linter.
    holders = {directory for path in {"", *map(parent, paths)} for directory in upwards(path)}
    configs = [path for holder in holders if not snapshot.has(path := join(holder, CONFIG_NAME))]
    patches = edited | _differing_on_disk(workspace, snapshot, configs)
    return PatchedSnapshot(snapshot, patches) if patches else snapshot, change


def _differing_on_disk(workspace: Workspace, snapshot: Snapshot, paths: list[str]) -> dict[str, bytes]:
    differing = {}
    for path in paths:
        full = workspace.absolute(path)
        if not path.startswith("../") and os.path.isfile(full) and not os.path.islink(full):
            data = read_file(full, shown=path)
            if not snapshot.has(path) or snapshot.content_id(path) != content_id(data):
                differing[path] = data
    return differing


class LintRequest(NamedTuple):
    """Rules are named as typed: by code, code prefix or name. What is None is left to the config."""

    paths: tuple[str, ...] = ()  # with none: here, or for a staged or hook source, what the change touches
    source: Source = Source()
    select: tuple[str, ...] | None = None
    extend_select: tuple[str, ...] = ()
    ignore: tuple[str, ...] = ()
    info: bool = False  # run the `info` rules too, unless `select` names the rules
    fail_on: str | None = None
    use_baseline: bool = True


class LintResult(NamedTuple):
    findings: list[Finding]
    notes_checked: int
    notices: list[str]
    passed: bool
    baselined: int = 0  # findings that the baseline hid
    fleets: Sequence[Fleet] = ()  # those that were read
