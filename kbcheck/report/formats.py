"""Print a result in the format that was asked for. A renderer is imported only when it is the one to run."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, TypeVar

from kbcheck.fleet.fleet import Fleet
from kbcheck.linting.targets import LintResult
from kbcheck.report.lint import concise_lines, lint_json, lint_report, statistics_lines
from kbcheck.report.model import Report
from kbcheck.report.terminal import Terminal, is_in_ci, show_notices
from kbcheck.report.text import text_lines

if TYPE_CHECKING:
    from kbcheck.gating.result import GateResult

_MADE_FOR_OTHERS = ("github", "sarif", "markdown", "html")

_T = TypeVar("_T")


def is_shared(form: str = "text") -> bool:
    """Return whether people who cannot read the notes may see what is printed in this format."""
    return form in _MADE_FOR_OTHERS or is_in_ci()


def fit_to_show(result: _T, fleets: Sequence[Fleet], form: str = "text") -> _T:
    """Return any command's result, without the words of secret notes if others may see it."""
    if not is_shared(form):
        return result
    from kbcheck.report.secrecy import without_secrets

    return without_secrets(result, fleets)


def fit_gate_to_show(result: GateResult, form: str = "text") -> GateResult:
    """The gate's JSON is kept as a record of the change, so it counts as made for others."""
    fleets = [side.fleet for fleet in result.fleets for side in (fleet.control, fleet.candidate)]
    return fit_to_show(result, fleets, "markdown" if form == "json" else form)


def show_report(report: Report, form: str = "text", verbose: bool = False) -> None:
    terminal = Terminal()
    if form == "markdown":
        from kbcheck.report.markdown import markdown

        terminal.document(markdown(report))
    elif form == "sarif":
        from kbcheck.report.sarif import MAX_SARIF_RESULTS, sarif

        if len(report.diagnostics) > MAX_SARIF_RESULTS:
            show_notices([f"the SARIF holds only the worst {MAX_SARIF_RESULTS:,} findings, GitHub's limit"])
        terminal.json(sarif(report))
    elif form == "github":
        from kbcheck.report.github import workflow_commands

        terminal.document(workflow_commands(report))
    elif form == "concise":
        terminal.show(concise_lines(report))
    else:
        terminal.show(text_lines(report, terminal.width, verbose))


def show_lint(result: LintResult, form: str = "text", with_statistics: bool = False) -> None:
    result = fit_to_show(result, result.fleets, form)
    if form == "json":
        Terminal().json(lint_json(result, with_statistics))
    elif with_statistics:
        Terminal().show(statistics_lines(result))
    else:
        report = lint_report(result)
        show_report(report, form)
        if form == "github":
            Terminal().show([report.summary])


def show_gate(result: GateResult, form: str = "text", verbose: bool = False) -> None:
    from kbcheck.report.gate import gate_report

    result = fit_gate_to_show(result, form)
    if form == "json":
        from kbcheck.report.json import gate_json

        Terminal().json(gate_json(result))
    elif form == "html":
        from kbcheck.report.html_pages import gate_page

        Terminal().document(gate_page(result))
    else:
        report = gate_report(result, verbose, is_document=form == "markdown")
        show_report(report, form, verbose)
        if form == "github":
            show_report(report, "text", verbose)
