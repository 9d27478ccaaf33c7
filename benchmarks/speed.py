"""Time kbcheck beside other hooks on generated fleets: `python -m benchmarks.speed`.

Exits 0 once everything is measured, whether or not the targets are met, and 2 if a run fails.
"""

from __future__ import annotations

import argparse
import os
import platform
import shutil
import statistics
import sys
import tempfile
from pathlib import Path

from benchmarks.repository import Repository
from benchmarks.targets import GROUPS, NOTE, PYTHON, Case, Target, cases, targets
from benchmarks.timing import FailedRunError, Sample, time_process

_MEGABYTE = 1_000_000


def find_program(name: str) -> str | None:
    if name == PYTHON:
        return sys.executable
    # The kbcheck beside this interpreter, so that `python -c pass` is its own bare start.
    return shutil.which(name, path=os.path.dirname(sys.executable) if name == "kbcheck" else None)


def run_once(case: Case, program: str, repository: Repository, cache: Path) -> Sample:
    job = case.job
    rest = [repository.note if part == NOTE else part for part in job.command.arguments[1:]]
    cache.mkdir(exist_ok=True)
    if job.edit:
        job.edit(repository)
    try:
        return time_process(job.command._replace(arguments=(program, *rest)), repository.root, cache)
    finally:
        if job.edit:
            repository.undo()
        if job.is_cold:
            shutil.rmtree(cache)


def measure(wanted: list[Case], runs: int, work: Path, caches: Path) -> dict[Case, list[Sample]]:
    """Every case runs once a round, so that a busy spell on the machine weighs on all of them."""
    programs = {case: path for case in wanted if (path := find_program(case.job.command.arguments[0]))}
    repositories = {}
    for notes in sorted({case.notes for case in programs}):
        print(f"preparing {notes:,} notes", file=sys.stderr)
        repositories[notes] = Repository(work, notes)
    samples: dict[Case, list[Sample]] = {case: [] for case in programs}
    for round_number in range(runs + 1):
        print(f"round {round_number} of {runs}" if round_number else "warming up", file=sys.stderr)
        for number, (case, program) in enumerate(programs.items()):
            # A cache each, or one job would do the next one's work.
            sample = run_once(case, program, repositories[case.notes], caches / f"cache-{number}")
            if round_number:
                samples[case].append(sample)
    return samples


def median(samples: list[Sample], is_memory: bool) -> float | None:
    """In megabytes or milliseconds."""
    if is_memory:
        peaks = [sample.peak_bytes / _MEGABYTE for sample in samples if sample.peak_bytes]
        return statistics.median(peaks) if peaks and len(peaks) == len(samples) else None
    return statistics.median(sample.seconds * 1000 for sample in samples) if samples else None


def target_row(target: Target, samples: dict[Case, list[Sample]]) -> list[str]:
    value = median(samples.get(target.case, []), target.is_memory)
    reference = median(samples.get(target.reference, []), target.is_memory) if target.reference else 1
    unit = "×" if target.reference else "MB"
    if value is None or reference is None:
        measured, result = "", "not run"
    else:
        measured = f"{value / reference:.2f} {unit}"
        result = "met" if value / reference <= target.limit else "missed"
    work = f"{'memory of ' if target.is_memory else ''}{target.case}"
    return [work, str(target.reference or ""), measured, f"≤ {target.limit:g} {unit}", result]


def timing_row(case: Case, samples: list[Sample]) -> list[str]:
    if not samples:
        return [str(case), "not run", "", ""]
    times = [sample.seconds * 1000 for sample in samples]
    peak = median(samples, is_memory=True)
    return [
        str(case),
        f"{statistics.median(times):,.0f} ms",
        f"{min(times):,.0f} to {max(times):,.0f} ms",
        f"{peak:.0f} MB" if peak else "",
    ]


def print_table(heading: list[str], rows: list[list[str]]) -> None:
    if rows:
        for row in [heading, ["---"] * len(heading), *rows]:
            print(f"| {' | '.join(row)} |")
        print()


def describe_machine() -> str:
    processor = platform.processor() or platform.machine()
    if (details := Path("/proc/cpuinfo")).exists():
        models = [line for line in details.read_text().splitlines() if line.startswith("model name")]
        processor = models[0].partition(":")[2].strip() if models else processor
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    return f"{processor}, {cores} cores, {platform.system()}, Python {platform.python_version()}"


def positive(text: str) -> int:
    if int(text) < 1:
        raise argparse.ArgumentTypeError(f"{text} is less than 1")
    return int(text)


def size_list(text: str) -> list[int]:
    return sorted({positive(size) for size in text.split(",")})


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.speed", description=__doc__)
    parser.add_argument("--sizes", type=size_list, default="100,1000,10000", help="default: %(default)s")
    parser.add_argument("--runs", type=positive, default=5, help="timed rounds (default: %(default)s)")
    parser.add_argument("--only", choices=GROUPS, action="append", help="one group of rows; may be repeated")
    parser.add_argument("--work", type=Path, metavar="DIR", help="keep the fleets here, and reuse them")
    arguments = parser.parse_args()
    if not find_program("kbcheck"):
        parser.error(f"no kbcheck command beside {sys.executable}; install the project there first")
    groups = arguments.only or list(GROUPS)
    wanted = cases(arguments.sizes, groups)
    with tempfile.TemporaryDirectory(prefix="kbcheck-speed-") as scratch:
        try:
            samples = measure(
                wanted, arguments.runs, Path(arguments.work or scratch).resolve(), Path(scratch)
            )
        except (FailedRunError, OSError) as error:
            parser.exit(2, f"{error}\n")
    print_table(
        ["Work (notes)", "Against", "Measured", "Target", "Result"],
        [target_row(target, samples) for target in targets(arguments.sizes) if target.group in groups],
    )
    print_table(
        ["Work (notes)", "Median", "Range", "Peak memory"],
        [timing_row(case, samples.get(case, [])) for case in wanted],
    )
    print(f"Medians of {arguments.runs} interleaved runs of whole processes on {describe_machine()}.")
    print("Memory is the peak RSS of a run's largest process, blank if no more than this script's own.")


if __name__ == "__main__":
    main()
