"""Word a report for the agent.

The working tree may hold a person's edits. The gate's usual advice is to put something back or to accept
the loss, and neither is the agent's to decide, so it is not repeated here.
"""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

from kbcheck.agent_hook.checks import HookReport
from kbcheck.linting.finding import LintFinding
from kbcheck.report.terminal import printable

if TYPE_CHECKING:
    from kbcheck.gating.result import GateResult

# Together these stay under the 10,000 characters past which an agent is given a file to read instead.
_MOST_LINES = 8
_LONGEST_LINE = 500
_KEPT_END = 150

_SEARCH_ADVICE = (
    "Where your own edit is the cause, change keys so that each question finds the note that answers it, "
    "then run `kbcheck gate` to see that it passes. Only the user may give a question up: whatever "
    "kbcheck offers, record no trade, loosen no setting, and neither drop a gold row nor set it to `-`."
)
_BAD_GOLD_ROW = "K08"
# The rule's own advice offers `-` as an answer, which gives the question up.
_GOLD_ADVICE = "name the note that answers it, or ask the user if none does"
_ONLY_YOURS = (
    "Some of this may come from a person's edits. Mend only what you wrote. "
    "Leave the rest as it is, and tell the user about it."
)


def reason_for(report: HookReport) -> str | None:
    """None when all is well."""
    lines: list[str] = []
    if report.findings:
        lines += ["kbcheck found problems in the notes:"]
        lines += _listed([*map(_finding_line, report.findings)], "`kbcheck` lists them")
    if report.gate is not None and not report.gate.passed:
        lines += ["The uncommitted changes make the notes harder to find:"]
        lines += [*_listed([*_gate_lines(report.gate)], "`kbcheck gate` lists them"), _SEARCH_ADVICE]
    if report.error is not None:
        lines += ["kbcheck could not finish checking the notes:", *_listed([report.error], "")]
    return "\n".join([*lines, _ONLY_YOURS]) if lines else None


def _finding_line(finding: LintFinding) -> str:
    place = f"{finding.path}:{finding.line}:{finding.column}"
    advice = _GOLD_ADVICE if finding.code == _BAD_GOLD_ROW and "`-`" in finding.advice else finding.advice
    return f"{place} {finding.code} {finding.message}. To mend it: {advice}"


def _gate_lines(result: GateResult) -> Iterator[str]:
    from kbcheck.drafts.blame import describe_harm
    from kbcheck.report.gate.note_wording import cause_groups
    from kbcheck.report.gate.wording import by_cause, place_of, typed_path

    for findings in by_cause(result.regressions):
        if groups := cause_groups(findings[0]):
            cause, sentence, _ = groups[0]
            place = place_of(cause, typed_path(result, cause.path))
            yield f"{place} {describe_harm(findings)}, because {sentence}"
        else:
            yield describe_harm(findings)


def _listed(items: list[str], where_to_see_all: str) -> list[str]:
    lines = [f"- {_shortened(printable(text))}" for text in items[:_MOST_LINES]]
    if len(items) > _MOST_LINES:
        lines.append(f"- and {len(items) - _MOST_LINES:,} more; {where_to_see_all}")
    return lines


def _shortened(text: str) -> str:
    """The middle goes, since the end says what became of a long list of keys, or what to do."""
    if len(text) <= _LONGEST_LINE:
        return text
    return f"{text[: _LONGEST_LINE - _KEPT_END]} ... {text[-_KEPT_END:]}"
