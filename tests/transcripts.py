"""Run the commands that a page shows, and compare what they print with what the page says.

A `console` block holds commands after `$ `, each followed by its output, in which `...` stands for any text.
A `diff` block is an edit that the reader makes by hand: its first line names the file, and the rest are the
lines that go (`-`) and come (`+`).

`python -m tests.transcripts docs/tutorial.md` rewrites each output that no longer fits.
"""

import os
import re
import subprocess
import sys
import tempfile
from pathlib import Path

from tests.support import PROJECT

_BLOCK = re.compile(r"^```(console|diff)\n(.*?)^```$", re.M | re.S)
_COMMAND = re.compile(r"^\$ (.*)\n((?:(?!\$ ).*\n)*)", re.M)
_GAP = re.compile(r"(?<!\.)\.{3}(?!\.)")  # not pre-commit's row of dots
_VARYING = [
    (r"(?m)^- duration: .*", "- duration: ..."),
    (r"[^\s`]*/(?=kbcheck (?:gate --accept|--fix-suggest))", ".../"),
]


def fits(shown, printed):
    """Blank lines at either end do not count."""
    first, *others = _GAP.split(shown.strip())
    rest = printed.strip()
    if not others or not rest.startswith(first):
        return rest == first and not others
    rest = rest[len(first) :]
    for part in others[:-1]:
        if part not in rest:
            return False
        rest = rest[rest.index(part) + len(part) :]
    return rest.endswith(others[-1])


class Shell:
    """A reader's terminal. It starts in the project, and has a home directory of its own."""

    def __init__(self, home):
        self.directory = PROJECT
        self._last_directory = Path(home, "last-directory")
        # As after installing a wheel, `init` finds no clone, so pre-commit has nothing to install.
        metadata = Path(home, "site", "kbcheck-0.dist-info", "METADATA")
        metadata.parent.mkdir(parents=True)
        metadata.write_text("Name: kbcheck\nVersion: 0\n")
        Path(home, ".gitconfig").write_text("[user]\nname = test\nemail = test@example.invalid\n")
        self._environment = {
            "HOME": str(home),
            "PATH": os.pathsep.join([os.path.dirname(sys.executable), *os.get_exec_path()]),
            "PYTHONPATH": os.pathsep.join([str(metadata.parents[1]), str(PROJECT)]),
            "PYTHONUTF8": "1",
            "PWD": str(PROJECT),
            "GIT_CONFIG_NOSYSTEM": "1",
        }

    def run(self, command):
        if command.startswith("cp -r examples/"):
            self.directory = PROJECT  # each path through a page starts in the reader's clone
        assert command.startswith(("cp ", "cd ")) or self.directory != PROJECT, "still in the project"
        done = subprocess.run(
            ["bash", "-c", f'{command}\npwd > "$0"', self._last_directory],
            cwd=self.directory,
            env=self._environment,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            encoding="utf-8",
        )
        self.directory = Path(self._last_directory.read_text().strip())
        return done.stdout

    def edit(self, diff):
        header, *lines = diff.splitlines(keepends=True)
        old, new = ("".join(line[1:] for line in lines if line[0] == sign) for sign in "-+")
        assert self.directory != PROJECT, "still in the project"
        path = self.directory / header.removeprefix("--- ").strip()
        text = path.read_text("utf-8")
        assert old in text, f"{path.name} does not have:\n{old}"
        path.write_text(text.replace(old, new, 1), "utf-8")


def replay(page, home):
    """The page as it would read if every output in it were true."""
    shell = Shell(home)

    def run_command(step):
        printed = shell.run(step[1])
        if fits(step[2], printed):
            return step[0]
        for pattern, replacement in _VARYING:
            printed = re.sub(pattern, replacement, printed)
        return f"$ {step[1]}\n{printed}".rstrip() + "\n"

    def run_block(block):
        if block[1] == "diff":
            shell.edit(block[2])
            return block[0]
        return f"```console\n{_COMMAND.sub(run_command, block[2])}```"

    return _BLOCK.sub(run_block, page)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        target = Path(sys.argv[1])
        target.write_text(replay(target.read_text("utf-8"), scratch), "utf-8")
