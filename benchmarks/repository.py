"""A generated fleet as a git repository, and the edits that a commit would bring to it."""

from __future__ import annotations

import itertools
import subprocess
import sys
import time
from pathlib import Path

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
_ADDED_KEYS = 50


class Repository:
    def __init__(self, work: Path, notes: int) -> None:
        self.root = work / f"fleet-{notes}"
        if not self.root.exists():
            self._create(notes)
        if not (self.root / ".git").is_dir() or self._git("log", "--format=%s") != _COMMIT_SUBJECT:
            raise FailedRunError(f"{self.root} is not a finished benchmark fleet; move it away")
        self._git("reset", "--hard")  # an interrupted run leaves its edit behind
        with (self.root / "gold.tsv").open(encoding="utf-8") as gold:
            self._question, self.note = gold.readline().rstrip().split("\t")
        self._original = (self.root / self.note).read_text(encoding="utf-8")
        self._added = self.note.removesuffix(".md") + "-added.md"
        self._serials = itertools.count(1)
        time.sleep(_AGEING_SECONDS)

    def edit_keys(self) -> None:
        """Add a new keyword and a phrase that moves a gold question's score, yet harms none."""
        self._add_keys(self._new_word(), self._question)

    def add_dead_key(self) -> None:
        self._add_keys(self._new_word(), "how to")

    def remove_keys(self) -> None:
        """Drop the keys that share a word with a gold question, so that the gate has something to blame."""
        asked = set(self._question.split())
        line = next(line for line in self._original.splitlines() if line.startswith(_LABEL))
        kept = [key for key in line[len(_LABEL) :].split(", ") if asked.isdisjoint(key.strip("`").split())]
        self._stage(self.note, self._original.replace(line, _LABEL + ", ".join([self._new_word(), *kept])))

    def add_note(self) -> None:
        """Its header is all new words: every score moves with N, and no question is taken over."""
        keys = [" ".join(self._new_word() for _ in range(1 + at % 2)) for at in range(_ADDED_KEYS)]
        body = self._original[self._original.index("\n## ") :]
        header = f"# {keys[0]}\n\n{_LABEL}{', '.join(keys)}\n\n**Exists to:** {keys[1]}\n"
        self._stage(self._added, header + body)

    def undo(self) -> None:
        if (self.root / self._added).exists():
            self._git("rm", "--force", "--", self._added)
        else:
            self._stage(self.note, self._original)

    def _new_word(self) -> str:
        return f"edit{next(self._serials)}"

    def _add_keys(self, *keys: str) -> None:
        added = "".join(f"`{key}`, " for key in keys)
        self._stage(self.note, self._original.replace(_LABEL, _LABEL + added))

    def _stage(self, path: str, text: str) -> None:
        (self.root / path).write_bytes(text.encode())
        self._git("add", "--", path)

    def _create(self, notes: int) -> None:
        # In a process of its own, since our peak memory hides any smaller one that we time.
        _run([sys.executable, "-m", "benchmarks.fleets", str(notes), str(self.root)], _PROJECT)
        (self.root / ".markdownlint.json").write_bytes(_MARKDOWNLINT_SETTINGS.encode())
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
