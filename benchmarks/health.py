"""Measure `kbcheck health`: whether its ranking and its findings are right, and what it costs."""

from __future__ import annotations

import argparse
import re
import shutil
import subprocess
import sys
import tarfile
import tempfile
import time
from collections.abc import Collection, Iterator
from itertools import pairwise
from pathlib import Path
from statistics import mean, median
from typing import TypeVar

import kbcheck
from benchmarks.fleets import generate
from benchmarks.timing import Command, environment, time_process
from kbcheck.fleet.locate import open_fleet
from kbcheck.fleet.workspace import Workspace
from kbcheck.gating.trend import trend
from kbcheck.search.methods import SearchChoice, open_search

_T = TypeVar("_T")


def unpack(data: Path, name: str, work: Path) -> Path:
    with tarfile.open(data / name / f"{name}.tar.xz") as archive:
        archive.extractall(work, filter="data")
    return work / name


def keyed_sharc(data: Path, work: Path) -> tuple[Path, Path]:
    """Return the ShARC fleet with its model-written keys, and its gold moved out of sight."""
    root = unpack(data, "sharc-rules", work)
    for row in (data / "sharc-rules" / "model-keys.tsv").read_text("utf-8").splitlines():
        name, _, keys = row.partition("\t")
        if (path := root / name).is_file():
            line = "**Search for:** " + ", ".join(f"`{key.strip()}`" for key in keys.split(","))
            text = re.sub(r"(?m)^\*\*Search for:.*", line.replace("\\", r"\\"), path.read_text("utf-8"))
            path.write_text(text, "utf-8")
    return root, Path(shutil.move(root / "gold.tsv", work / "sharc-questions.tsv"))


def ranking(name: str, root: Path, questions: Path) -> None:
    """Print how the questions that health never saw fare in its worst quarter of notes, and in the rest."""
    notes = [note.note for note in kbcheck.health(root).notes]
    worst = set(notes[: len(notes) // 4])
    graded = [row for row in kbcheck.evaluate(questions, root).questions if row.expected]
    for label, is_worst in (("worst quarter", True), ("the rest", False)):
        rows = [row for row in graded if (row.expected[0] in worst) == is_worst]
        right = sum(row.keyword_top in row.expected for row in rows)
        print(f"{name}, {label}: {right} of {len(rows)} right ({right / len(rows):.1%})")


def planted(campus: Path, kind: str) -> None:
    """Print what is found with all the patches of one kind applied; with no such kind, on the clean fleet."""
    root = Path(shutil.copytree(campus / "fleet", campus / f"with-{kind}"))
    patches = sorted((campus / "edits").glob(f"*-{kind}.patch"))
    for patch in patches:
        git(root, "apply", str(patch))
    health = kbcheck.health(root)
    groups = [" = ".join(Path(path).name for path in group) for group in health.duplicates]
    print(f"{len(patches)} {kind} patches: duplicates {groups}, stale {[Path(p).name for p in health.stale]}")


def speed(work: Path, sizes: list[int], runs: int) -> None:
    """Print the processor time of cold runs, beside a cold lint of the smallest fleet."""
    timed = [("check", sizes[0]), *(("health", size) for size in sizes)]
    for size in sizes:
        generate(work / f"fleet-{size}", size)
    last = None
    for name, size in timed:
        command = Command((sys.executable, "-m", "kbcheck", name), (0, 1) if name == "check" else (0,))
        caches = (work / f"cache-{name}-{size}-{run}" for run in range(runs))
        samples = [time_process(command, work / f"fleet-{size}", cache) for cache in caches]
        seconds = median(sample.processor_seconds for sample in samples)
        ratio = f", {seconds / last:.1f} times the row above" if last else ""
        print(f"{name}, {size:,} notes: {seconds:.2f} s{ratio}, {(samples[0].peak_bytes or 0) >> 20} MB")
        last = seconds


def history(data: Path, work: Path, padding: int) -> None:
    """Print what a point of APISIX's history costs, alone and among many notes that never change."""
    clone = work / "apisix"
    git(work, "clone", "--quiet", str(data / "apisix-history" / "apisix-history.bundle"), clone.name)
    (clone / ".kbcheck.yaml").write_text("keys-from: [search-for, keywords]\n", "utf-8")
    time_points(clone)
    generate(work / "generated", padding)
    shutil.copytree(
        work / "generated", clone / "padding", ignore=shutil.ignore_patterns("*.txt", "*.tsv", ".*")
    )
    git(clone, "add", "padding")
    entry = f"040000 tree {git(clone, 'write-tree', '--prefix=padding/')}\tpadding\n"
    parent: list[str] = []
    for commit in git(clone, "rev-list", "--reverse", "HEAD").split():
        tree = git(clone, "mktree", stdin=f"{git(clone, 'ls-tree', commit)}\n{entry}")
        parent = ["-p", git(clone, "commit-tree", tree, "-m", commit, *parent)]
    git(clone, "reset", "--quiet", "--soft", parent[1])
    time_points(clone)


def time_points(clone: Path) -> None:
    moments: list[float] = []

    def timed(items: Collection[_T], doing: str) -> Iterator[_T]:
        for item in items:
            moments.append(time.process_time())
            yield item
        moments.append(time.process_time())

    for method in ("keyword", "bm25"):
        moments.clear()
        with Workspace(str(clone), use_cache=False) as workspace:
            fleet = open_fleet(workspace, str(clone))
            trend(open_search(fleet, SearchChoice(method)), [], "1971-01-01", timed)
        first, *later = (end - start for start, end in pairwise(moments))
        print(
            f"{method}, {len(fleet.paths)} notes: the first point {1000 * first:.0f} ms; "
            f"the other {len(later)}: median {1000 * median(later):.0f} ms, mean {1000 * mean(later):.0f} ms"
        )


def git(directory: Path, *arguments: str, stdin: str = "") -> str:
    command = ["git", "-c", "user.name=benchmark", "-c", "user.email=benchmark@example.invalid", *arguments]
    done = subprocess.run(
        command, cwd=directory, env=environment(), input=stdin, capture_output=True, text=True, check=True
    )
    return done.stdout.strip()


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.health", description=__doc__)
    parser.add_argument("part", choices=("findings", "speed", "history"))
    parser.add_argument("--data", type=Path, default=Path("../shared/data"), help="the folder of data sets")
    parser.add_argument("--sizes", type=int, nargs="+", default=[1000, 10_000])
    parser.add_argument("--runs", type=int, default=1)
    arguments = parser.parse_args()
    data = arguments.data.resolve()
    with tempfile.TemporaryDirectory() as scratch:
        work = Path(scratch)
        if arguments.part == "speed":
            speed(work, arguments.sizes, arguments.runs)
        elif arguments.part == "history":
            history(data, work, padding=300)
        else:
            campus = unpack(data, "campus-edits", work)
            ranking("campus-edits", campus / "fleet", campus / "questions.tsv")
            ranking("sharc-rules", *keyed_sharc(data, work))
            for kind in ("no", "copy", "stale"):
                planted(campus, kind)


if __name__ == "__main__":
    main()
