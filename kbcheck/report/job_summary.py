"""What the Action adds to the gate's Markdown in a job summary."""

from __future__ import annotations

from kbcheck.linting.finding import Finding
from kbcheck.linting.request import LintResult
from kbcheck.report.findings_brief import summary_line
from kbcheck.report.gate_markdown import TABLE_BYTES, code, within


def lint_markdown(result: LintResult) -> str:
    lines = [f"## Lint {'passed' if result.passed else 'failed'}", "", summary_line(result)]
    if result.findings:
        lines += ["", "| Place | Rule | Finding |", "|---|---|---|"]
        lines += within(map(_row, result.findings), TABLE_BYTES, len(result.findings))
    return "\n".join(lines) + "\n"


def error_markdown(job: str, message: str) -> str:
    return f"## {job} could not run\n\n{code(message)}\n"


def _row(finding: Finding) -> str:
    place = code(f"{finding.repository_path}:{finding.line}:{finding.column}")
    return f"| {place} | {finding.code} {finding.severity} | {code(finding.message)} |"
