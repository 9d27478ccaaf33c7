"""Findings in few words: a line each, a count for each rule, and the closing line."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator

from kbcheck.linting.finding import ERROR, INFO, WARNING, LintFinding
from kbcheck.linting.request import LintResult
from kbcheck.report.terminal import Line, Piece, plural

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
