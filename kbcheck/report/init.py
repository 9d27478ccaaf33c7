"""What `init` did."""

from __future__ import annotations

from collections.abc import Iterator

from kbcheck.init.steps import KEPT, SKIPPED, InitStep
from kbcheck.report.terminal import Line

_STYLES = {KEPT: "dim", SKIPPED: "yellow"}


def step_lines(step: InitStep) -> Iterator[Line]:
    yield [
        (f"{step.outcome:<8}", _STYLES.get(step.outcome, "green")),
        (step.path, "bold"),
        f": {step.detail}",
    ]
    yield from step.by_hand
