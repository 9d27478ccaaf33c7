"""Small fleets and repositories for tests."""

import json
import os
import shlex
import subprocess
import sys
from pathlib import Path
from typing import NamedTuple

PROJECT = Path(os.path.abspath(__file__)).parents[1]


class Run(NamedTuple):
    code: int
    out: str
    err: str

    @property
    def json(self):
        return json.loads(self.out)


def note(*keys, title="", purpose="", body="Some prose.", pad=0):
    """A note's text. `pad` adds that many keys that no question uses, to keep W06 quiet."""
    seed = "".join(filter(str.isalnum, f"{title}{keys[0] if keys else ''}"))
    line = ", ".join(f"`{key}`" for key in (*keys, *(f"pad{seed}{n}" for n in range(pad))))
    exists_to = f"**Exists to:** {purpose}\n\n" if purpose else ""
    return f"# {title or 'A'}\n\n**Search for:** {line}\n\n{exists_to}{body}\n"


def accept_command(output):
    """The command that a refusal prints, which must run as it stands."""
    line = next(line for line in output.splitlines() if "--accept" in line)
    return shlex.split(line)


def write(root, files):
    """Write text or bytes at each path under `root`; None removes the file."""
    for name, content in files.items():
        path = Path(root, name)
        if content is None:
            path.unlink()
        else:
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return Path(root)


def spawn(*arguments, cwd=None, env=None, stdin=None):
    """Run kbcheck from this checkout as a process of its own."""
    done = subprocess.run(
        [sys.executable, "-m", "kbcheck", *map(str, arguments)],
        cwd=cwd,
        env={**os.environ, "PYTHONPATH": str(PROJECT), **(env or {})},
        input=stdin,
        capture_output=True,
        encoding="utf-8",
        errors="replace",
    )
    return Run(done.returncode, done.stdout, done.stderr)


class Repo:
    def __init__(self, path):
        self.path = Path(path)

    def __fspath__(self):
        return str(self.path)

    def git(self, *arguments):
        done = subprocess.run(
            ["git", *map(str, arguments)], cwd=self.path, capture_output=True, encoding="utf-8"
        )
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout.strip()

    def write(self, files):
        write(self.path, files)

    def replace(self, name, old, new):
        text = (self.path / name).read_text(encoding="utf-8")
        assert old in text
        self.write({name: text.replace(old, new, 1)})

    def stage(self, files=None):
        self.write(files or {})
        self.git("add", "-A")

    def commit(self, files=None, message="change"):
        self.stage(files)
        self.git("commit", "-q", "--allow-empty", "-m", message)
        return self.git("rev-parse", "HEAD")
