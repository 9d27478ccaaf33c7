"""Where pre-commit and GitHub can fetch kbcheck from."""

from __future__ import annotations

import json
import os
import re
from importlib import metadata
from typing import NamedTuple
from urllib.parse import urlsplit
from urllib.request import url2pathname

from kbcheck.errors import GitError, UsageError
from kbcheck.files.git import Repository, find_repository_root

_HOOKS_MANIFEST = ".pre-commit-hooks.yaml"
_GITHUB = r"(?:(?:https|ssh)://(?:git@)?github\.com/|git@github\.com:)([\w.-]+/[\w.-]+?)(?:\.git)?/?"


class Origin(NamedTuple):
    repo: str
    rev: str

    @property
    def action(self) -> str | None:
        """What follows `uses:` in a workflow, which can name only a repository on GitHub."""
        found = re.fullmatch(_GITHUB, self.repo)
        return f"{found[1]}@{self.rev}" if found else None


def find_origin(repo: str | None, rev: str | None) -> Origin | None:
    """From what was typed, else from where this install came from. None if that was a package."""
    if rev is not None and not re.fullmatch(r"\w[\w./+-]*", rev):
        raise UsageError(f"--rev `{rev}` is not a tag or a commit id")
    if repo is None:
        installed = _installed_from()
        if rev and installed is None:
            raise UsageError("--rev needs --repo, since this kbcheck was not installed from git")
        return installed._replace(rev=rev) if installed and rev else installed
    if os.path.isdir(repo):
        if (clone := _clone_at(repo)) is None:
            raise UsageError(f"--repo {repo} is not a clone of kbcheck")
        return clone._replace(rev=rev or clone.rev)
    if rev is None:
        raise UsageError("--repo needs --rev, the tag or commit to use")
    return Origin(repo, rev)


def _installed_from() -> Origin | None:
    """Installers record this in `direct_url.json` (PEP 610)."""
    try:
        record = json.loads(metadata.distribution("kbcheck").read_text("direct_url.json") or "{}")
    except (metadata.PackageNotFoundError, ValueError):
        return None
    url, vcs = urlsplit(record.get("url", "")), record.get("vcs_info", {})
    if "subdirectory" in record:
        return None
    if vcs.get("vcs") == "git":
        # What stands before an `@` in a web address is a secret, and the config is committed.
        host = url.netloc.rpartition("@")[2] if url.scheme.startswith("http") else url.netloc
        return Origin(record["url"].replace(url.netloc, host, 1), vcs["commit_id"])
    return _clone_at(url2pathname(url.path)) if "dir_info" in record else None


def _clone_at(directory: str) -> Origin | None:
    root = os.path.realpath(directory)
    if find_repository_root(root) != root:
        return None
    repository = Repository(root)
    try:
        head = repository.resolve_commit("HEAD")
        has_hooks = head and repository.run("ls-tree", head, "--", _HOOKS_MANIFEST)
    except GitError:
        return None
    return Origin(root.replace(os.sep, "/"), head) if head and has_hooks else None
