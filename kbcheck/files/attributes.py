"""A quick look at git's attribute files, which spares most repositories the work of `conversions`."""

from __future__ import annotations

import os
from collections.abc import Iterable

from kbcheck.files.git import Repository
from kbcheck.files.paths import join
from kbcheck.limits import MAX_FILE_BYTES

ATTRIBUTES = ".gitattributes"
# Those that make a checkout differ from what git stores. Line ends do too, but they change no result.
CONVERTING = ("filter", "working-tree-encoding", "ident")


def attributes_on_disk(repository: Repository, directories: Iterable[str]) -> dict[str, bytes]:
    """The attribute files that these directories have in the working tree, by path."""
    paths = (join(directory, ATTRIBUTES) for directory in directories)
    return {path: data for path in paths if (data := _read(f"{repository.root}/{path}"))}


def may_convert(repository: Repository, in_tree: Iterable[bytes]) -> bool:
    """Whether these attribute files, or those outside the tree, so much as mention a conversion."""
    texts = [*in_tree, *repository.once("attributes", lambda: [*map(_read, _outside_tree(repository))])]
    return any(name.encode() in text for text in texts for name in CONVERTING)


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
