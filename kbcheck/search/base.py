"""What every way of searching a fleet has in common. The eval, `compare`, `route` and the gate use this."""

from __future__ import annotations

import time
from abc import ABC, abstractmethod
from collections.abc import Collection, Iterable, Sequence
from typing import NamedTuple

from kbcheck.fleet.fleet import Fleet
from kbcheck.fleet.layout import base_of
from kbcheck.progress import Track, untracked
from kbcheck.search.keyword_index import UNROUTED, Routing
from kbcheck.search.terms import HIT

KEYWORD, FUSED, ENGINE = "keyword", "fused", "engine"

DEFAULT_TOP = 5  # the notes on a reading list
DEPTH = 100  # the notes on a list that is graded


class Query(NamedTuple):
    text: str
    beside: str | None = None  # a note; only the pages in its version and language are searched
    base: str | None = None  # only this base's notes are listed


class Match(NamedTuple):
    note: str
    score: float  # higher is better, on the search's own scale
    passages: tuple[int, ...] = ()  # those that matched, best first, by their places in the note
    ranks: tuple[int | None, ...] = ()  # in each list that was fused; None where it is not in that list


class Ranking(NamedTuple):
    matches: Sequence[Match]  # best first
    routing: Routing
    has_verdict: bool = False  # without one there is no floor, and whatever comes first is a hit
    floor: float = 0.0
    agreement: int = 0  # as an outside engine reports it


class Search(ABC):
    """One way to search one state of a fleet. It is usable while the workspace is open."""

    is_scored_by_words = False  # a score is a sum over words, so the ratio of two scores has a meaning
    shortfall: str | None = None  # says so, with the share covered, if the fleet is only partly embedded

    def __init__(self, name: str, fleet: Fleet) -> None:
        self.name = name
        self.fleet = fleet

    @abstractmethod
    def search(self, queries: Sequence[Query], limit: int, track: Track = untracked) -> list[Ranking]:
        """Return the best `limit` notes for each query. Ask many at once: an engine is slow to start."""

    @abstractmethod
    def after(self, fleet: Fleet) -> Search:
        """Return the same search on another state of the fleet, for the cost of the notes that differ."""

    def is_reached(self, question: str, answers: Collection[str] = ()) -> bool:
        """Return False if the change that led here cannot matter to whether these answers come first."""
        return True

    def clock(self) -> float:
        """Return the seconds on the clock that this search's work shows on."""
        return time.process_time()


class BuiltInSearch(Search):
    """A search that scores passages or keys in this process, one question at a time."""

    @abstractmethod
    def entries(self, query: Query, notes: int) -> Sequence[Match]:
        """Return the best matches, enough to hold this many notes. A note may come once for each passage."""

    @abstractmethod
    def after(self, fleet: Fleet) -> BuiltInSearch: ...

    def search(self, queries: Sequence[Query], limit: int, track: Track = untracked) -> list[Ranking]:
        return [self.rank(query, limit) for query in track(queries, f"Asking {self.name}")]

    def rank(self, query: Query, limit: int) -> Ranking:
        # The routing names the runner-up, however short the list is.
        matches = by_note(self.entries(query, max(limit, 2)))
        return Ranking(matches[:limit], routing_of(matches, self.fleet.agents))


def by_note(entries: Iterable[Match]) -> list[Match]:
    """Return each note once, at the place and score of its best entry, with the passages of all."""
    notes: dict[str, Match] = {}
    for entry in entries:
        best = notes.get(entry.note)
        notes[entry.note] = entry if best is None else best._replace(passages=best.passages + entry.passages)
    return list(notes.values())


def routing_of(matches: Sequence[Match], agents: frozenset[str]) -> Routing:
    """Return what a search with no floor makes of a question: the first note is a hit for its agent."""
    if not matches:
        return UNROUTED
    top = matches[0]
    runner_up, runner_up_score = matches[1][:2] if len(matches) > 1 else (None, 0.0)
    agent = base_of(top.note) if base_of(top.note) in agents else None
    return Routing(top.note, top.score, runner_up, runner_up_score, HIT, agent)
