"""What a rule is, what it is given, and what it yields."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping
from functools import cached_property
from importlib import import_module
from types import ModuleType
from typing import TYPE_CHECKING, Any, NamedTuple, TypeVar

from kbcheck.fleet.fleet import Fleet
from kbcheck.note.model import Key, Note, Span

if TYPE_CHECKING:
    from kbcheck.index.keywords import KeywordIndex

Options = Mapping[str, Any]

FILE_START = Span(1, 1, 1)
# What a rule reads. A rule for notes is given a NoteView, and any other a FileView.
NOTE, GOLD, ALIASES, PRIVATE = "note", "gold", "aliases", "private"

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


class NoteView(NamedTuple):
    id: str
    note: Note
    is_exempt: bool
    whole: FleetView
    running: frozenset[str]  # the codes of the rules that run on this note


class FileView(NamedTuple):
    path: str
    whole: FleetView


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
