"""The lint's result as a report, as a line for each finding or rule, and as JSON."""

from collections import Counter
from collections.abc import Iterable, Iterator
from typing import Any

from kbcheck.linting.rule import INFO, Finding, Fix, Rule
from kbcheck.linting.rules import read_page
from kbcheck.linting.targets import LintResult
from kbcheck.note.model import Span
from kbcheck.report.model import Diagnostic, Place, Report
from kbcheck.report.terminal import DEFAULT_WIDTH, Line, Terminal, plural
from kbcheck.report.text import COLOURS, heading

_BASELINE_HINT_FROM = 50
_UNREADABLE = "K11"
_FINDING_FIELDS = (
    "code",
    "name",
    "severity",
    "path",
    "line",
    "column",
    "end_column",
    "message",
    "advice",
    "key",
)
_EDIT_FIELDS = ("path", "line", "column", "end_line", "end_column", "replacement")


def lint_report(result: LintResult) -> Report:
    hints = [f"Run `kbcheck explain {first.code}` to read about a rule." for first in result.findings[:1]]
    if len(result.findings) >= _BASELINE_HINT_FROM and not result.baselined:
        hints.append("`kbcheck --write-baseline` accepts these for now, so that only new ones fail.")
    return Report(
        "Lint", result.passed, _summary(result), [*map(diagnostic_of, result.findings)], hints=hints
    )


def diagnostic_of(finding: Finding) -> Diagnostic:
    span = Span(finding.line, finding.column, finding.end_column)
    return Diagnostic(
        finding.code,
        finding.severity,
        Place(finding.path, finding.repository_path, span, finding.source_line),
        finding.message,
        finding.advice,
        rule_name=finding.name,
        identity=finding.identity,
        fix=finding.fix,
    )


def _summary(result: LintResult) -> str:
    notes = plural(result.notes_checked, "note")
    accepted = f" The baseline accepts {plural(result.baselined, 'older one')}." if result.baselined else ""
    if not result.findings:
        return f"No new findings in {notes}.{accepted}" if accepted else f"No findings in {notes}."
    counts: Counter[str] = Counter(finding.severity for finding in result.findings)
    parts = [
        plural(counts[level], level, INFO if level == INFO else None) for level in COLOURS if counts[level]
    ]
    files = len({finding.path for finding in result.findings})
    # A change can break files that were not among those to check.
    checked = f" ({notes} checked)" if result.notes_checked >= files else ""
    return f"Found {', '.join(parts)} in {plural(files, 'file')}{checked}.{accepted}"


def concise_lines(report: Report) -> Iterator[Line]:
    for finding in report.diagnostics:
        # The command that mends an unreadable file is made for that file, and stands nowhere else.
        advice = f"; {finding.advice}" if finding.code == _UNREADABLE else ""
        yield [*heading(finding), finding.message + advice]
    yield report.summary


def statistics_lines(result: LintResult) -> Iterator[Line]:
    rows = _count_by_rule(result)
    for code, name, severity, count in rows:
        number = str(count).rjust(len(str(rows[0][3])))
        yield [(number, "bold"), "  ", (code, f"bold {COLOURS[severity]}"), f"  {severity:<7}  {name}"]
    yield _summary(result)


def _count_by_rule(result: LintResult) -> list[tuple[str, str, str, int]]:
    """Return each rule's code, name, severity and count, the most frequent first."""
    counts = Counter((finding.code, finding.name, finding.severity) for finding in result.findings)
    return sorted(((*rule, count) for rule, count in counts.items()), key=lambda row: (-row[3], row))


def lint_json(result: LintResult, with_statistics: bool = False) -> dict[str, Any]:
    data = {
        "findings": [finding_json(finding) for finding in result.findings],
        "passed": result.passed,
        "notes_checked": result.notes_checked,
        "baselined": result.baselined,
        "notices": result.notices,
    }
    if with_statistics:
        names = ("code", "name", "severity", "count")
        data["statistics"] = [dict(zip(names, row, strict=True)) for row in _count_by_rule(result)]
    return data


def finding_json(finding: Finding) -> dict[str, Any]:
    data = {name: getattr(finding, name) for name in _FINDING_FIELDS}
    return data if finding.fix is None else {**data, "fix": fix_json(finding.fix)}


def fix_json(fix: Fix) -> dict[str, Any]:
    edits = [{name: getattr(edit, name) for name in _EDIT_FIELDS} for edit in fix.edits]
    return {"summary": fix.summary, "edits": edits, **fix.details}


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
