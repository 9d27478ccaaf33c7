"""What is timed, and the ratios between those timings that kbcheck aims for."""

from __future__ import annotations

import sys
from collections.abc import Callable
from typing import NamedTuple

from benchmarks.repository import BY_TEXT, Repository
from benchmarks.timing import Command

# Stand for the interpreter and the edited note in a command.
PYTHON, NOTE = "python", "NOTE"
GOLD_ROWS = 100


class Job(NamedTuple):
    name: str
    command: Command
    edit: Callable[[Repository], None] | None = None  # staged before each run, undone after it
    is_cold: bool = False


# kbcheck finds its cache as it does for most users, which costs an import that naming the folder spares.
_USUAL_PLACE = "KBCHECK_CACHE_DIR" if sys.platform == "win32" else "XDG_CACHE_HOME"


def _kbcheck(*arguments: str, prints: str = "") -> Command:
    return Command(("kbcheck", *arguments), prints=prints, cache_variable=_USUAL_PLACE)


BARE_START = Job("`python -c pass`", Command((PYTHON, "-c", "pass")))
CLEAN_HOOK = Job("lint of one note", _kbcheck("check", "--hook", NOTE), Repository.edit_keys)
BOTH_HOOKS = Job("lint and gate of one edited note", _kbcheck("hook", prints="passed:"), Repository.edit_keys)
NAMED_CACHE = Job(
    "the same with `KBCHECK_CACHE_DIR` set",
    Command(("kbcheck", "hook"), prints="passed:"),
    Repository.edit_keys,
)
TEXT_HOOK = Job(
    "lint and gate of one edited text under `bm25`",
    _kbcheck("hook", "--config", BY_TEXT, prints="passed:"),
    Repository.edit_text,
)
OUTSIDE = Job("a commit outside the fleet", _kbcheck("hook", prints="compared nothing"), Repository.edit_code)
WARM_LINT = Job("lint of every note", _kbcheck("."))
COLD_LINT = Job("lint of every note with no cache", _kbcheck("."), is_cold=True)
# It exits 65 if it takes one of the generated words for a misspelling.
CODESPELL = Job("codespell on that note", Command(("codespell", NOTE), (0, 65)))
RUMDL = Job("rumdl without its cache", Command(("rumdl", "check", "--no-cache", ".")))


class Case(NamedTuple):
    job: Job
    notes: int

    def __str__(self) -> str:
        return self.job.name if self.job is BARE_START else f"{self.job.name} ({self.notes:,} notes)"


class Target(NamedTuple):
    case: Case
    reference: Case
    limit: float | None  # None for a ratio that is only reported


def targets(notes: int, *, cold: bool) -> list[Target]:
    def beside(job: Job, reference: Job, limit: float | None = None) -> Target:
        return Target(Case(job, notes), Case(reference, notes), limit)

    def tenfold(job: Job, limit: float) -> Target:
        return Target(Case(job, 10 * notes), Case(job, notes), limit)

    wanted = [
        beside(CLEAN_HOOK, BARE_START, 10),
        beside(BOTH_HOOKS, BARE_START, 13),
        beside(NAMED_CACHE, BARE_START),
        beside(OUTSIDE, BARE_START, 10),
        Target(Case(OUTSIDE, 10 * notes), Case(BARE_START, notes), 10),
        tenfold(CLEAN_HOOK, 2),
        tenfold(BOTH_HOOKS, 2),
        beside(TEXT_HOOK, BOTH_HOOKS, 2),
        tenfold(TEXT_HOOK, 3),
        beside(BOTH_HOOKS, CODESPELL),
        beside(WARM_LINT, RUMDL),
    ]
    return [*wanted, tenfold(COLD_LINT, 12)] if cold else wanted
