"""What a rule is, what it is given, and what it yields."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping
from functools import cached_property
from importlib import import_module
from types import ModuleType
from typing import TYPE_CHECKING, Any, NamedTuple, TypeVar

from kbcheck.fleet.fleet import Fleet
from kbcheck.note.model import FILE_START, SEARCH_FOR, Key, Note, Span

if TYPE_CHECKING:
    from kbcheck.index.keywords import KeywordIndex

Options = Mapping[str, Any]

# What a rule reads. These two are given a NoteView, the second with only the comments that silenced nothing.
NOTE, SUPPRESSIONS = "note", "suppressions"
# These are given a FileView.
GOLD, ALIASES, PRIVATE = "gold", "aliases", "private"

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


class FleetView:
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
        from kbcheck.index.build import open_index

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
    fleet_view: FleetView
    running: frozenset[str]  # the codes of the rules that run on this note

    @property
    def header_span(self) -> Span:
        """Where to report what the header lacks."""
        return Span(self.note.title_line, 1, 1) if self.note.title_line else FILE_START

    @property
    def is_unreadable(self) -> bool:
        """Whether K11 says that the keys cannot be read, which makes their lack no news."""
        if not self.note.faults or "K11" not in self.running:
            return False
        from kbcheck.note.faults import BAD_FRONT_MATTER

        reads_fields = self.fleet_view.fleet.settings.reading.keys_from != (SEARCH_FOR,)
        return reads_fields or any(fault.cause != BAD_FRONT_MATTER for fault in self.note.faults)

    @property
    def has_unread_keys(self) -> bool:
        """Whether K03 says that there are more keys than the index reads."""
        if not self.note.unread or "K03" not in self.running:
            return False
        from kbcheck.note.unread import COMMENT_ON_LINE, JOINED_LABEL

        harmless = (COMMENT_ON_LINE, JOINED_LABEL) if self.note.keys else ()
        return any(issue.cause not in harmless for issue in self.note.unread)


class FileView(NamedTuple):
    path: str
    fleet_view: FleetView


Check = Callable[[Any, Options], Iterable[Problem]]


class Rule(NamedTuple):
    """Its module, named after it, has `check` and perhaps `OPTIONS`, and is imported only if needed."""

    code: str
    name: str
    severity: str
    reads: str = NOTE
    is_default: bool = True

    @property
    def module(self) -> ModuleType:
        return import_module(f"kbcheck.linting.rules.{self.name.replace('-', '_')}")

    @property
    def options(self) -> Options:
        """Each with its default."""
        return getattr(self.module, "OPTIONS", {})
