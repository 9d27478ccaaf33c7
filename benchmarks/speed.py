"""Time kbcheck's hooks on generated fleets, against its targets: `python -m benchmarks.speed`.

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
from benchmarks.targets import GOLD_ROWS, NOTE, PYTHON, Case, Target, targets
from benchmarks.timing import FailedRunError, Sample, time_process

_MEGABYTE = 1_000_000


def find_program(name: str) -> str | None:
    if name == PYTHON:
        return sys.executable
    # The programs beside this interpreter, so that `python -c pass` is their own bare start.
    return shutil.which(name, path=os.path.dirname(sys.executable))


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


def measure(programs: dict[Case, str], runs: int, work: Path, caches: Path) -> dict[Case, list[Sample]]:
    """Every case runs once a round, so that a busy spell on the machine weighs on all of them."""
    repositories = {}
    for notes in sorted({case.notes for case in programs}):
        print(f"preparing {notes:,} notes", file=sys.stderr)
        repositories[notes] = Repository(work, notes, GOLD_ROWS)
    samples: dict[Case, list[Sample]] = {case: [] for case in programs}
    print(f"warming up, then {runs} rounds", file=sys.stderr)
    for round_number in range(runs + 1):
        for number, (case, program) in enumerate(programs.items()):
            # A cache each, or one job would do the next one's work.
            sample = run_once(case, program, repositories[case.notes], caches / f"cache-{number}")
            if round_number:
                samples[case].append(sample)
    return samples


def target_row(target: Target, samples: dict[Case, list[Sample]]) -> list[str]:
    case, reference, limit = target
    if case not in samples or reference not in samples:
        return [str(case), str(reference), "", "", "not run"]
    ratio = _median_seconds(samples[case]) / _median_seconds(samples[reference])
    if limit is None:
        return [str(case), str(reference), f"{ratio:.2f}", "", ""]
    return [str(case), str(reference), f"{ratio:.2f}", f"{limit:g}", "met" if ratio <= limit else "missed"]


def timing_row(case: Case, samples: list[Sample]) -> list[str]:
    times = [sample.processor_seconds * 1000 for sample in samples]
    peaks = [sample.peak_bytes / _MEGABYTE for sample in samples if sample.peak_bytes]
    return [
        str(case),
        f"{statistics.median(times):,.0f} ms",
        f"{min(times):,.0f} to {max(times):,.0f} ms",
        f"{statistics.median(peaks):.0f} MB" if len(peaks) == len(samples) else "",
    ]


def _median_seconds(samples: list[Sample]) -> float:
    return statistics.median(sample.processor_seconds for sample in samples)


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


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.speed", description=__doc__)
    add = parser.add_argument
    add("--notes", type=positive, default=1000, help="in the smaller fleet (default: %(default)s)")
    add("--runs", type=positive, default=31, help="timed rounds (default: %(default)s)")
    add("--cold", action="store_true", help="time the lint with an empty cache too, which is slow")
    add("--work", type=Path, metavar="DIR", help="keep the fleets here, and reuse them")
    arguments = parser.parse_args()
    if not find_program("kbcheck"):
        parser.error(f"no kbcheck command beside {sys.executable}; install the project there first")
    wanted = targets(arguments.notes, cold=arguments.cold)
    programs = {}
    for case in (case for target in wanted for case in (target.case, target.reference)):
        name = case.job.command.arguments[0]
        if program := find_program(name):
            programs[case] = program
    with tempfile.TemporaryDirectory(prefix="kbcheck-speed-") as scratch:
        work = Path(arguments.work or scratch).resolve()
        try:
            samples = measure(programs, arguments.runs, work, Path(scratch))
        except (FailedRunError, OSError) as error:
            parser.exit(2, f"{error}\n")
    print_table(
        ["Work", "Against", "Ratio", "Target", "Result"], [target_row(target, samples) for target in wanted]
    )
    print_table(
        ["Work", "Processor time", "Range", "Peak memory"], [timing_row(*item) for item in samples.items()]
    )
    print(f"Medians of {arguments.runs} interleaved runs of whole processes on {describe_machine()}.")
    print("Memory is the peak RSS of a run's largest process, blank if no more than this script's own.")


if __name__ == "__main__":
    main()
