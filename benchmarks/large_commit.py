"""Time the gate on a commit that edits many notes, beside another checkout of kbcheck.

python -m benchmarks.large_commit OTHER_CHECKOUT [--notes 10000] [--edited 500]
"""

from __future__ import annotations

import argparse
import statistics
import subprocess
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path
from random import Random

from benchmarks.repository import Repository
from benchmarks.speed import describe_machine, positive, print_table
from benchmarks.targets import GOLD_ROWS
from benchmarks.timing import Command, Sample, time_process

_PROJECT = Path(__file__).resolve().parent.parent
_LABEL = "**Search for:** "


def _add_sentence(text: str, _: Random) -> str:
    return f"{text}\nThis page was reviewed in spring.\n"


def _swap_key(text: str, random: Random) -> str:
    """Put a word of the text in place of the first key."""
    start, keys = text.split(_LABEL, 1)
    word = random.choice([word for word in keys.split("\n", 1)[1].split() if word.isalpha()])
    return f"{start}{_LABEL}`{word}`, {keys.split(', ', 1)[1]}"


_EDITS = {"a sentence added": _add_sentence, "a key replaced": _swap_key}


def _stage(root: Path, edit: Callable[[str, Random], str], count: int) -> None:
    subprocess.run(["git", "reset", "--quiet", "--hard"], cwd=root, check=True)
    random = Random(1)
    for path in random.sample(sorted(root.glob("*/*/**/*.md")), count):
        path.write_text(edit(path.read_text(encoding="utf-8"), random), encoding="utf-8")
    subprocess.run(["git", "add", "--update"], cwd=root, check=True)


def _time_gate(checkout: Path, root: Path, cache: Path) -> Sample:
    arguments = ("env", f"PYTHONPATH={checkout}", sys.executable, "-m", "kbcheck", "gate", "--staged")
    return time_process(Command(arguments, exit_codes=(0, 1), prints="Gate "), root, cache)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("other", type=Path, help="the checkout to compare with")
    parser.add_argument("--notes", type=positive, default=10_000)
    parser.add_argument("--edited", type=positive, default=500)
    parser.add_argument("--runs", type=positive, default=3, help="after one that fills the cache")
    parser.add_argument("--work", type=Path, metavar="DIR", help="keep the fleet and the caches here")
    arguments = parser.parse_args()
    checkouts = {"this": _PROJECT, "other": arguments.other.resolve()}
    rows = []
    with tempfile.TemporaryDirectory() as scratch:
        work = Path(arguments.work or scratch).resolve()
        root = Repository(work, arguments.notes, GOLD_ROWS).root
        for name, edit in _EDITS.items():
            _stage(root, edit, arguments.edited)
            rounds = [
                [_time_gate(checkout, root, work / f"cache-{side}") for side, checkout in checkouts.items()]
                for _ in range(arguments.runs + 1)
            ]
            sides = list(zip(*rounds[1:], strict=True))
            this, other = (statistics.median(run.processor_seconds for run in side) for side in sides)
            peaks = [f"{(side[-1].peak_bytes or 0) / 1e6:.0f} MB" for side in sides]
            rows.append([name, f"{this:.2f} s", f"{other:.2f} s", f"{this / other:.2f}", *peaks])
    print_table(["Edit", "This", "Other", "Ratio", "Memory", "Other's memory"], rows)
    print(describe_machine())


if __name__ == "__main__":
    main()
