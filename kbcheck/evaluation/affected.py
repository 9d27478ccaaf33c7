"""Which questions a term can reach, found without scoring any."""

from __future__ import annotations

from bisect import bisect_right
from collections.abc import Collection, Iterator, Sequence
from itertools import accumulate

from kbcheck.index.keywords import KeywordIndex, Words

# Looking for this many terms one by one costs about as much as listing what every question reads.
_MOST_SEARCHES = 800


class _QuestionText:
    """Every question's words as one text. Whatever a question reads or matches is a substring of its own."""

    def __init__(self, asked: Sequence[Words]) -> None:
        lines = [" ".join(words) + "\n" for words in asked]
        self._text = "".join(lines)
        self._ends = list(accumulate(map(len, lines)))

    def containing(self, term: str) -> Iterator[int]:
        found = self._text.find(term)
        while 0 <= found < len(self._text):
            at = bisect_right(self._ends, found)
            yield at
            found = self._text.find(term, self._ends[at])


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
