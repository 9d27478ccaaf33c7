"""Moves that give a note more keys, from its own words."""

from __future__ import annotations

from collections.abc import Iterable, Mapping

from kbcheck.note.model import PHRASE
from kbcheck.progress import Track
from kbcheck.suggest.candidates import Candidate
from kbcheck.suggest.draft import change_of
from kbcheck.suggest.moves import ANY_COST, FREED, HARMLESS, KEYLESS, WORTHWHILE, Move
from kbcheck.suggest.soundness import wins_own_key
from kbcheck.suggest.subjects import FAIR
from kbcheck.suggest.supply import (
    TRIED_PER_PLACE,
    adding,
    can_reach_minimum,
    for_the_minimum,
    harmless,
    is_unpublished,
    suitable,
    surest,
)
from kbcheck.suggest.workshop import Workshop

_SHORT_LINE = 5  # the keys that a first line aims for where no minimum applies


def expected_size(shop: Workshop, track: Track) -> int:
    """N moves every score and the floor, so moves are tried at what it will be when first lines are in."""
    keyless = shop.still_keyless()
    entries = shop.bench.draft.index.postings.entry_count
    most = entries + len(keyless)
    return entries + sum(can_reach_minimum(shop, one, most) for one in track(keyless, "Looking for keys"))


def open_entries(shop: Workshop, note_ids: list[str]) -> None:
    """Give each note a first key. That makes it an entry, so its title starts to draw questions too."""
    index, bench = shop.bench.draft.index, shop.bench
    options = {
        note_id: [adding(note_id, one, KEYLESS, ANY_COST) for one in for_the_minimum(shop, note_id)]
        for note_id in note_ids
        if note_id not in bench.banned and can_reach_minimum(shop, note_id)
    }
    # A note opened alone takes questions that its unopened neighbours should have, so try all at once.
    firsts: dict[str, Move] = {}
    for moves in options.values():
        for move in moves:
            term = shop.term_of(move.new or "")
            if " " in term and term not in firsts and not index.notes_with_phrase(term) and bench.fits(move):
                firsts[term] = move
                break
    opened = change_of(index, list(firsts.values()), index.size).index
    together = [move for move in firsts.values() if wins_own_key(opened, move)]
    if len(together) > 1:
        bench.offer(*together)
    for note_id, moves in options.items():
        if not bench.draft.note(note_id).keys:
            any(map(bench.offer, moves[:TRIED_PER_PLACE]))


def add_keys(shop: Workshop, topics: Mapping[str, str], track: Track) -> None:
    """The keys that measurably help. The most promising go first, so a word goes where it is needed."""
    queue = [(one, note_id) for note_id in topics for one in surest(shop, note_id)]
    for one, note_id in track(sorted(queue, key=lambda item: -item[0].promise), "Trying keys"):
        if shop.bench.draft.note(note_id).keys:
            _add(shop, note_id, [one], topics[note_id], WORTHWHILE, shop.editable[note_id].target)


def fill_lines(shop: Workshop, topics: Mapping[str, str], track: Track) -> None:
    """Then, on a thin line, the keys that do no harm: people ask in more ways than were measured."""
    for note_id in track([note_id for note_id, topic in topics.items() if topic != FREED], "Filling lines"):
        if not shop.bench.draft.note(note_id).keys:
            continue
        topic, (minimum, target, _) = topics[note_id], shop.editable[note_id]
        _add(shop, note_id, harmless(shop, note_id), topic, HARMLESS, target)
        if is_unpublished(shop, note_id) or topic == KEYLESS:
            enough = minimum or _SHORT_LINE * (topic == KEYLESS)
            _add(shop, note_id, suitable(shop, note_id, FAIR), topic, HARMLESS, enough)
        # Keys with less to vouch for them are worth having only if they mend the finding.
        if shop.working_keys(note_id) < minimum and can_reach_minimum(shop, note_id):
            _add(shop, note_id, for_the_minimum(shop, note_id), topic, HARMLESS, minimum)
            if topic == KEYLESS:
                _complete(shop, note_id, minimum)


def _complete(shop: Workshop, note_id: str, minimum: int) -> None:
    """Short of the minimum the note would get no line, so longer forms and costly keys will do too."""
    for bar in (HARMLESS, ANY_COST):
        for one in for_the_minimum(shop, note_id):
            if shop.working_keys(note_id) < minimum:
                shop.bench.offer(adding(note_id, one, KEYLESS, bar))


def _add(
    shop: Workshop, note_id: str, candidates: Iterable[Candidate], topic: str, bar: float, enough: int
) -> None:
    for one in candidates:
        if shop.working_keys(note_id) >= enough:
            return
        # A longer form of a phrase that the note has would find no new question.
        keys = shop.bench.draft.note(note_id).keys
        if " " not in one.term or not any(key.kind == PHRASE and key.term in one.term for key in keys):
            shop.bench.offer(adding(note_id, one, topic, bar))
