"""How the gate's cost grows when every note has keys that the questions use.

Run it as `python -m benchmarks.shared_keys`. It prints processor time, which a busy machine moves least.
"""

from __future__ import annotations

import argparse
import random
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

from benchmarks.timing import Command, environment, time_process

SHARED = ("runbook", "outage", "incident", "escalation", "incident response")
# What is done to one note, and how the gate must end.
EDITS = {"a key added": 0, "a note added": 0, "its own keys cut": 1}


def note_path(number: int) -> str:
    return f"team{number % 5}/knowledge/service{number}.md"


def note_text(number: int, own_keys: int = 12, extra: tuple[str, ...] = ()) -> str:
    own = [f"part{number}x{at}" for at in range(12)]
    keys = ", ".join(f"`{key}`" for key in (*SHARED, *own[:own_keys], *extra))
    body = " ".join(f"This runbook says what to do in an outage of {word}." for word in own)
    return f"# Service {number}\n\n**Search for:** {keys}\n\n## Steps\n\n{body}\n"


def create(root: Path, notes: int) -> None:
    chance = random.Random(1)
    rows = []
    for number in range(notes):
        (root / note_path(number)).parent.mkdir(parents=True, exist_ok=True)
        (root / note_path(number)).write_text(note_text(number), encoding="utf-8")
        rows.append(f"{' '.join(chance.sample(SHARED, 3))} for part{number}x3\t{note_path(number)}\n")
    for base in list(root.iterdir()):
        (base / "agent.txt").touch()
    (root / "gold.tsv").write_text("".join(rows), encoding="utf-8")
    git(root, "init")
    git(root, "add", "--all")
    git(root, "-c", "user.name=Benchmark", "-c", "user.email=b@example.invalid", "commit", "-m", "Generate")


def git(root: Path, *arguments: str) -> None:
    subprocess.run(
        ["git", "-c", "gc.auto=0", *arguments], cwd=root, env=environment(), capture_output=True, check=True
    )


def seconds(root: Path, notes: int, edit: str) -> float:
    number, text = {
        "a key added": (7, note_text(7, extra=("pager",))),
        "a note added": (notes, note_text(notes)),
        "its own keys cut": (7, note_text(7, own_keys=0)),
    }[edit]
    (root / note_path(number)).write_text(text, encoding="utf-8")
    git(root, "add", "--all")
    gate = Command((sys.executable, "-m", "kbcheck", "gate", "--staged"), (EDITS[edit],))
    spent = time_process(gate, root, root.with_suffix(".cache")).processor_seconds
    git(root, "reset", "--hard")
    return spent


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.shared_keys", description=__doc__)
    parser.add_argument("--notes", type=int, default=500, help="of the smaller fleet (default: %(default)s)")
    parser.add_argument("--runs", type=int, default=3, help="timed rounds (default: %(default)s)")
    arguments = parser.parse_args()
    sizes = (arguments.notes, 10 * arguments.notes)
    with tempfile.TemporaryDirectory(prefix="kbcheck-shared-keys-") as scratch:
        roots = {notes: Path(scratch, f"fleet-{notes}") for notes in sizes}
        for notes, root in roots.items():
            create(root, notes)
        print(f"| Edit | {sizes[0]:,} notes and rows | {sizes[1]:,} | Ratio |\n|---|--:|--:|--:|")
        for edit in EDITS:
            rounds = [
                [seconds(roots[notes], notes, edit) for notes in sizes] for _ in range(arguments.runs + 1)
            ]
            small, large = map(statistics.median, zip(*rounds[1:], strict=True))
            print(f"| {edit} | {small:.2f} s | {large:.2f} s | {large / small:.1f} |", flush=True)


if __name__ == "__main__":
    main()
