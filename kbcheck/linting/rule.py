"""What a rule is, what it is given, and what it reports."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping
from functools import cached_property
from types import MappingProxyType
from typing import TYPE_CHECKING, Any, NamedTuple, TypeVar

from kbcheck.fleet.fleet import Fleet
from kbcheck.note.model import FILE_START, Key, Note, Span, Suppression
from kbcheck.note.words import fold

if TYPE_CHECKING:
    from kbcheck.search.keywords import KeywordIndex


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
    can_be_baselined: bool = True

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


Options = Mapping[str, Any]

# What a rule reads. The first is given a NoteView, and the second each IdleComment.
NOTE, SUPPRESSIONS = "note", "suppressions"
# These are given a FileView.
GOLD, ALIASES, PRIVATE, UNREAD = "gold", "aliases", "private", "unread"

# Finding a name's nearest spelling compares it with every other. Past this many comparisons, hints stop.
_SPELLING_BUDGET = 200_000

_T = TypeVar("_T")


class Problem(NamedTuple):
    """Users' text goes into `message` and `advice` as it is; the report makes it safe to print."""

    span: Span
    message: str
    advice: str
    key: Key | None = None  # a key gets one finding, from the first rule in the registry that has one
    subject: str = ""  # for a problem with no key: the link, the row or the cause
    measure: int | None = None
    explains: tuple[Key, ...] = ()  # keys that are only symptoms of this, and get no finding of their own
    overrides: bool = True  # False for a lesser case, which leaves the rules in `Rule.overrides` their say
    is_info: bool = False  # a harmless case of a rule that otherwise fails the run
    can_be_baselined: bool = True


class LintContext:
    """A fleet as rules see it. The index is opened only if a rule asks."""

    def __init__(self, fleet: Fleet, index: KeywordIndex | Callable[[], KeywordIndex] | None = None) -> None:
        self.fleet = fleet
        self._index = index
        self._shared: dict[object, Any] = {}
        self._spelling_budget = _SPELLING_BUDGET

    @cached_property
    def index(self) -> KeywordIndex:
        if self._index is not None:
            return self._index() if callable(self._index) else self._index
        from kbcheck.search.build import open_index

        return open_index(self.fleet)

    def shared(self, build: Callable[..., _T], *arguments: object) -> _T:
        """`build(self, *arguments)`, worked out once for all the files that need it."""
        if (build, arguments) not in self._shared:
            self._shared[build, arguments] = build(self, *arguments)
        built: _T = self._shared[build, arguments]
        return built

    def can_afford_spelling(self) -> bool:
        """Whether one more name may be compared with every note's."""
        can_afford = self._spelling_budget > 0
        self._spelling_budget -= len(self.fleet.paths)
        return can_afford


class NoteView(NamedTuple):
    id: str
    note: Note
    is_exempt: bool
    fleet_view: LintContext
    wants_info: bool = False  # whether to yield problems that are `is_info`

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
    fleet_view: LintContext


Check = Callable[[Any, Options], Iterable[Problem]]


class Rule(NamedTuple):
    """Its page is `rules/CODE.md`."""

    code: str
    name: str
    severity: str
    check: Check
    reads: str = NOTE
    also_reads: str | None = None
    is_default: bool = True
    options: Options = MappingProxyType({})  # each with its default
    overrides: tuple[str, ...] = ()  # rules that report only symptoms in a note where this one has a finding

    def __hash__(self) -> int:
        return hash(self.code)
