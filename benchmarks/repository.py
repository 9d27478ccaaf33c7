"""A generated fleet as a git repository, and the edits that a commit would bring to it."""

from __future__ import annotations

import itertools
import subprocess
import sys
import time
from pathlib import Path

from benchmarks.fleets import QUESTIONS
from benchmarks.timing import FailedRunError, environment

_PROJECT = Path(__file__).resolve().parent.parent
_COMMIT_SUBJECT = "Generate a benchmark fleet"
_GIT_SETTINGS = {
    "user.name": "Benchmark",
    "user.email": "benchmark@example.invalid",
    "commit.gpgsign": "false",
    "core.autocrlf": "false",
    "core.hooksPath": ".git/hooks",
    "gc.auto": "0",  # it would run in the background of the timings
}
# A `Search for` line cannot wrap, so any fleet's owner turns this rule off. rumdl reads the file too.
_MARKDOWNLINT_SETTINGS = '{"MD013": false}\n'
# kbcheck rehashes files younger than two seconds.
_AGEING_SECONDS = 2.5
_LABEL = "**Search for:** "
_CODE = "scripts/deploy.py"
BY_TEXT = "by-text.yaml"  # a config that has the gate judge `bm25`


class Repository:
    def __init__(self, work: Path, notes: int, rows: int = QUESTIONS) -> None:
        self.root = work / f"fleet-{notes}-{rows}"
        if not self.root.exists():
            self._create(notes, rows)
        if not (self.root / ".git").is_dir() or self._git("log", "--format=%s") != _COMMIT_SUBJECT:
            raise FailedRunError(f"{self.root} is not a finished benchmark fleet; move it away")
        self._git("reset", "--hard")  # an interrupted run leaves its edit behind
        with (self.root / "gold.tsv").open(encoding="utf-8") as gold:
            self._question, self.note = gold.readline().rstrip().split("\t")
        self._original = (self.root / self.note).read_text(encoding="utf-8")
        self._staged: dict[str, bytes] = {}  # each edited file, as it was
        self._serials = itertools.count(1)
        time.sleep(_AGEING_SECONDS)

    def edit_keys(self) -> None:
        """Add a new keyword and a phrase that moves a gold question's score, yet harms none."""
        self._add_keys(self._new_word(), self._question)

    def edit_text(self) -> None:
        """Add a sentence with a new word, which moves a gold question's score in a search by text."""
        self._stage(self.note, f"{self._original}\nSee {self._new_word()} on {self._question}.\n")

    def remove_keys(self) -> None:
        """Drop the keys that share a word with a gold question, so that the gate has something to blame."""
        asked = set(self._question.split())
        line = next(line for line in self._original.splitlines() if line.startswith(_LABEL))
        kept = [key for key in line[len(_LABEL) :].split(", ") if asked.isdisjoint(key.strip("`").split())]
        self._stage(self.note, self._original.replace(line, _LABEL + ", ".join([self._new_word(), *kept])))

    def edit_code(self) -> None:
        self._stage(_CODE, f"print('{self._new_word()}')\n")

    def undo(self) -> None:
        while self._staged:
            self._write(*self._staged.popitem())

    def _new_word(self) -> str:
        return f"edit{next(self._serials)}"

    def _add_keys(self, *keys: str) -> None:
        added = "".join(f"`{key}`, " for key in keys)
        self._stage(self.note, self._original.replace(_LABEL, _LABEL + added))

    def _stage(self, path: str, text: str) -> None:
        self._staged.setdefault(path, (self.root / path).read_bytes())
        self._write(path, text.encode())

    def _write(self, path: str, data: bytes) -> None:
        (self.root / path).write_bytes(data)
        self._git("add", "--", path)

    def _create(self, notes: int, rows: int) -> None:
        # In a process of its own, since our peak memory hides any smaller one that we time.
        _run(
            [sys.executable, "-m", "benchmarks.fleets", str(notes), str(self.root), f"--rows={rows}"],
            _PROJECT,
        )
        (self.root / ".markdownlint.json").write_bytes(_MARKDOWNLINT_SETTINGS.encode())
        (self.root / BY_TEXT).write_bytes(b"search: bm25\n")
        (self.root / _CODE).parent.mkdir()
        (self.root / _CODE).write_bytes(b"print()\n")
        self._git("init")
        for name, value in _GIT_SETTINGS.items():
            self._git("config", name, value)
        self._git("add", "--all")
        self._git("commit", "--quiet", "--message", _COMMIT_SUBJECT)
        self._git("repack", "-adq", "--window=0")  # a clone's objects are packed

    def _git(self, *arguments: str) -> str:
        return _run(["git", *arguments], self.root)


def _run(command: list[str], directory: Path) -> str:
    done = subprocess.run(command, cwd=directory, env=environment(), capture_output=True, check=False)
    if done.returncode:
        raise FailedRunError(f"`{' '.join(command)}` failed:\n{done.stderr.decode(errors='replace')}")
    return done.stdout.decode(errors="replace").strip()
