"""The gate for a pull request or a job summary, in GitHub's Markdown."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain

from kbcheck.gating.result import GateResult, NoteLoss, NoteOutcome, QuestionLoss
from kbcheck.gating.secrecy import without_secret_words
from kbcheck.linting.rule import LintFinding
from kbcheck.linting.targets import LintResult
from kbcheck.report.gate import (
    EFFECTS_HEADING,
    MEANINGS,
    accept_command,
    add_command,
    advice_for,
    by_cause,
    by_path,
    cause_groups,
    describe_cause,
    describe_effect,
    describe_example,
    describe_note_finding,
    describe_outcome,
    listings,
    place_of,
    shortened,
    term_rows,
    totals,
    verdict_line,
)
from kbcheck.report.gate_text import strip_plot
from kbcheck.report.lint import summary_line
from kbcheck.report.terminal import printable

# GitHub drops a job summary over 1 MiB, and the lint's findings share it.
TABLE_BYTES = 400_000
_LIST_BYTES = 20_000
_SHEETS_BYTES = 30_000
_CAUSES = 3

_PLAIN = r"(?!.*::)[\w.][\w ./,?'=:\"-]*"


def code(text: str) -> str:
    """Text that stays text, in a table too: no markup, link, mention or line break."""
    text = printable(text)
    if re.fullmatch(_PLAIN, text):
        return f"`{text}`"
    return (
        "<code>"
        + "".join(c if c.isalnum() or c == " " or c > "\x7f" else f"&#{ord(c)};" for c in text)
        + "</code>"
    )


def within(lines: Iterable[str], budget: int, total: int, lead: str = "\n") -> Iterator[str]:
    """As many of the lines as fit so many bytes, and then a count of the rest."""
    for at, line in enumerate(lines):
        budget -= len(line.encode()) + 1
        if budget < 0:
            yield f"{lead}And {total - at:,} more, which `--format json` lists."
            return
        yield line


def gate_markdown(result: GateResult) -> str:
    result = without_secret_words(result)
    word, rest = verdict_line(result)
    blocks: list[Iterable[str]] = [[f"## Retrieval gate {word}"], [f"{rest[0].upper()}{rest[1:]}."]]
    if regressions := list(
        chain(*by_cause(found for found in result.regressions if isinstance(found, QuestionLoss)))
    ):
        blocks.append(_table(regressions))
    if on_notes := [found for found in result.regressions if isinstance(found, NoteLoss)]:
        blocks.append(_notes_table(on_notes))
    if not result.passed:
        blocks.append([f"To keep the change, run {code(accept_command(result))} and commit the record."])
        if scored := [found for found in regressions if found.sheets]:
            sheets = within(map(_sheets, scored), _SHEETS_BYTES, len(scored))
            blocks.append(["<details><summary>Scores, term by term</summary>", "", *sheets, "", "</details>"])
    if result.records:
        blocks.append([f"The trade is recorded. Run {code(add_command(result))} and commit it."])
    if result.warnings:
        blocks.append(["### Warnings", "", *_notes_table(result.warnings)])
    if result.effects:
        blocks.append([f"### {EFFECTS_HEADING}", "", *_effects_table(result.effects)])
    blocks += [*_plots(result)]
    for heading, items, _ in listings(result, _quoted, code, str):
        bullets = within((f"- {item}" for item in items), _LIST_BYTES, len(items))
        blocks.append([f"### {heading}", "", *bullets])
    if result.notices:
        notices = (f"- {code(notice)}" for notice in result.notices)
        blocks.append(["### Notices", "", *within(notices, _LIST_BYTES, len(result.notices))])
    return "\n\n".join("\n".join(block) for block in blocks) + "\n"


def _quoted(text: str) -> str:
    return code(shortened(text))


def _table(regressions: Sequence[QuestionLoss]) -> Iterator[str]:
    yield "| Kind | Question | Before | After | Cause |"
    yield "|---|---|---|---|---|"
    yield from within(map(_row, regressions), TABLE_BYTES, len(regressions))


def _row(found: QuestionLoss) -> str:
    sides = [describe_outcome(side, found.kind, code) if side else "" for side in (found.before, found.after)]
    subject = [_quoted(found.question or "")] * bool(found.question) + [found.detail] * bool(found.detail)
    causes = [f"{code(place_of(cause))}: {describe_cause(cause, _quoted)}" for cause in found.causes]
    return f"| {found.kind} | {'<br>'.join(subject)} | {sides[0]} | {sides[1]} | {'<br>'.join(causes)} |"


def _notes_table(findings: Sequence[NoteLoss]) -> Iterator[str]:
    yield "| Kind | Note | Cause | For example |"
    yield "|---|---|---|---|"
    yield from within(map(_note_row, findings), _SHEETS_BYTES, len(findings))


def _note_row(found: NoteLoss) -> str:
    name = by_path(found, code)
    groups = cause_groups(found, _quoted, name=name)
    causes = [f"{code(place_of(group.first))}: {group.sentence}." for group in groups[:_CAUSES]]
    advice = [group.advice for group in groups[:1]]
    examples = "<br>".join(describe_example(example, found, _quoted, name) for example in found.examples)
    return _cells(found.kind, describe_note_finding(found, name), "<br>".join(causes + advice), examples)


def _cells(*cells: str) -> str:
    return f"| {' | '.join(cells)} |"


def _effects_table(effects: Sequence[NoteOutcome]) -> Iterator[str]:
    rows = (
        _cells(code(effect.path), effect.change, code(effect.why) if effect.why else describe_effect(effect))
        for effect in effects
    )
    yield "| Note | Change | Detail |"
    yield "|---|---|---|"
    yield from within(rows, _LIST_BYTES, len(effects))


def _sheets(found: QuestionLoss) -> str:
    advice = advice_for(found.causes[0]) if found.causes else ""
    lines = [f"{_quoted(found.question or '')}: {MEANINGS[found.kind]}. {advice}", ""]
    lines += ["| Note | Term | In | Before | After |", "|---|---|---|--:|--:|"]
    for sheet in found.sheets:
        before, after = totals(sheet)
        role = "answer" if sheet.is_answer else "rival"
        lines.append(f"| {role} {code(sheet.note_id)} | | | **{before:.1f}** | **{after:.1f}** |")
        lines += [
            f"| | {_quoted(t.term)} | {t.fields} | {t.before:.1f} | {t.after:.1f} |" for t in term_rows(sheet)
        ]
    return "\n".join([*lines, ""])


def _plots(result: GateResult) -> Iterator[list[str]]:
    for fleet in result.fleets:
        if plot := strip_plot(fleet):
            name = f" in {code(fleet.root or '.')}" if len(result.fleets) > 1 else ""
            yield [f"### Top scores against the floor{name}", "", "```text", *plot, "```"]


def lint_markdown(result: LintResult) -> str:
    lines = [f"## Lint {'passed' if result.passed else 'failed'}", "", summary_line(result)]
    if result.findings:
        lines += ["", "| Place | Rule | Finding |", "|---|---|---|"]
        lines += within(map(_finding_row, result.findings), TABLE_BYTES, len(result.findings))
    return "\n".join(lines) + "\n"


def error_markdown(job: str, message: str) -> str:
    return f"## {job} could not run\n\n{code(message)}\n"


def _finding_row(finding: LintFinding) -> str:
    place = code(f"{finding.repository_path}:{finding.line}:{finding.column}")
    return f"| {place} | {finding.code} {finding.severity} | {code(finding.message)} |"
