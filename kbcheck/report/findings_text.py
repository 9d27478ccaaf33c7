"""Findings for a person: the place, the key underlined in its line, and what to do."""

from __future__ import annotations

from collections.abc import Iterator

from kbcheck.linting.finding import ERROR, INFO, WARNING, Finding
from kbcheck.linting.request import LintResult
from kbcheck.report.terminal import Line, Terminal, cell_width, plural, printable

_COLOURS = {ERROR: "red", WARNING: "yellow", INFO: "cyan"}


def show_findings(terminal: Terminal, result: LintResult) -> None:
    lines = [line for finding in result.findings for line in _block(finding, terminal.width)]
    count = plural(len(result.findings), "finding") if result.findings else "No findings"
    terminal.show([*lines, f"{count} in {plural(result.notes_checked, 'note')}."])


def _block(finding: Finding, width: int) -> Iterator[Line]:
    colour = _COLOURS[finding.severity]
    place = f"{finding.path}:{finding.line}:{finding.column}:"
    yield [(place, "bold"), " ", (finding.code, f"bold {colour}"), " ", finding.message]
    if finding.source_line:
        start, end = finding.column - 1, finding.end_column - 1
        marked = printable(finding.source_line[start:end])
        room = max((width - 10 - cell_width(marked)) // 2, 4)
        before = ("..." if start > room else "") + printable(
            finding.source_line[max(start - room, 0) : start]
        )
        after = finding.source_line[end : end + room] + (
            "..." if len(finding.source_line) > end + room else ""
        )
        yield ["  | ", before, (marked, colour), after]
        yield ["  | ", " " * cell_width(before), ("^" * cell_width(marked), colour)]
    yield f"  = {finding.advice}"
    yield ""
