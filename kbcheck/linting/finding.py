"""What the linter reports."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

from kbcheck.note.words import fold

ERROR, WARNING, INFO = "error", "warning", "info"
FAILING = {WARNING: (ERROR, WARNING), ERROR: (ERROR,), "never": ()}  # by `fail-on`

IF_RENAMED = "if the note was renamed or moved, `kbcheck --fix` updates this"


class Edit(NamedTuple):
    """Replace the text from one position up to, but not including, another."""

    path: str
    repository_path: str
    line: int
    column: int
    end_line: int
    end_column: int
    replacement: str


class Fix(NamedTuple):
    summary: str
    edits: tuple[Edit, ...]
    details: Mapping[str, Any]  # plain JSON data: where the words came from, and the measured effect


class LintFinding(NamedTuple):
    """Lines and columns start at 1 and count characters; `end_column` is one past the last."""

    code: str
    name: str
    severity: str
    path: str  # as the user would type it
    line: int
    column: int
    end_column: int
    message: str
    advice: str  # what to do
    repository_path: str  # from the repository's root; outside a repository, the same as `path`
    note_id: str | None = None
    key: str | None = None
    source_line: str = ""
    subject: str = ""  # what it is about, in a form that survives moves and reformatting
    measure: int | None = None  # where lower is worse
    fix: Fix | None = None

    @property
    def identity(self) -> tuple[str, str]:
        """What tells it from the file's other findings, wherever its line moves."""
        return self.code, plain_subject(self.key or self.subject)


FindingsByFile = dict[str, list[LintFinding]]  # by the path in the snapshot


def plain_subject(text: str) -> str:
    return " ".join(fold(text).split())


def fails(findings: Iterable[LintFinding], fail_on: str) -> bool:
    return any(finding.severity in FAILING[fail_on] for finding in findings)


def in_order(findings: Iterable[LintFinding]) -> list[LintFinding]:
    return sorted(findings, key=lambda finding: (finding.path, finding.line, finding.column, finding.code))
