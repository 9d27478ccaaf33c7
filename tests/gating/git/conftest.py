import os
import shlex
import sys

import pytest

from tests.precommit import HookedRepo
from tests.support import PROJECT, write


@pytest.fixture
def hook(cafe, tmp_path, monkeypatch):
    """`hook(name, line)` installs a git hook of one line, or else the plain one, and returns the repo."""
    project, python = shlex.quote(str(PROJECT)), shlex.quote(sys.executable)
    launcher = f'#!/bin/sh\nPYTHONPATH={project} exec {python} -m kbcheck "$@"\n'
    (write(tmp_path / "bin", {"kbcheck": launcher}) / "kbcheck").chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path / "bin"), prepend=os.pathsep)

    def install(name, line=None):
        script = f"#!/bin/sh\n{line}\n" if line else (PROJECT / "hooks" / name).read_text()
        (write(cafe.path / ".git" / "hooks", {name: script}) / name).chmod(0o755)
        return HookedRepo(cafe.path)

    return install
