"""In a container job the checkout belongs to another user, and git refuses it unless it is told not to."""

from __future__ import annotations

import os
from collections.abc import Iterator
from contextlib import contextmanager
from tempfile import TemporaryDirectory

from kbcheck.files.git import find_repository_root

_VARIABLE = "GIT_CONFIG_GLOBAL"


@contextmanager
def trusting_checkout(near: str) -> Iterator[None]:
    """Trust that one repository, for this process alone. Older gits take this only from a global config."""
    root = find_repository_root(os.path.realpath(near))
    if root is None:
        yield
        return
    previous = os.environ.get(_VARIABLE)
    home = os.environ.get("HOME") or os.path.expanduser("~")
    usual = [f"{os.environ.get('XDG_CONFIG_HOME') or f'{home}/.config'}/git/config", f"{home}/.gitconfig"]
    included = usual if previous is None else filter(None, [previous])
    text = "".join(f"[include]\npath = {_quoted(os.path.abspath(path))}\n" for path in included)
    with TemporaryDirectory(prefix="kbcheck-") as scratch:
        path = os.path.join(scratch, "gitconfig")
        with open(path, "wb") as file:
            file.write(os.fsencode(f"{text}[safe]\ndirectory = {_quoted(root)}\n"))
        os.environ[_VARIABLE] = path
        try:
            yield
        finally:
            if previous is None:
                del os.environ[_VARIABLE]
            else:
                os.environ[_VARIABLE] = previous


def _quoted(path: str) -> str:
    escaped = path.replace(os.sep, "/").replace("\\", "\\\\").replace('"', '\\"').replace("\n", "\\n")
    return f'"{escaped}"'
