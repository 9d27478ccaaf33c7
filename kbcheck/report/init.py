"""What `init` did, and what to do next."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from kbcheck.init.pre_commit_config import PRE_COMMIT_CONFIG
from kbcheck.init.steps import FOUND, KEPT, SKIPPED, UPDATED, WROTE, InitStep
from kbcheck.report.terminal import Line

_STYLES = {KEPT: "dim", SKIPPED: "yellow", FOUND: "cyan"}


def step_lines(step: InitStep) -> Iterator[Line]:
    yield [
        (f"{step.outcome:<8}", _STYLES.get(step.outcome, "green")),
        (step.path, "bold"),
        f": {step.detail}",
    ]
    yield from step.by_hand


def next_lines(steps: Sequence[InitStep]) -> Iterator[Line]:
    written = [step.path for step in steps if step.outcome in (WROTE, UPDATED)]
    commands = {
        "kbcheck --fix-suggest": "proposes keys that would make the notes easier to find",
        'kbcheck gold add "QUESTION"': "records a question that must keep finding its note",
    }
    if any(path.endswith(PRE_COMMIT_CONFIG) for path in written):
        commands = {"pre-commit install": "turns the hooks on in this clone", **commands}
    yield ""
    yield "Next, commit these files. Then:" if written else "Next:"
    for command, purpose in commands.items():
        yield [(f"  {command:<{max(map(len, commands))}}", "bold"), f"  {purpose}"]
