"""Grade gold rows on a search, and on a keyword index again only where a change can reach."""

from __future__ import annotations

from bisect import bisect_right
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from functools import cache, cached_property
from itertools import accumulate
from typing import Any, NamedTuple

from kbcheck.fleet.gold import GoldRow
from kbcheck.fleet.layout import base_of
from kbcheck.progress import Track, untracked
from kbcheck.search.base import Match, Query, Search
from kbcheck.search.keyword_index import KeywordIndex, Routing, Words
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
        """Return the positions of the questions that any of the terms affects."""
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
    """What a search made of one gold row."""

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


class LazyOutcomes(Sequence[Outcome]):
    """The outcomes of some rows, each worked out when it is first read."""

    def __init__(self, rows: Sequence[GoldRow], outcome_at: Callable[[int], Outcome]) -> None:
        self.rows = rows
        self._outcome_at = cache(outcome_at)

    def __len__(self) -> int:
        return len(self.rows)

    def __getitem__(self, at: Any) -> Any:
        chosen = range(len(self))[at]
        return list(map(self._outcome_at, chosen)) if isinstance(chosen, range) else self._outcome_at(chosen)


class Grading:
    """How some gold rows fare on one keyword index."""

    def __init__(self, index: KeywordIndex, outcomes: Sequence[Outcome]) -> None:
        self.index = index
        self.outcomes = outcomes
        # Set by `after`: the grading that this one carries over, and the positions that it scored again.
        self._origin: Grading | None = None
        self._regraded: Sequence[int] = ()

    def after(self, index: KeywordIndex, rows: Sequence[GoldRow] | None = None) -> Grading:
        """Return the same questions on another index. `rows` may give them other answers.

        Where that index is a what-if on this one with the same N, only the questions it can reach are
        scored, with the same result as scoring them all.
        """
        new_rows = self._rows if rows is None else rows
        reached = self._reached(index)
        if reached is None:
            return grade(index, new_rows)
        scored = {at: _outcome(index, new_rows[at]) for at in reached}

        def outcome_at(at: int) -> Outcome:
            return scored.get(at) or self.outcomes[at]._replace(row=new_rows[at])

        grading = Grading(index, LazyOutcomes(new_rows, outcome_at))
        grading._origin, grading._regraded = self, reached
        return grading

    def changed_since(self, before: Grading) -> Iterable[int]:
        """Return the positions at which the outcomes may differ from those before."""
        if self._origin is not before:
            return range(len(self.outcomes))
        edited = (at for at, row in enumerate(self._rows) if row.answers != before._rows[at].answers)
        return sorted({*self._regraded, *edited})

    def _reached(self, index: KeywordIndex) -> list[int] | None:
        """Return the positions of the rows that may score otherwise on the index, or None if all may."""
        if index is self.index:
            return []
        if (
            index.parent is not self.index
            or index.size != self.index.size
            or index.agents != self.index.agents
        ):
            return None
        reached = self._affected.of(index.changed_terms)
        if index.aliases is not self.index.aliases:
            expanded = (index.expand(row.question) for row in self._rows)
            reached.update(at for at, asked in enumerate(expanded) if asked != self._asked[at])
        return sorted(reached)

    @cached_property
    def _rows(self) -> Sequence[GoldRow]:
        if isinstance(self.outcomes, LazyOutcomes):
            return self.outcomes.rows
        return [outcome.row for outcome in self.outcomes]

    @cached_property
    def _asked(self) -> list[Words]:
        return [self.index.expand(row.question) for row in self._rows]

    @cached_property
    def _affected(self) -> AffectedQuestions:
        return AffectedQuestions(self.index, self._asked)


def grade(index: KeywordIndex, rows: Sequence[GoldRow]) -> Grading:
    return Grading(index, [_outcome(index, row) for row in rows])


def grade_lazily(index: KeywordIndex, rows: Sequence[GoldRow]) -> Grading:
    """Return a grading that scores a row when it is first read, since most changes reach few rows."""
    return Grading(index, LazyOutcomes(rows, lambda at: _outcome(index, rows[at])))


def _outcome(index: KeywordIndex, row: GoldRow) -> Outcome:
    asked = index.expand(row.question)
    return Outcome(row, asked, index.route(asked))
