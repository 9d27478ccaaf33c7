"""Grade gold rows on a search, and on a keyword index again only where a change can reach."""

from __future__ import annotations

from bisect import bisect_right
from collections.abc import Collection, Iterator, Sequence
from functools import cached_property
from itertools import accumulate
from typing import NamedTuple

from kbcheck.fleet.gold import GoldRow
from kbcheck.fleet.layout import base_of
from kbcheck.progress import Track, untracked
from kbcheck.search.base import Match, Query, Search
from kbcheck.search.keywords import KeywordIndex, Routing, Words
from kbcheck.search.terms import HIT

# Looking for this many terms one by one costs about as much as listing what every question reads.
_MOST_SEARCHES = 800


class _QuestionText:
    """Every question's words as one text. Whatever a question reads or matches is a substring of its own."""

    def __init__(self, asked: Sequence[Words]) -> None:
        lines = [" ".join(words) + "\n" for words in asked]
        self._text = "".join(lines)
        self._ends = list(accumulate(map(len, lines)))

    def containing(self, term: str) -> Iterator[int]:
        offset = self._text.find(term)
        while 0 <= offset < len(self._text):
            at = bisect_right(self._ends, offset)
            yield at
            offset = self._text.find(term, self._ends[at])


class AffectedQuestions:
    """The questions whose scores on this index depend on a term's postings."""

    def __init__(self, index: KeywordIndex, asked: Sequence[Words]) -> None:
        self._index = index
        self._asked = asked
        self._text = _QuestionText(asked)
        self._by_term: dict[str, list[int]] = {}
        self._is_complete = False

    def of(self, terms: Collection[str]) -> set[int]:
        if not self._is_complete:
            unknown = [term for term in terms if term not in self._by_term]
            if len(self._by_term) + len(unknown) > _MOST_SEARCHES:
                self._list_all()
            else:
                self._by_term.update((term, self._search(term)) for term in unknown)
        return {at for term in terms for at in self._by_term.get(term, ())}

    def _search(self, term: str) -> list[int]:
        return [
            at
            for at in self._text.containing(term)
            if term in self._asked[at] or term in self._index.terms_read(self._asked[at])
        ]

    def _list_all(self) -> None:
        self._by_term, self._is_complete = {}, True
        for at, asked in enumerate(self._asked):
            for term in self._index.terms_read(asked):
                self._by_term.setdefault(term, []).append(at)


class Outcome(NamedTuple):
    row: GoldRow
    asked: Words  # empty unless it was graded on a keyword index
    routing: Routing
    matches: Sequence[Match] = ()  # empty if it was graded on a keyword index

    @property
    def is_right(self) -> bool:
        return self.routing.top in self.row.answers

    @property
    def is_hit(self) -> bool:
        return self.routing.verdict == HIT

    @property
    def is_good(self) -> bool:
        """The right note is first or, of a row to decline, no note is a hit."""
        return self.is_right if self.row.answers else not self.is_hit

    @property
    def is_confidently_wrong(self) -> bool:
        return self.is_hit and not self.is_right

    @property
    def has_right_agent(self) -> bool:
        return any(base_of(answer) == self.routing.agent for answer in self.row.answers)


def query_for(row: GoldRow) -> Query:
    """Return the row's question, to be asked in the version and language that its answer is in."""
    return Query(row.question, beside=row.answers[0] if row.answers else None)


def grade_search(
    search: Search, rows: Sequence[GoldRow], limit: int, track: Track = untracked
) -> list[Outcome]:
    """Return how each row fares, with the best `limit` notes."""
    rankings = search.search([query_for(row) for row in rows], limit, track)
    return [
        Outcome(row, (), ranking.routing, ranking.matches)
        for row, ranking in zip(rows, rankings, strict=True)
    ]


class Grading:
    def __init__(self, index: KeywordIndex, outcomes: Sequence[Outcome], regraded: Sequence[int]) -> None:
        self.index = index
        self.outcomes = outcomes
        self.regraded = regraded  # the positions that were scored on this index, not carried over

    def after(self, index: KeywordIndex, rows: Sequence[GoldRow] | None = None) -> Grading:
        """The same questions on another index; `rows` may give them other answers.

        Where that index is a what-if on this one with the same N, only the questions it can reach are
        scored, with the same result as scoring them all.
        """
        outcomes = list(self.outcomes)
        if rows is not None:
            outcomes = [Outcome(row, old.asked, old.routing) for row, old in zip(rows, outcomes, strict=True)]
        reached = self._reached(index)
        if reached is None:
            return grade(index, [outcome.row for outcome in outcomes])
        for at in reached:
            outcomes[at] = _outcome(index, outcomes[at].row)
        return Grading(index, outcomes, reached)

    def _reached(self, index: KeywordIndex) -> list[int] | None:
        if index is self.index:
            return []
        if index.parent is not self.index or (index.size, index.agents) != (
            self.index.size,
            self.index.agents,
        ):
            return None
        reached = self._readers.of(index.changed_terms)
        if index.aliases is not self.index.aliases:
            reached.update(
                at for at, old in enumerate(self.outcomes) if index.expand(old.row.question) != old.asked
            )
        return sorted(reached)

    @cached_property
    def _readers(self) -> AffectedQuestions:
        return AffectedQuestions(self.index, [outcome.asked for outcome in self.outcomes])


def grade(index: KeywordIndex, rows: Sequence[GoldRow]) -> Grading:
    return Grading(index, [_outcome(index, row) for row in rows], range(len(rows)))


def _outcome(index: KeywordIndex, row: GoldRow) -> Outcome:
    asked = index.expand(row.question)
    return Outcome(row, asked, index.route(asked))
