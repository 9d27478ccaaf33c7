"""What is timed, and the ratios between those timings that kbcheck aims for."""

from __future__ import annotations

from collections.abc import Callable
from typing import NamedTuple

from benchmarks.repository import Repository
from benchmarks.timing import Command

# Stand for the interpreter and the edited note in a command.
PYTHON = "python"
NOTE = "NOTE"
GROUPS = ("hook", "cold", "warm", "gate", "scale", "index")
TARGET_NOTES = 1000


class Job(NamedTuple):
    name: str
    command: Command
    edit: Callable[[Repository], None] | None = None  # staged before each run, undone after it
    is_cold: bool = False


_HOOK = ("kbcheck", "check", "--hook", NOTE)
_GATE = Command(("kbcheck", "gate", "--hook"))
_CODESPELL_FOUND_TYPOS = 65  # some invented words look like typos

BARE_START = Job("python -c pass", Command((PYTHON, "-c", "pass")))
CLEAN_HOOK = Job("one clean note", Command(_HOOK), Repository.edit_keys)
FAILING_HOOK = Job("one note with a dead key", Command(_HOOK, (1,), "W07"), Repository.add_dead_key)
COLD_LINT = Job("cold lint", Command(("kbcheck", ".")), is_cold=True)
WARM_LINT = Job("warm lint", Command(("kbcheck", ".")))
EDIT_GATE = Job("gate, keys added", _GATE, Repository.edit_keys)
REFUSING_GATE = Job(
    "gate, needed keys removed", Command(_GATE.arguments, (1,), "Gate failed"), Repository.remove_keys
)
ADDITION_GATE = Job("gate, note added", _GATE, Repository.add_note)
COLD_INDEX = Job("cold index", Command(("kbcheck", "index")), is_cold=True)
CODESPELL = Job("codespell on one note", Command(("codespell", NOTE), (0, _CODESPELL_FOUND_TYPOS)))
RUMDL = Job("rumdl without its cache", Command(("rumdl", "check", "--no-cache", ".")))
MARKDOWNLINT = Job("markdownlint-cli2", Command(("markdownlint-cli2", "**/*.md")))


class Case(NamedTuple):
    job: Job
    notes: int

    def __str__(self) -> str:
        return f"{self.job.name} ({self.notes:,})"


class Target(NamedTuple):
    group: str
    case: Case
    reference: Case | None  # with none, the limit is in megabytes
    limit: float
    is_memory: bool = False


def targets(sizes: list[int]) -> list[Target]:
    """Fixed-size targets are set at 1,000 notes; without that size, the nearest one stands in."""
    notes = min(sizes, key=lambda size: abs(size - TARGET_NOTES))

    def beside(group: str, job: Job, reference: Job, limit: float) -> Target:
        return Target(group, Case(job, notes), Case(reference, notes), limit)

    found = [
        beside("hook", CLEAN_HOOK, CODESPELL, 1),
        beside("hook", FAILING_HOOK, CODESPELL, 1),
        beside("hook", CLEAN_HOOK, BARE_START, 8),
    ]
    if notes * 10 in sizes:
        found += [
            Target("hook", Case(job, notes * 10), Case(job, notes), 2.5) for job in (CLEAN_HOOK, FAILING_HOOK)
        ]
    found += [
        beside("cold", COLD_LINT, MARKDOWNLINT, 1 / 5),
        beside("warm", WARM_LINT, RUMDL, 1),
        beside("gate", EDIT_GATE, CLEAN_HOOK, 4),
        beside("gate", REFUSING_GATE, CLEAN_HOOK, 4),
        beside("gate", ADDITION_GATE, CLEAN_HOOK, 15),
    ]
    for group, job in (("scale", COLD_LINT), ("index", COLD_INDEX)):
        for size in sizes:
            if size * 10 in sizes:
                larger, smaller = Case(job, size * 10), Case(job, size)
                found.append(Target(group, larger, smaller, 12))
                found.append(Target(group, larger, smaller, 10, is_memory=True))
        if 10_000 in sizes:
            found.append(Target(group, Case(job, 10_000), None, 250, is_memory=True))
    return found


def cases(sizes: list[int], groups: list[str]) -> list[Case]:
    """What the groups' targets compare, and the cold runs at every size."""
    found = [
        case
        for target in targets(sizes)
        if target.group in groups
        for case in (target.case, target.reference)
        if case
    ]
    for group, job in (("scale", COLD_LINT), ("index", COLD_INDEX)):
        if group in groups:
            found += [Case(job, size) for size in sizes]
    return sorted(dict.fromkeys(found), key=lambda case: case.notes)
