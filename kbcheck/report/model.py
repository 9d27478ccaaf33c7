"""What a command has to tell, in no particular format.

Every string is plain text, with the words of a note between backticks. Each renderer escapes all of it.
"""

from collections import Counter
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from kbcheck.linting.rule import Fix
from kbcheck.note.model import FILE_START, Span

HIDDEN = "(hidden)"  # stands for the words of a private or encrypted note

_LONGEST_QUOTE = 200


class Place(NamedTuple):
    path: str  # as the user would type it
    repository_path: str
    span: Span = FILE_START
    source_line: str = ""

    def __str__(self) -> str:
        return f"{self.path}:{self.span.line}:{self.span.column}"

    @property
    def in_repository(self) -> str:
        return f"{self.repository_path}:{self.span.line}:{self.span.column}"


class Reason(NamedTuple):
    """A change that is to blame, with the way to mend it."""

    place: Place
    sentence: str
    advice: str


class Diagnostic(NamedTuple):
    """A finding of the lint, a loss that the gate found, or a suggestion."""

    code: str  # a rule's code, or a kind of loss
    severity: str
    place: Place | None
    message: str
    advice: str
    rule_name: str = ""
    identity: tuple[str, ...] = ()  # tells it from the file's other diagnostics, wherever its line moves
    fix: Fix | None = None
    # Only a loss has the rest.
    harm: str = ""  # what got worse, as a sentence that stands alone
    reasons: Sequence[Reason] = ()  # the most to blame first
    facts: Sequence[tuple[str, str]] = ()  # lines of evidence, each after a short label
    scores: Sequence[str] = ()  # lines that are aligned for a fixed-width font


class Section(NamedTuple):
    heading: str
    lines: Sequence[str]  # a section that has none is left out
    is_warning: bool = False
    is_aligned: bool = False  # the lines need a fixed-width font; otherwise they are the items of a list


class Step(NamedTuple):
    """Something that the user can do next."""

    sentence: str
    command: str = ""


class Report(NamedTuple):
    job: str
    passed: bool | None  # None for a job that has no verdict
    summary: str
    diagnostics: Sequence[Diagnostic] = ()
    sections: Sequence[Section] = ()
    steps: Sequence[Step] = ()
    notices: Sequence[str] = ()
    hints: Sequence[str] = ()  # where to learn more; only a terminal shows them
    leads_with_verdict: bool = False  # the summary is no sentence by itself, and follows the title

    @property
    def title(self) -> str:
        if self.passed is None:
            return self.job
        return f"{self.job} {'passed' if self.passed else 'failed'}"


def by_reason(diagnostics: Iterable[Diagnostic]) -> list[list[Diagnostic]]:
    """Group losses by the change most to blame, the largest group first. Findings stay apart."""
    groups: dict[object, list[Diagnostic]] = {}
    for number, diagnostic in enumerate(diagnostics):
        blamed = [(reason.place, reason.sentence) for reason in diagnostic.reasons[:1]]
        groups.setdefault(tuple(blamed) if diagnostic.harm else number, []).append(diagnostic)
    return sorted(groups.values(), key=lambda group: -len(group))


def count_codes(diagnostics: Iterable[Diagnostic]) -> str:
    counts = Counter(diagnostic.code for diagnostic in diagnostics)
    return ", ".join(f"{count:,} {code}" for code, count in counts.items())


def shortened(text: str) -> str:
    return text if len(text) <= _LONGEST_QUOTE else text[:_LONGEST_QUOTE] + "..."


def score_text(score: float) -> str:
    digits = 3 if 0 < score < 1 else 1  # Fused ranks and cosines are all under 1.
    return f"{score:.{digits}f}"


def quoted(text: str) -> str:
    return f"`{shortened(text)}`"


def listed(words: Sequence[str], most: int) -> str:
    """Return the words as a list in a sentence, with a count in place of those past `most`."""
    if len(words) > most:
        words = [*words[:most], f"{len(words) - most:,} more"]
    return f"{', '.join(words[:-1])} and {words[-1]}" if len(words) > 1 else "".join(words)


def first_few(lines: Sequence[str], most: int, how_to_see_all: str = "") -> list[str]:
    """Return the first lines and a count of the rest. One line is never replaced by its count."""
    if len(lines) <= most + 1:
        return list(lines)
    rest = f"and {len(lines) - most:,} more"
    return [*lines[:most], f"{rest}; {how_to_see_all} lists them all" if how_to_see_all else rest]


def capitalised(text: str) -> str:
    return text[:1].upper() + text[1:]


def fleet_flags(include_private: bool, config: str | None) -> list[str]:
    """Return the flags with which another command reads the fleet as this run did."""
    flags = ["--all"] if include_private else []
    return [*flags, "--config", config] if config else flags


def as_argument(path: str) -> str:
    """Return a path that no command takes for a flag."""
    return f"./{path}" if path.startswith("-") else path
