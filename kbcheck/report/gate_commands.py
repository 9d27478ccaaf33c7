"""Paths and commands as the user would type them from where they ran the gate."""

from __future__ import annotations

import os
import posixpath
import shlex
import sys

from kbcheck.gating.result import GateResult

_COMMAND = "kbcheck"


def typed_path(result: GateResult, path: str) -> str:
    if os.path.isabs(result.directory):
        return posixpath.join(result.directory, path)
    if not result.directory:
        return path
    if path.startswith("../"):
        return "../" * len(result.directory.split("/")) + path
    return posixpath.relpath(f"/{path}", f"/{result.directory}")


def accept_command(result: GateResult) -> str:
    """Compares what this run compared."""
    request = result.request
    # `commit -a` and `commit PATH` stage the working tree into an index that is gone once they are refused.
    is_index_temporary = os.environ.get("GIT_INDEX_FILE", "").endswith(".lock")
    arguments = ["--staged"] if request.staged and not is_index_temporary else []
    for flag, value in (("--base", request.base), ("--head", request.head), ("--config", request.config)):
        arguments += [] if value is None else [flag, value]
    arguments += [word for path in request.gold for word in ("--gold", path)]
    arguments += ["--strict"] * request.strict + ["--all"] * request.include_private
    arguments += [] if request.root is None else ["./" * request.root.startswith("-") + request.root]
    return f'{_program()} gate --accept --reason "why it is worth it" {shlex.join(arguments)}'.rstrip()


def add_command(result: GateResult) -> str:
    return shlex.join(["git", "add", *(typed_path(result, path) for path in result.records)])


def _program() -> str:
    """pre-commit keeps kbcheck in an environment of its own, which is on PATH only while the hook runs."""
    if not os.environ.get("PRE_COMMIT"):
        return _COMMAND
    from shutil import which

    private = os.path.dirname(sys.executable)
    users_path = os.pathsep.join(entry for entry in os.get_exec_path() if entry != private)
    found = None if which(_COMMAND, path=users_path) else which(_COMMAND, path=private)
    return shlex.quote(found.replace(os.sep, "/")) if found else _COMMAND
