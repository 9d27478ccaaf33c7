"""A progress bar on stderr, once a job has run long enough for someone to wonder."""

from __future__ import annotations

import os
import sys
import time
from collections.abc import Collection, Iterator
from typing import TypeVar

from kbcheck.report.terminal import Terminal

_PATIENCE_SECONDS = 0.7

_T = TypeVar("_T")


def track(items: Collection[_T], doing: str) -> Iterator[_T]:
    remaining = iter(items)
    deadline = time.monotonic() + _PATIENCE_SECONDS
    # Under pre-commit the terminal is not real: its frames would be replayed in the hook's output.
    if Terminal(sys.stderr).is_terminal and not os.environ.get("PRE_COMMIT"):
        for done, item in enumerate(remaining, 1):
            yield item
            if time.monotonic() > deadline:
                yield from _with_bar(remaining, doing, done, len(items))
    yield from remaining


def _with_bar(items: Iterator[_T], doing: str, done: int, total: int) -> Iterator[_T]:
    from rich.console import Console
    from rich.progress import Progress

    with Progress(console=Console(stderr=True), transient=True, redirect_stdout=False) as progress:
        task = progress.add_task(doing, total=total, completed=done)
        for item in items:
            yield item
            progress.advance(task)
