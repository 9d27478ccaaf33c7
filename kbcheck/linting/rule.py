"""What a rule is, what it is given, and what it yields."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping
from functools import cached_property
from types import MappingProxyType
from typing import TYPE_CHECKING, Any, NamedTuple

from kbcheck.fleet.fleet import Fleet
from kbcheck.note.model import Key, Note, Span

if TYPE_CHECKING:
    from kbcheck.index.keywords import KeywordIndex

Options = Mapping[str, Any]

FILE_START = Span(1, 1, 1)


class Problem(NamedTuple):
    """Users' text goes into `message` and `advice` as it is; the report makes it safe to print."""

    span: Span
    message: str
    advice: str
    key: Key | None = None  # a key gets one finding, from the first rule in the registry that has one
    subject: str = ""  # for a problem with no key: the link, the row or the cause
    measure: int | None = None


class FleetView:
    """A fleet as rules see it. The index is opened only if a rule asks."""

    def __init__(self, fleet: Fleet, index: KeywordIndex | None = None) -> None:
        self.fleet = fleet
        if index is not None:
            self.index = index

    @cached_property
    def index(self) -> KeywordIndex:
        from kbcheck.index.build import open_index

        return open_index(self.fleet)


class NoteView(NamedTuple):
    id: str
    note: Note
    is_exempt: bool
    whole: FleetView


class Rule(NamedTuple):
    code: str
    name: str
    severity: str
    summary: str
    check_note: Callable[[NoteView, Options], Iterable[Problem]]
    options: Options = MappingProxyType({})  # each with its default
