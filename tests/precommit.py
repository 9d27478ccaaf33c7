"""The hooks, installed from this project's current files through the real pre-commit framework.

Add `pytest_plugins = ["tests.precommit"]` to conftest.py, or import both fixtures into a test module.
"""

import os
import shutil
import subprocess
import sys
from contextlib import suppress
from typing import NamedTuple

import pytest

from tests.support import PROJECT, Repo, Run

HOOK_IDS = ("kbcheck", "kbcheck-gate")
STAGES = ("pre-commit", "pre-merge-commit", "pre-push")

_NOT_SOURCE = shutil.ignore_patterns(
    ".git", ".venv", "venv", ".*_cache", ".hypothesis", "__pycache__", "*.egg-info", "build", "dist"
)


class HookSource(NamedTuple):
    """A committed copy of the project, which is all that pre-commit can install from."""

    path: str
    rev: str
    home: str  # PRE_COMMIT_HOME, where the hooks' environment is built on first use

    def config(self, ids=HOOK_IDS):
        hooks = "".join(f"      - id: {hook_id}\n" for hook_id in ids)
        return f"repos:\n  - repo: '{self.path}'\n    rev: '{self.rev}'\n    hooks:\n{hooks}"


class HookedRepo(Repo):
    """`commit` and `git` run the hooks and must succeed. The `try_` methods return what happened."""

    def try_git(self, *arguments):
        return _run(self.path, "git", *arguments)

    def try_commit(self, *arguments):
        """git sends a hook's output to stderr, so `out` has both streams."""
        return self.try_git("commit", "-m", "change", *arguments)

    def pre_commit(self, *arguments):
        return _run(self.path, sys.executable, "-m", "pre_commit", *arguments)


def _run(directory, *command):
    done = subprocess.run(
        [*map(str, command)],
        cwd=directory,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        encoding="utf-8",
        errors="replace",
    )
    return Run(done.returncode, done.stdout, "")


@pytest.fixture(scope="session")
def hook_source(tmp_path_factory):
    shared = tmp_path_factory.getbasetemp()
    shared = shared.parent if os.environ.get("PYTEST_XDIST_WORKER") else shared
    source = shared / "hook-source"
    if not source.exists():
        draft = Repo(
            shutil.copytree(PROJECT, tmp_path_factory.mktemp("draft") / "kbcheck", ignore=_NOT_SOURCE)
        )
        draft.git("init", "-q")
        draft.commit()
        # Of several workers the first rename wins, and pre-commit locks its own home.
        with suppress(OSError):
            draft.path.rename(source)
    return HookSource(source.as_posix(), Repo(source).git("rev-parse", "HEAD"), str(shared / "hook-home"))


@pytest.fixture
def install_hooks(hook_source, monkeypatch):
    """`install_hooks(repo)` commits a pre-commit config, installs it and returns a HookedRepo."""
    monkeypatch.setenv("PRE_COMMIT_HOME", hook_source.home)
    monkeypatch.delenv("PYTHONPATH", raising=False)

    def install(repo, ids=HOOK_IDS, stages=STAGES):
        hooked = HookedRepo(repo.path)
        hooked.commit({".pre-commit-config.yaml": hook_source.config(ids)}, "adopt the hooks")
        done = hooked.pre_commit("install", "--install-hooks", *(f"--hook-type={stage}" for stage in stages))
        assert done.code == 0, done.out
        return hooked

    return install
