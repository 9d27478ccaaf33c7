"""The gate for a person at a terminal."""

from __future__ import annotations

from kbcheck.gating.result import GateResult
from kbcheck.report.terminal import Terminal, plural


def show_gate(terminal: Terminal, result: GateResult) -> None:
    lines = [
        f"{found.kind}: {found.subject or found.detail} ({', '.join(found.caused_by)})"
        for found in result.regressions
    ]
    verdict = "passed" if result.passed else "failed"
    terminal.show([*lines, f"Gate {verdict}: {result.uncompared or plural(result.questions, 'question')}."])
