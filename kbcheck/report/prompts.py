"""Ask the person at the terminal, if there is one."""

from __future__ import annotations

import os
import sys
import threading
from contextlib import suppress

from kbcheck.report.terminal import Terminal, printable

_ANSWER_BYTES = 1 << 16


class Prompts:
    """A terminal does not prove that anyone is at it, so after one silence no more is asked."""

    def __init__(self, patience_seconds: float = 60) -> None:
        is_unattended = os.environ.get("CI") or os.environ.get("PRE_COMMIT")
        self.can_ask = bool(sys.stdin) and sys.stdin.isatty() and sys.stderr.isatty() and not is_unattended
        self._patience_seconds = patience_seconds

    def ask(self, prompt: str) -> str | None:
        """What was typed, or None if nobody answers."""
        if not self.can_ask:
            return None
        sys.stderr.write(Terminal(sys.stderr).encodable(printable(f"{prompt} ")))
        sys.stderr.flush()
        if typed := self._read_line():
            return typed.decode(os.device_encoding(sys.stdin.fileno()) or "utf-8", "replace").strip()
        self.can_ask = False
        sys.stderr.write("\n")
        return None

    def confirm(self, question: str) -> bool:
        while (typed := self.ask(f"{question} [Y/n]")) is not None:
            if typed.lower() in ("", "y", "yes", "n", "no"):
                return not typed.lower().startswith("n")
        return False

    def _read_line(self) -> bytes:
        """Nothing at the end of input, or after a long wait. A thread, as Windows cannot poll a console."""
        typed: list[bytes] = []

        def read() -> None:
            with suppress(OSError):
                typed.append(os.read(sys.stdin.fileno(), _ANSWER_BYTES))

        reader = threading.Thread(target=read, daemon=True)
        reader.start()
        reader.join(self._patience_seconds)
        return b"".join(typed)
