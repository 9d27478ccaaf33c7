"""Findings for a person: the place, the key underlined in its line, and what to do."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator

from kbcheck.linting.finding import Finding
from kbcheck.linting.request import LintResult
from kbcheck.report.excerpt import excerpt
from kbcheck.report.findings_brief import COLOURS, heading, summary_line
from kbcheck.report.terminal import Line, Piece, Terminal, cell_width

_FOLD_FROM = 3
_BASELINE_HINT_FROM = 50
_LEAST_ROOM = 20
_MARGIN = "blue"
_UNBROKEN = r"(?:`[^`]{1,24}`|[^ ])+"  # a word, or a short quoted key
_HELP = "= help: "


def show_findings(terminal: Terminal, result: LintResult) -> None:
    page = _Page(terminal)
    lines = [line for findings in _folded(result.findings) for line in page.block(findings)]
    hints = (line for hint in _hints(result) for line in page.wrapped([], hint, 0, "dim"))
    terminal.show([*lines, *page.wrapped([], summary_line(result), 0), *hints])


def _folded(findings: list[Finding]) -> Iterator[list[Finding]]:
    """One by one, except that many of one rule in one file come together, in the first one's place."""
    groups: dict[tuple[str, str], list[Finding]] = {}
    for finding in findings:
        groups.setdefault((finding.path, finding.code), []).append(finding)
    for finding in findings:
        group = groups[finding.path, finding.code]
        if len(group) < _FOLD_FROM:
            yield [finding]
        elif finding is group[0]:
            yield group


def _hints(result: LintResult) -> Iterator[str]:
    if result.findings:
        about_keys = any(finding.key or finding.code in ("W06", "E02") for finding in result.findings)
        more = "; `kbcheck --fix-suggest` offers better keys" if about_keys else ""
        yield f"`kbcheck explain {result.findings[0].code}` says why a rule matters{more}."
    if len(result.findings) >= _BASELINE_HINT_FROM and not result.baselined:
        yield "`kbcheck --write-baseline` accepts these for now, so that only new ones fail."


class _Page:
    def __init__(self, terminal: Terminal) -> None:
        self._terminal = terminal
        self._width = terminal.width
        # In a pipe a message stays on one line, for grep.
        self._wraps = terminal.is_terminal or "COLUMNS" in os.environ

    def block(self, findings: list[Finding]) -> Iterator[Line]:
        first = findings[0]
        indent = len(str(first.line)) + 1
        message = first.message if len(findings) == 1 else f"{first.name}, {len(findings):,} times"
        yield from self.wrapped(heading(first), f"{message} [{first.severity}]", indent + 2)
        yield from self._source(findings, indent)
        by_advice: dict[str, list[Finding]] = {}
        for finding in findings:
            by_advice.setdefault(finding.advice, []).append(finding)
        place_width = max(len(f"{finding.line}:{finding.column}") for finding in findings) + 1
        for advice, alike in by_advice.items():
            for finding in alike if len(findings) > 1 else ():
                place = f"{finding.line}:{finding.column}".ljust(place_width)
                opening: list[Piece] = [" " * indent, ("- ", _MARGIN), (place, "bold")]
                yield from self.wrapped(opening, finding.message, indent + 2 + place_width)
            yield from self.wrapped([" " * indent, (_HELP, "bold cyan")], advice, indent + 2)
        yield ""

    def wrapped(self, opening: list[Piece], text: str, indent: int, style: str = "") -> Iterator[Line]:
        used = sum(cell_width(piece if isinstance(piece, str) else piece[0]) for piece in opening)
        words: list[str] = []
        for word in re.findall(_UNBROKEN, text) if self._wraps else [text]:
            if self._wraps and used > indent and used + cell_width(word) > self._width:
                yield [*opening, (" ".join(words), style)]
                opening, words, used = [" " * indent], [], indent
            words.append(word)
            used += cell_width(word) + 1
        yield [*opening, (" ".join(words), style)]

    def _source(self, findings: list[Finding], indent: int) -> Iterator[Line]:
        first = findings[0]
        if first.column >= min(first.end_column, len(first.source_line) + 1):
            return
        marks = [(item.column - 1, item.end_column - 1) for item in findings if item.line == first.line]
        room = max(self._width - indent - 2, _LEAST_ROOM)
        line, underline = excerpt(
            self._terminal, first.source_line, marks, room, f"bold {COLOURS[first.severity]}"
        )
        yield [(f"{first.line} | ", _MARGIN), *line]
        yield [(" " * indent + "| ", _MARGIN), *underline]
