"""Findings and the rules' pages, for a person."""

from __future__ import annotations

import os
import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import accumulate

from kbcheck.linting.registry import read_page
from kbcheck.linting.rule import ERROR, INFO, WARNING, LintFinding, Rule
from kbcheck.linting.targets import LintResult
from kbcheck.report.terminal import DEFAULT_WIDTH, Line, Piece, Terminal, cell_width, plural, printable

COLOURS = {ERROR: "red", WARNING: "yellow", INFO: "cyan"}  # the worst first


def heading(finding: LintFinding) -> list[Piece]:
    place = f"{finding.path}:{finding.line}:{finding.column}:"
    return [(place, "bold"), " ", (finding.code, f"bold {COLOURS[finding.severity]}"), " "]


def concise_lines(result: LintResult) -> Iterator[Line]:
    for finding in result.findings:
        # The command for a file in another encoding is made for that file, and stands nowhere else.
        command = f"; {finding.advice}" if "--encoding" in finding.advice else ""
        yield [*heading(finding), finding.message + command]
    yield summary_line(result)


def count_by_rule(result: LintResult) -> list[tuple[str, str, str, int]]:
    """Code, name, severity and count, the most frequent first."""
    counts = Counter((finding.code, finding.name, finding.severity) for finding in result.findings)
    return sorted(((*rule, count) for rule, count in counts.items()), key=lambda row: (-row[3], row))


def statistics_lines(result: LintResult) -> Iterator[Line]:
    rows = count_by_rule(result)
    for code, name, severity, count in rows:
        number = str(count).rjust(len(str(rows[0][3])))
        yield [(number, "bold"), "  ", (code, f"bold {COLOURS[severity]}"), f"  {severity:<7}  {name}"]
    yield summary_line(result)


def summary_line(result: LintResult) -> str:
    notes = plural(result.notes_checked, "note")
    accepted = f" The baseline accepts {plural(result.baselined, 'older one')}." if result.baselined else ""
    if not result.findings:
        return f"No {'new ' * bool(accepted)}findings in {notes}.{accepted}"
    counts = Counter(finding.severity for finding in result.findings)
    parts = [
        plural(counts[level], level, INFO if level == INFO else None) for level in COLOURS if counts[level]
    ]
    files = len({finding.path for finding in result.findings})
    # A change can break files that were not among those to check.
    checked = f" ({notes} checked)" * (result.notes_checked >= files)
    return f"Found {', '.join(parts)} in {plural(files, 'file')}{checked}.{accepted}"


_CUT = "..."
_LONGEST_WORD = 12  # a cut moves this far, at most, to fall between words


def excerpt(
    line: str, marks: Sequence[tuple[int, int]], room: int, style: str
) -> tuple[list[Piece], list[Piece]]:
    """The line and its underline, in `room` cells. The first of the `marks`, in offsets, always shows."""
    start, end = _window(line, marks[0], room, lambda text: cell_width(printable(text)))
    pieces: list[tuple[str, str]] = [(_CUT if start else "", "dim")]
    underline, at = "", start
    for mark_start, mark_end in marks:
        if at <= mark_start < min(mark_end, end):
            pieces.append((printable(line[at:mark_start]), ""))
            indent = sum(cell_width(text) for text, _ in pieces)
            at = min(mark_end, end)
            pieces.append((printable(line[mark_start:at]), style))
            underline = underline.ljust(indent) + "^" * max(cell_width(pieces[-1][0]), 1)
    pieces += [(printable(line[at:end]), ""), (_CUT if end < len(line) else "", "dim")]
    return [*pieces], [(underline, style)]


def _window(line: str, mark: tuple[int, int], room: int, width: Callable[[str], int]) -> tuple[int, int]:
    if len(line) <= 2 * room and width(line) <= room:
        return 0, len(line)
    room -= 2 * len(_CUT)

    def fitting(text: str, cells: int) -> int:
        """How many characters from the start of the text fit."""
        if text.isascii() and text.isprintable():
            return min(len(text), max(cells, 0))
        return sum(used <= cells for used in accumulate(map(width, text)))

    start, end = mark
    marked = width(line[start : min(end, start + 2 * room)])
    after = width(line[end : end + room])
    left = max(room - marked, 0)
    first = start - fitting(line[max(start - room, 0) : start][::-1], max(left // 2, left - after))
    if first <= len(_CUT) and left >= start:
        first = 0
    elif (space := line.find(" ", max(first - 1, 0), min(first + _LONGEST_WORD, start))) >= 0:
        first = space + 1
    last = first + fitting(line[first : first + 2 * room], room + (0 if first else len(_CUT)))
    if last < len(line) and (space := line.rfind(" ", max(last - _LONGEST_WORD, end), last + 1)) >= 0:
        last = space
    return first, max(last, start + 1)


_FOLD_FROM = 3
_BASELINE_HINT_FROM = 50
_LEAST_ROOM = 20
_MARGIN = "blue"
_UNBROKEN = r"(?:`[^`]{1,24}`|[^ ])+"  # a word, or a short quoted key
_HELP = "= help: "


def show_findings(terminal: Terminal, result: LintResult) -> None:
    page = _FindingLines(terminal)
    lines = [line for findings in _folded(result.findings) for line in page.block(findings)]
    hints = (line for hint in _hints(result) for line in page.wrapped([], hint, 0, "dim"))
    terminal.show([*lines, *page.wrapped([], summary_line(result), 0), *hints])


def _folded(findings: list[LintFinding]) -> Iterator[list[LintFinding]]:
    """One by one, except that many of one rule in one file come together, in the first one's place."""
    groups: dict[tuple[str, str], list[LintFinding]] = {}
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
        yield f"Run `kbcheck explain {result.findings[0].code}` to read about a rule."
    if len(result.findings) >= _BASELINE_HINT_FROM and not result.baselined:
        yield "`kbcheck --write-baseline` accepts these for now, so that only new ones fail."


class _FindingLines:
    def __init__(self, terminal: Terminal) -> None:
        self._width = terminal.width
        # In a pipe a message stays on one line, for grep.
        self._wraps = terminal.is_terminal or "COLUMNS" in os.environ

    def block(self, findings: list[LintFinding]) -> Iterator[Line]:
        first = findings[0]
        indent = len(str(first.line)) + 1
        message = first.message if len(findings) == 1 else f"{first.name}, {len(findings):,} times"
        yield from self.wrapped(heading(first), f"{message} [{first.severity}]", indent + 2)
        yield from self._source(findings, indent)
        by_advice: dict[str, list[LintFinding]] = {}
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

    def _source(self, findings: list[LintFinding], indent: int) -> Iterator[Line]:
        first = findings[0]
        if first.column >= min(first.end_column, len(first.source_line) + 1):
            return
        marks = [(item.column - 1, item.end_column - 1) for item in findings if item.line == first.line]
        room = max(self._width - indent - 2, _LEAST_ROOM)
        line, underline = excerpt(first.source_line, marks, room, f"bold {COLOURS[first.severity]}")
        yield [(f"{first.line} | ", _MARGIN), *line]
        yield [(" " * indent + "| ", _MARGIN), *underline]


def rule_lines(rules: Iterable[Rule]) -> Iterator[Line]:
    rules = sorted(rules, key=lambda rule: rule.code)
    width = max(len(rule.name) for rule in rules)
    for rule in rules:
        level = (f"{rule.severity:<7}", COLOURS[rule.severity]) if rule.is_default else (f"{'off':<7}", "dim")
        yield [(rule.code, "bold"), f"  {rule.name:<{width}}  ", level, f"  {read_page(rule).summary}"]


def show_page(terminal: Terminal, rule: Rule) -> None:
    text = read_page(rule).text
    if not terminal.has_colour:
        terminal.show(text.splitlines())
        return
    from rich.console import Console
    from rich.markdown import Markdown

    console = Console(file=terminal.stream, force_terminal=True, width=min(terminal.width, DEFAULT_WIDTH))
    console.print(Markdown(text, code_theme="ansi_dark", hyperlinks=False))
