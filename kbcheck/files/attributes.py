"""A quick look at git's attribute files, which spares most repositories the work of `conversions`."""

from __future__ import annotations

import os
from collections.abc import Iterable

from kbcheck.errors import GitError
from kbcheck.files.git import Repository
from kbcheck.files.paths import join
from kbcheck.files.snapshot import Snapshot
from kbcheck.limits import MAX_FILE_BYTES

ATTRIBUTES = ".gitattributes"
# Those that make a checkout differ from what git stores. Line ends do too, but they change no result.
CONVERTING = ("filter", "working-tree-encoding", "ident")
_FILTER_KINDS = ("clean", "smudge", "process")


def attributes_on_disk(repository: Repository, directories: Iterable[str]) -> dict[str, bytes]:
    """The attribute files that these directories have in the working tree, by path."""
    paths = (join(directory, ATTRIBUTES) for directory in directories)
    return {path: data for path in paths if (data := _read(f"{repository.root}/{path}"))}


def may_convert(repository: Repository, in_tree: Iterable[bytes]) -> bool:
    """Whether these attribute files, or those outside the tree, so much as mention a conversion."""
    texts = [*in_tree, *repository.once("attributes", lambda: [*map(_read, _outside_tree(repository))])]
    return any(name.encode() in text for text in texts for name in CONVERTING)


def require_filters(repository: Repository | None, files: Snapshot, paths: Iterable[str]) -> None:
    """Raise if a file is stored through a filter that this clone lacks, since it may then be ciphertext."""
    for path in paths if repository and files.may_have_filters() else ():
        name = None if path.startswith("../") or os.path.isabs(path) else files.filter_of(path)
        if (
            repository
            and name
            and not any(f"filter.{name}.{kind}" in repository.config for kind in _FILTER_KINDS)
        ):
            from shlex import quote

            raise GitError(
                f"{path} is stored through the git filter `{name}`, which this clone has not set up, so the "
                "gate cannot read it; set the filter up (as `git-crypt unlock` or `git lfs install` do), or, "
                f"if it stores plain text, run `git config {quote(f'filter.{name}.smudge')} cat`"
            )


def _outside_tree(repository: Repository) -> list[str]:
    home = os.environ.get("HOME") or os.path.expanduser("~")
    usual = os.path.join(os.environ.get("XDG_CONFIG_HOME") or f"{home}/.config", "git", "attributes")
    users = os.path.expanduser(repository.config.get("core.attributesfile", usual))
    # A linked worktree shares the main one's.
    shared = os.fsdecode(_read(os.path.join(repository.directory, "commondir"))).rstrip("\r\n")
    return [
        os.path.join(repository.directory, shared, "info", "attributes"),
        os.path.join(repository.root, users),
        "/etc/gitattributes",
    ]


def _read(path: str) -> bytes:
    if not os.path.isfile(path) or not os.access(path, os.R_OK):
        return b""
    with open(path, "rb") as file:
        return file.read(min(os.path.getsize(path), MAX_FILE_BYTES))
