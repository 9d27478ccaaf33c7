"""What a rule is, what it is given, and what it reports."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping
from functools import cached_property
from types import MappingProxyType
from typing import Any, Final, Literal, NamedTuple, TypeVar

from kbcheck.fleet.fleet import Fleet
from kbcheck.note.model import FILE_START, Note, Span, Suppression
from kbcheck.note.words import fold
from kbcheck.search.keyword_index import KeywordIndex

Severity = Literal["error", "warning", "info"]
ERROR: Final = "error"
WARNING: Final = "warning"
INFO: Final = "info"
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


class Finding(NamedTuple):
    """Users' text goes into `message` and `advice` as it is; the report makes it safe to print."""

    span: Span
    message: str
    advice: str  # what to do
    key: str | None = None  # the key at `span`, which gets one finding, from the first rule that has one
    subject: str = ""  # for a finding with no key: the link, the row or the cause
    measure: int | None = None  # where lower is worse
    explains: tuple[Span, ...] = ()  # keys that are only symptoms of this, and get no finding of their own
    overrides: bool = True  # False for a lesser case, after which the rules in `Rule.overrides` still run
    can_be_baselined: bool = True
    # The linter fills in the rest. A rule sets `severity` only to make a harmless case `info`.
    severity: Severity = ERROR
    code: str = ""
    name: str = ""
    path: str = ""  # as the user would type it
    repository_path: str = ""  # from the repository's root; outside a repository, the same as `path`
    note_id: str | None = None
    source_line: str = ""
    fix: Fix | None = None

    @property
    def line(self) -> int:
        return self.span.line

    @property
    def column(self) -> int:
        return self.span.column

    @property
    def end_column(self) -> int:
        return self.span.end_column

    @property
    def identity(self) -> tuple[str, str]:
        """What tells it from the file's other findings, wherever its line moves."""
        return self.code, plain_subject(self.key or self.subject)


FindingsByFile = dict[str, list[Finding]]  # by the path in the snapshot


def plain_subject(text: str) -> str:
    return " ".join(fold(text).split())


def fails(findings: Iterable[Finding], fail_on: str) -> bool:
    return any(finding.severity in FAILING[fail_on] for finding in findings)


def in_order(findings: Iterable[Finding]) -> list[Finding]:
    return sorted(findings, key=lambda finding: (finding.path, finding.line, finding.column, finding.code))


_T = TypeVar("_T")


class Moves(NamedTuple):
    """The notes that a commit adds and removes, by id, and a way to open the fleet as it was."""

    came: list[str]
    went: list[str]
    page_names: set[str]  # of both, in lower case
    before: Callable[[], LintContext]


class LintContext:
    """A fleet as rules see it. The index is opened only if a rule asks."""

    def __init__(self, fleet: Fleet, index: KeywordIndex | Callable[[], KeywordIndex] | None = None) -> None:
        self.fleet = fleet
        self.moves: Moves | None = None  # set only where a commit is checked
        self._index = index
        self._shared: dict[object, Any] = {}

    @cached_property
    def index(self) -> KeywordIndex:
        if self._index is None:
            from kbcheck.search.keyword_search import open_index

            return open_index(self.fleet)
        return self._index() if callable(self._index) else self._index

    def shared(self, build: Callable[..., _T], *arguments: object) -> _T:
        """Return `build(self, *arguments)`, which is worked out once for all the files that need it."""
        if (build, arguments) not in self._shared:
            self._shared[build, arguments] = build(self, *arguments)
        built: _T = self._shared[build, arguments]
        return built


class NoteView(NamedTuple):
    id: str
    note: Note
    is_exempt: bool
    context: LintContext
    wants_info: bool = False  # whether to yield the harmless cases too

    @property
    def fleet(self) -> Fleet:
        return self.context.fleet

    @property
    def path(self) -> str:
        return self.fleet.paths[self.id]

    @property
    def header_span(self) -> Span:
        """Where to report what the header lacks."""
        return Span(self.note.title_line, 1, 1) if self.note.title_line else FILE_START


class IdleComment(NamedTuple):
    """A suppression comment that silenced nothing, although it could have."""

    comment: Suppression
    code: str | None  # of the rule that it names
    hint: str = ""  # what may have been meant, where it names none


class FileView(NamedTuple):
    path: str
    context: LintContext


# What a rule reads. The first is given a NoteView, the second each IdleComment, and the others a FileView.
Reads = Literal["note", "suppressions", "gold", "aliases", "private", "unread"]
NOTE: Final = "note"
Options = Mapping[str, Any]
Check = Callable[[Any, Options], Iterable[Finding]]


class Rule(NamedTuple):
    """Its page is `rules/CODE.md`."""

    check: Check
    code: str
    name: str
    severity: Severity
    reads: Reads = NOTE
    also_reads: Reads | None = None
    is_default: bool = True
    is_about_keys: bool = False  # where the fleet's search reads no keys, it runs only when named
    options: Options = MappingProxyType({})  # each with its default
    overrides: tuple[str, ...] = ()  # rules that report only symptoms in a note where this one has a finding

    def __hash__(self) -> int:
        return hash(self.code)


def rule(code: str, name: str, severity: Severity, **settings: Any) -> Callable[[Check], Rule]:
    """Make a rule of the function below. `settings` are the other fields of `Rule`."""
    return lambda check: Rule(check, code, name, severity, **settings)
