"""What is timed, and the ratios between those timings that kbcheck aims for."""

from __future__ import annotations

from collections.abc import Callable
from typing import NamedTuple

from benchmarks.repository import Repository
from benchmarks.timing import Command

# Stand for the interpreter, another install's kbcheck and the edited note in a command.
PYTHON, RELEASE, NOTE = "python", "RELEASE", "NOTE"
GOLD_ROWS = 100


class Job(NamedTuple):
    name: str
    command: Command
    edit: Callable[[Repository], None] | None = None  # staged before each run, undone after it
    is_cold: bool = False


def _by_release(job: Job) -> Job:
    arguments = (RELEASE, *job.command.arguments[1:])
    return job._replace(name=f"the release's {job.name}", command=job.command._replace(arguments=arguments))


_BOTH = ("kbcheck", "hook")
_PASSED = "Gate passed"

BARE_START = Job("`python -c pass`", Command((PYTHON, "-c", "pass")))
CLEAN_HOOK = Job("lint of one note", Command(("kbcheck", "check", "--hook", NOTE)), Repository.edit_keys)
BOTH_HOOKS = Job("lint and gate of one edited note", Command(_BOTH, prints=_PASSED), Repository.edit_keys)
OUTSIDE = Job("a commit outside the fleet", Command(_BOTH, prints="compared nothing"), Repository.edit_code)
GATE = Job(
    "gate of one edited note", Command(("kbcheck", "gate", "--hook"), prints=_PASSED), Repository.edit_keys
)
WARM_LINT = Job("lint of every note", Command(("kbcheck", ".")))
COLD_LINT = Job("lint of every note with no cache", Command(("kbcheck", ".")), is_cold=True)
RUMDL = Job("rumdl without its cache", Command(("rumdl", "check", "--no-cache", ".")))


class Case(NamedTuple):
    job: Job
    notes: int

    def __str__(self) -> str:
        return self.job.name if self.job is BARE_START else f"{self.job.name} ({self.notes:,} notes)"


class Target(NamedTuple):
    case: Case
    reference: Case
    limit: float


def targets(notes: int, *, release: bool, cold: bool) -> list[Target]:
    def beside(job: Job, reference: Job, limit: float) -> Target:
        return Target(Case(job, notes), Case(reference, notes), limit)

    def tenfold(job: Job, limit: float) -> Target:
        return Target(Case(job, 10 * notes), Case(job, notes), limit)

    found = [
        beside(CLEAN_HOOK, BARE_START, 5),
        beside(BOTH_HOOKS, BARE_START, 10),
        beside(OUTSIDE, BARE_START, 3.5),
        tenfold(CLEAN_HOOK, 2),
        tenfold(BOTH_HOOKS, 2),
        beside(WARM_LINT, RUMDL, 0.9),
    ]
    if release:
        found += [beside(CLEAN_HOOK, _by_release(CLEAN_HOOK), 1), beside(GATE, _by_release(GATE), 1.5)]
    if cold:
        found.append(tenfold(COLD_LINT, 12))
    return found
