"""A report for a pull request or a job's summary, in GitHub's Markdown."""

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain

from kbcheck.linting.rule import ERROR
from kbcheck.report.model import Diagnostic, Report, Section, by_reason, capitalised
from kbcheck.report.terminal import printable

# GitHub drops a job's summary over 1 MiB, and the gate and the lint share one.
_DIAGNOSTICS_BYTES = 350_000
_BLOCK_BYTES = 15_000

# A word of prose, a number, or either in brackets. Anything else could be markup, a link or a mention.
_PROSE = re.compile(r"\(?(?:[^\W\d_]+(?:['-][^\W\d_]+)*|[A-Z]?\d+(?:[.,-]\d+)*%?)?\)?[.,:;?]?")
_WORD = re.compile(
    r"(?P<before>\(?)`(?P<quote>[^`]+)`(?P<after>\)?[.,:;?]?)(?= |$)"  # a quote, with its punctuation
    r"|(?P<word>[^ ]+?)(?P<stop>[.,:;]?)(?= |$)"
)
_SAFE_IN_BACKTICKS = re.compile(r"(?!.*::)[\w.][\w ./,?'=:\"-]*")


def markdown(report: Report) -> str:
    parts: list[Iterable[str]] = [[f"## {prose(report.title)}"], [prose(capitalised(report.summary))]]
    if report.diagnostics:
        parts.append(_diagnostics(report.diagnostics))
    for step in report.steps:
        parts.append(
            [f"{prose(step.sentence)} {code(step.command)}" if step.command else prose(step.sentence)]
        )
    if scored := [loss for loss in report.diagnostics if loss.scores]:
        sheets = _within((_fixed_width([loss.harm, *loss.scores]) for loss in scored), len(scored))
        parts.append(["<details><summary>Scores, term by term</summary>", "", *sheets, "", "</details>"])
    for heading, lines, _, is_aligned in (*report.sections, Section("Notices", report.notices)):
        if lines:
            items = _within((f"- {prose(line)}" for line in lines), len(lines))
            parts += [[f"### {prose(heading)}"], [_fixed_width(lines)] if is_aligned else items]
    return "\n\n".join("\n".join(lines) for lines in parts) + "\n"


def prose(text: str) -> str:
    """Return a sentence in which quotes, paths and whatever might be markup are set as code."""
    return _WORD.sub(_word, printable(text))


def code(text: str) -> str:
    """Return text that stays text, in a table too: no markup, link, mention or line break."""
    text = printable(text)
    if _SAFE_IN_BACKTICKS.fullmatch(text):
        return f"`{text}`"
    escaped = (char if char.isalnum() or char == " " or char > "\x7f" else f"&#{ord(char)};" for char in text)
    return f"<code>{''.join(escaped)}</code>"


def _word(match: re.Match[str]) -> str:
    if match["quote"]:
        return match["before"] + code(match["quote"]) + match["after"]
    return match[0] if _PROSE.fullmatch(match[0]) else code(match["word"]) + match["stop"]


def _diagnostics(diagnostics: Sequence[Diagnostic]) -> Iterator[str]:
    yield from ("| Kind | Place | What happened | What to do |", "|---|---|---|---|")
    rows = map(_diagnostic, chain(*by_reason(diagnostics)))
    yield from _within(rows, len(diagnostics), _DIAGNOSTICS_BYTES)


def _diagnostic(diagnostic: Diagnostic) -> str:
    facts = [f"{label}: {prose(text) if '`' in text else code(text)}" for label, text in diagnostic.facts]
    cells = (
        diagnostic.code if diagnostic.severity == ERROR else f"{diagnostic.code} {diagnostic.severity}",
        code(diagnostic.place.in_repository) if diagnostic.place else "",
        "<br>".join([prose(diagnostic.message), *facts]),
        prose(diagnostic.advice),
    )
    return f"| {' | '.join(cells)} |"


def _fixed_width(lines: Sequence[str]) -> str:
    """Return an indented block, which no text inside it can end."""
    return "".join(f"    {printable(line)}\n" for line in lines)


def _within(lines: Iterable[str], total: int, budget: int = _BLOCK_BYTES) -> Iterator[str]:
    """Yield as many of the lines as fit so many bytes, and then a count of the rest."""
    for number, line in enumerate(lines):
        budget -= len(line.encode()) + 1
        if budget < 0:
            yield f"\nAnd {total - number:,} more, which `--format json` lists."
            return
        yield line
