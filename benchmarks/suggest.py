"""What `--fix-suggest` gains on questions that it never saw, and what it takes.

python -m benchmarks.suggest CLINC150_DIRECTORY [--seed N] [--case CASE]…
"""

from __future__ import annotations

import argparse
import json
import os
import random
import re
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from statistics import median
from typing import Any, NamedTuple

PROJECT = Path(__file__).resolve().parents[1]
CASES = ("trades", "strict", "no-gold", "base-removed", "keyless", "one-note")
NOTES_TIMED = 15
APPLY = ("--fix-suggest", "--apply")


class Score(NamedTuple):
    right: int
    answerable: int
    answered: int
    declines: int

    def __str__(self) -> str:
        return f"{self.right / self.answerable:.1%} right, {self.answered}/{self.declines} declines answered"


def kbcheck(fleet: Path, *arguments: str) -> tuple[dict[str, Any], str]:
    """The command's JSON, and how long it took."""
    environment = {**os.environ, "PYTHONPATH": str(PROJECT), "KBCHECK_CACHE_DIR": str(fleet.parent / "cache")}
    command = [sys.executable, "-m", "kbcheck", *arguments, "--format", "json"]
    started, cpu = time.perf_counter(), sum(os.times()[2:4])
    done = subprocess.run(command, cwd=fleet, env=environment, capture_output=True, encoding="utf-8")
    if done.returncode > 1 or not done.stdout:
        raise SystemExit(done.stderr)
    took = f"{time.perf_counter() - started:.1f} s, {sum(os.times()[2:4]) - cpu:.1f} s of CPU"
    return json.loads(done.stdout), took


def score(fleet: Path, rows: list[str]) -> Score:
    gold = fleet.parent / "measured.tsv"
    gold.write_text("".join(rows), encoding="utf-8")
    questions = kbcheck(fleet, "eval", str(gold), ".")[0]["questions"]
    answerable = [one for one in questions if one["expected"]]
    declines = [one for one in questions if not one["expected"]]
    right = sum(one["keyword_top"] in one["expected"] for one in answerable)
    return Score(right, len(answerable), sum(one["verdict"] == "hit" for one in declines), len(declines))


def prepare(case: str, fleet: Path, seed: int) -> tuple[list[str], list[str]]:
    """The rows to choose with and to measure on."""
    rows = [row for row in (fleet / "gold.tsv").read_text(encoding="utf-8").splitlines(True) if "\t" in row]
    chance = random.Random(seed)
    chance.shuffle(rows)
    choosing, measured = rows[: len(rows) // 2], rows[len(rows) // 2 :]
    if case == "base-removed":
        # Its questions are all left to measure with: the suggester gets no warning of them.
        base = chance.choice(sorted(card.parent.name for card in fleet.glob("*/agent.txt")))
        shutil.rmtree(fleet / base)
        strangers = [row.split("\t")[0] + "\t-\n" for row in rows if f"\t{base}/" in row]
        choosing, measured = (
            [row for row in part if f"\t{base}/" not in row] for part in (choosing, measured)
        )
        measured += strangers
    return ([], rows) if case in ("no-gold", "keyless") else (choosing, measured)


def one_at_a_time(fleet: Path, notes: list[Path]) -> str:
    """Each note is linted and then given suggestions, so that both meet the same machine."""

    def seconds(*arguments: str) -> float:
        started = time.perf_counter()
        kbcheck(fleet, *arguments)
        return time.perf_counter() - started

    pairs = [(seconds(str(note)), seconds("--fix-suggest", str(note))) for note in notes]
    times, ratio = [long for _, long in pairs], median(long / short for short, long in pairs)
    return f"median {median(times):.2f} s, at most {max(times):.2f} s; {ratio:.1f} times linting the note"


def measure(case: str, fleet: Path, seed: int) -> str:
    choosing, measured = prepare(case, fleet, seed)
    (fleet / "gold.tsv").unlink()
    if choosing:
        (fleet / "gold.tsv").write_text("".join(choosing), encoding="utf-8")
    before, notes = score(fleet, measured), sorted(fleet.rglob("*.md"))
    if case == "one-note":
        return one_at_a_time(fleet, random.Random(seed).sample(notes, NOTES_TIMED))
    for note in notes if case == "keyless" else ():
        note.write_bytes(re.sub(rb"(?m)^\*\*Search for:.*\n\n", b"", note.read_bytes()))
    command = APPLY if case == "strict" else (*APPLY, "--allow-trades")
    result, took = kbcheck(fleet, *command)
    again = (
        f"; a second run wrote {len(kbcheck(fleet, *command)[0]['written'])} files"
        if case == "trades"
        else ""
    )
    return (
        f"{before} -> {score(fleet, measured)}; {len(result['suggestions']):,} suggestions in {took}" + again
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("fleet", type=Path, help="a fleet with a gold.tsv; it is copied, never changed")
    parser.add_argument("--seed", type=int, default=2026)
    parser.add_argument("--case", action="append", choices=CASES)
    arguments = parser.parse_args()
    for case in arguments.case or CASES:
        with tempfile.TemporaryDirectory() as scratch:
            fleet = Path(shutil.copytree(arguments.fleet, Path(scratch, "fleet-copy")))
            print(f"{case}: {measure(case, fleet, arguments.seed)}", flush=True)


if __name__ == "__main__":
    main()
