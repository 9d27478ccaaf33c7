"""With no gold, is the gate right about edits that were composed as a person would make them?

python -m benchmarks.composed SET_OR_ARCHIVE [--verbose]
"""

from __future__ import annotations

import argparse
import csv
import subprocess
import sys
import tarfile
import tempfile
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from shutil import copytree

from benchmarks.mutations import Tally, show
from kbcheck.gating.result import GateRequest, GateResult, NoteLoss
from kbcheck.gating.run import run_gate
from kbcheck.report.losses import LossWriter

_IDENTITY = ("-c", "user.name=Benchmark", "-c", "user.email=benchmark@example.invalid")


def judged(edits: Path, work: Path) -> Iterator[tuple[str, str, GateResult]]:
    """Yield each edit's name and label, with the gate's result when it is staged in a real repository."""
    copytree(edits / "fleet", work)
    for command in (["init"], ["add", "--all"], [*_IDENTITY, "commit", "--no-gpg-sign", "-m", "Start"]):
        _git(work, *command)
    with (edits / "edits.tsv").open(encoding="utf-8", newline="") as table:
        for row in csv.DictReader(table, delimiter="\t", quoting=csv.QUOTE_NONE):
            _git(work, "apply", "--index", str(edits.resolve() / "edits" / f"{row['edit']}.patch"))
            yield row["edit"], row["label"], run_gate(GateRequest(str(work), staged=True, use_cache=False))
            _git(work, "reset", "--hard")


def measure(edits: Path, work: Path, verbose: bool = False) -> Tally:
    """Return the counts by label, and print each edit whose verdict and label disagree."""
    tally: Tally = {}
    for name, label, result in judged(edits, work):
        losses = [*result.regressions, *result.warnings]
        counts = tally.setdefault(label, Counter())
        counts.update({"edits": 1, "fail": not result.passed, "fail or warn": bool(losses)})
        is_right = {"harmful": not result.passed, "harmless": not losses, "one-key": bool(losses)}
        if verbose or not is_right.get(label, True):
            print(f"{name}, {label}: {'passes' if result.passed else 'fails'}")
            for loss in losses:
                size = f"{loss.loss:.2f}" if isinstance(loss, NoteLoss) else ""
                print(f"    {loss.kind} {size}: {LossWriter().diagnostic(loss).harm}")
    return tally


def shortfalls(tally: Tally) -> list[str]:
    harmful, harmless = tally["harmful"], tally["harmless"]
    checks = {
        "under 80% of harmful edits fail": harmful["fail"] < 0.8 * harmful["edits"],
        "over 5% of harmless edits fail": harmless["fail"] > 0.05 * harmless["edits"],
    }
    return [name for name, is_missed in checks.items() if is_missed]


def _git(directory: Path, *arguments: str) -> None:
    subprocess.run(["git", *arguments], cwd=directory, capture_output=True, check=True)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("edits", type=Path, help="holds fleet/, edits/*.patch and edits.tsv; it is only read")
    parser.add_argument("--verbose", action="store_true", help="print the findings for every edit")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        edits = arguments.edits
        if edits.is_file():
            with tarfile.open(edits) as archive:
                archive.extractall(scratch, filter="data")
            edits = next(Path(scratch).glob("*/edits.tsv")).parent
        tally = show(measure(edits, Path(scratch, "repository"), arguments.verbose))
    missed = shortfalls(tally)
    print("\n".join(missed) or "Every target is met.")
    return bool(missed)


if __name__ == "__main__":
    sys.exit(main())
