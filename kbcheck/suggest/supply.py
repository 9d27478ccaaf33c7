"""Which of a note's candidates may go where its keys are kept, and whether they are enough."""

from __future__ import annotations

from collections.abc import Iterable

from kbcheck.note.model import SEARCH_FOR
from kbcheck.suggest.candidates import Candidate
from kbcheck.suggest.draft import change_of
from kbcheck.suggest.moves import ANY_COST, KEYLESS, Move
from kbcheck.suggest.new_line import starts_in_a_field
from kbcheck.suggest.prose import PROSE
from kbcheck.suggest.soundness import wins_own_key
from kbcheck.suggest.subjects import FAIR, SPARE, SURE
from kbcheck.suggest.workshop import Workshop

TRIED_PER_PLACE = 4


def surest(shop: Workshop, note_id: str) -> list[Candidate]:
    return suitable(shop, note_id, SURE)[: TRIED_PER_PLACE * shop.editable[note_id].target]


def suitable(shop: Workshop, note_id: str, standing: int) -> list[Candidate]:
    """Front matter keeps to the page's title, unless a first line needs more to reach the minimum."""
    is_full_first_line = shop.editable[note_id].minimum and not shop.fleet.note(note_id).keys
    if is_full_first_line or is_unpublished(shop, note_id):
        return shop.candidates.of(note_id, standing)
    return shop.candidates.on_its_title(note_id, standing)


def harmless(shop: Workshop, note_id: str) -> list[Candidate]:
    """Those to take without a gain to show. `need to change` says how one asks, so it has to show one."""
    function_words = shop.corpus.languages.function_words
    return [
        one
        for one in surest(shop, note_id)
        if one.origin != PROSE or function_words.isdisjoint(one.term.split())
    ]


def for_the_minimum(shop: Workshop, note_id: str) -> list[Candidate]:
    """Every key that may be used to reach the minimum."""
    minimum, target, _ = shop.editable[note_id]
    if minimum and is_unpublished(shop, note_id):
        return shop.candidates.of(note_id, SPARE)[: 2 * TRIED_PER_PLACE * target]
    is_first_line = not shop.fleet.note(note_id).keys
    return suitable(shop, note_id, FAIR) if is_first_line else surest(shop, note_id)


def is_unpublished(shop: Workshop, note_id: str) -> bool:
    """A `Search for` line is read only by search. Front matter is often shown, so it is held to more."""
    note = shop.fleet.note(note_id)
    return note.keys[0].source == SEARCH_FOR if note.keys else not starts_in_a_field(note, shop.house_style)


def can_reach_minimum(shop: Workshop, note_id: str, size: int = 0) -> bool:
    """At this N, or the bench's."""
    lacking = max(shop.editable[note_id].minimum, 1) - shop.working_keys(note_id)
    supply = for_the_minimum(shop, note_id)
    return len(supply) >= lacking and len(_own_keys(shop, note_id, supply, size)) >= lacking


def has_keys_of_its_own(shop: Workshop, note_id: str) -> bool:
    """Enough for a short line."""
    find = shop.candidates.of if is_unpublished(shop, note_id) else shop.candidates.on_its_title
    return bool(_own_keys(shop, note_id, find(note_id, FAIR), shop.bench.draft.index.size + 1))


def _own_keys(
    shop: Workshop, note_id: str, candidates: Iterable[Candidate], size: int = 0
) -> list[Candidate]:
    """Those that no other note holds or would win."""
    index = shop.bench.draft.index
    held = shop.working_terms(note_id)
    moves = {
        one: adding(note_id, one, KEYLESS, ANY_COST)
        for one in candidates
        if one.term not in held and not (" " in one.term and index.notes_with_phrase(one.term))
    }
    with_all = change_of(index, list(moves.values()), size or index.size).index
    return [one for one, move in moves.items() if wins_own_key(with_all, move)]


def adding(note_id: str, candidate: Candidate, topic: str, bar: float) -> Move:
    return Move(note_id, None, candidate.text, topic, candidate.origin, bar)
