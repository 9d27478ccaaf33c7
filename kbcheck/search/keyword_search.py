"""From a fleet to its keyword index, and to the search that stands on it."""

from __future__ import annotations

from collections.abc import Iterator

from kbcheck.fleet.aliases import AliasTable
from kbcheck.fleet.fleet import Fleet
from kbcheck.fleet.layout import base_of
from kbcheck.note.model import Note
from kbcheck.search.base import KEYWORD, BuiltInSearch, Match, Query, Ranking, routing_of
from kbcheck.search.keyword_index import KeywordIndex, best_first
from kbcheck.search.postings import Posted, posted
from kbcheck.search.store import open_postings
from kbcheck.search.terms import is_anchor, verdict_for


def open_index(fleet: Fleet) -> KeywordIndex:
    """Return the fleet's index, from the cache if there is one. It is usable while the workspace is open."""

    def post(note_ids: list[str]) -> Iterator[tuple[str, Posted]]:
        for note_id in note_ids:
            yield note_id, posted(note_id, fleet.note(note_id), fleet.stopwords)

    def note(note_id: str) -> Note | None:
        return fleet.note(note_id) if note_id in fleet.paths else None

    postings = open_postings(fleet, "postings", post, is_anchor)
    return KeywordIndex(postings, note, AliasTable(fleet.aliases), fleet.stopwords, fleet.agents)


def differing_notes(before: Fleet, after: Fleet) -> set[str]:
    """Return the notes that were added, removed or edited."""
    old, new = before.content_ids, after.content_ids
    return {note_id for note_id in new if old.get(note_id) != new[note_id]} | (old.keys() - new.keys())


def changed_notes(before: Fleet, after: Fleet) -> dict[str, Note | None]:
    """Return the notes that differ, as they are after; None for one that is gone."""
    note_ids = sorted(differing_notes(before, after))
    return {note_id: after.note(note_id) if note_id in after.paths else None for note_id in note_ids}


def derive_index(index: KeywordIndex, before: Fleet, after: Fleet) -> KeywordIndex:
    """Return the index of `after`, as a what-if on that of `before` unless the two are read differently."""
    if before.settings.reading != after.settings.reading:
        return open_index(after)
    aliases = None if after.aliases == index.aliases.aliases else after.aliases
    return index.what_if(changed_notes(before, after), aliases=aliases, agents=after.agents)


class Keywords(BuiltInSearch):
    """The search by keys. As in `kb`, the versions and languages of a site are searched together."""

    is_scored_by_words = True

    def __init__(self, fleet: Fleet, index: KeywordIndex) -> None:
        super().__init__(KEYWORD, fleet)
        self.index = index

    def entries(self, query: Query, notes: int) -> list[Match]:
        """Return the best notes. Within one base the scores are still those of the whole fleet."""
        scores = self.index.scores(self.index.expand(query.text))
        if query.base is not None:
            scores = {note_id: score for note_id, score in scores.items() if base_of(note_id) == query.base}
        return [Match(note_id, score) for note_id, score in best_first(scores, notes)]

    def rank(self, query: Query, limit: int) -> Ranking:
        index = self.index
        if query.base is not None:
            matches = self.entries(query, max(limit, 2))
            routing = routing_of(matches, index.agents)
            routing = routing._replace(verdict=verdict_for(routing.score, index.floor, index.size))
        else:
            routing = index.route(index.expand(query.text))
            # The routing knows the best two without a step for each note that has a common word.
            best_two = (routing.top, routing.score), (routing.runner_up, routing.runner_up_score)
            matches = [Match(note_id, score) for note_id, score in best_two if note_id is not None]
            if limit > len(matches) == 2:
                matches = self.entries(query, limit)
        return Ranking(matches[:limit], routing, has_verdict=True, floor=index.floor)

    def after(self, fleet: Fleet) -> Keywords:
        return Keywords(fleet, derive_index(self.index, self.fleet, fleet))
