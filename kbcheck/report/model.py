"""What a command has to tell, in no particular format.

Every string is plain text, with the words of a note between backticks. Each renderer escapes all of it.
"""

from collections import Counter
from collections.abc import Iterable, Sequence
from typing import Literal, NamedTuple

from kbcheck.linting.rule import Fix
from kbcheck.note.model import FILE_START, Span

Tone = Literal["good", "bad", "unsure", "plain", "name"]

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


class Cell(NamedTuple):
    """Text in a table that is more than prose."""

    text: str
    tone: Tone


class Row(NamedTuple):
    cells: Sequence[str | Sequence[str | Cell]]
    kinds: Sequence[str] = ()  # what a page's menu finds it under

    @property
    def texts(self) -> list[str]:
        return [
            cell if isinstance(cell, str) else " ".join(p if isinstance(p, str) else p.text for p in cell)
            for cell in self.cells
        ]


class Table(NamedTuple):
    headings: Sequence[str]
    rows: Sequence[Row]
    of: str = ""  # what a long table's rows are, such as "questions"; a page can filter and sort those


class Items(NamedTuple):
    lines: Sequence[str]


class Figures(NamedTuple):
    """Headline figures, each after what it counts."""

    labelled: Sequence[tuple[str, str]]


class Chart:
    """A picture. A format leaves out one that has no drawing of its sort."""

    def as_text(self, width: int) -> list[str]:
        return []

    def as_html(self) -> str:
        return ""


Block = str | Items | Table | Figures | Chart


class Section(NamedTuple):
    heading: str
    blocks: Sequence[Block]
    is_warning: bool = False
    is_folded: bool = False  # a page shows only the heading until it is opened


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


def quoted(text: str) -> str:
    return f"`{shortened(text)}`"


def listed(words: Sequence[str], most: int) -> str:
    """Return the words as a list in a sentence, with a count in place of those past `most`."""
    if len(words) > most:
        words = [*words[:most], f"{len(words) - most:,} more"]
    return f"{', '.join(words[:-1])} and {words[-1]}" if len(words) > 1 else "".join(words)


def capitalised(text: str) -> str:
    return text[:1].upper() + text[1:]


def as_argument(path: str) -> str:
    """Return a path that no command takes for a flag."""
    return f"./{path}" if path.startswith("-") else path
