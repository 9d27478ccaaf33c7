"""What `init` did, and the questions it asks."""

from __future__ import annotations

import os
import sys
import threading
from collections.abc import Iterator
from contextlib import suppress

from kbcheck.init.steps import KEPT, SKIPPED, InitStep
from kbcheck.report.terminal import Line, Terminal, printable

_STYLES = {KEPT: "dim", SKIPPED: "yellow"}
_PATIENCE_SECONDS = 60
_ANSWER_BYTES = 1024


def step_lines(step: InitStep) -> Iterator[Line]:
    yield [
        (f"{step.outcome:<8}", _STYLES.get(step.outcome, "green")),
        (step.path, "bold"),
        f": {step.detail}",
    ]
    yield from step.by_hand


class Prompts:
    """A terminal does not prove that anyone is at it, so after one silence no more is asked."""

    def __init__(self) -> None:
        is_unattended = os.environ.get("CI") or os.environ.get("PRE_COMMIT")
        self._can_ask = bool(sys.stdin) and sys.stdin.isatty() and sys.stderr.isatty() and not is_unattended

    def confirm(self, question: str) -> bool:
        while self._can_ask:
            sys.stderr.write(Terminal(sys.stderr).encodable(printable(f"{question} [Y/n] ")))
            sys.stderr.flush()
            typed = _read_line()
            if not typed:
                self._can_ask = False
                sys.stderr.write("\n")
            elif (answer := typed.strip().lower()) in (b"", b"y", b"yes", b"n", b"no"):
                return not answer.startswith(b"n")
        return False


def _read_line() -> bytes:
    """Nothing at the end of input, or after a long wait. A thread, since Windows cannot poll a console."""
    typed: list[bytes] = []

    def read() -> None:
        with suppress(OSError):
            typed.append(os.read(sys.stdin.fileno(), _ANSWER_BYTES))

    reader = threading.Thread(target=read, daemon=True)
    reader.start()
    reader.join(_PATIENCE_SECONDS)
    return b"".join(typed)
