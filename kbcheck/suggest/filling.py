"""Moves that give a note more keys, from its own words."""

from __future__ import annotations

from collections.abc import Mapping

from kbcheck.note.model import PHRASE, SEARCH_FOR
from kbcheck.progress import Track
from kbcheck.suggest.bench import wins_own_key
from kbcheck.suggest.candidates import Candidate
from kbcheck.suggest.draft import change_of
from kbcheck.suggest.moves import ANY_COST, FREED, HARMLESS, WORTHWHILE, Move
from kbcheck.suggest.workshop import Workshop

THIN, KEYLESS = "W06", "E02"

_TRIED_PER_PLACE = 4


def open_entries(shop: Workshop, note_ids: list[str]) -> None:
    """Give each note a first key. That makes it an entry, so its title starts to draw questions too."""
    index, bench = shop.bench.draft.index, shop.bench
    options = {
        note_id: [_adding(note_id, one, KEYLESS, ANY_COST) for one in _supply(shop, note_id)]
        for note_id in note_ids
        if len({one.term for one in _supply(shop, note_id)}) >= shop.editable[note_id].minimum
        and note_id not in bench.banned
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
            any(map(bench.offer, moves[:_TRIED_PER_PLACE]))


def add_keys(shop: Workshop, topics: Mapping[str, str], track: Track) -> None:
    """The keys that measurably help. The most promising go first, so a word goes where it is needed."""
    queue = [
        (one, note_id)
        for note_id in topics
        for one in shop.candidates.of(note_id)[: _TRIED_PER_PLACE * shop.editable[note_id].target]
    ]
    for one, note_id in track(sorted(queue, key=lambda item: -item[0].promise), "Trying keys"):
        if (
            len(shop.bench.draft.note(note_id).keys) > 0
            and shop.working_keys(note_id) < shop.editable[note_id].target
        ):
            _offer(shop, _adding(note_id, one, topics[note_id], WORTHWHILE), one.term)


def fill_lines(shop: Workshop, topics: Mapping[str, str], track: Track) -> None:
    """Then, on a thin line, the keys that do no harm: people ask in more ways than were measured."""
    for note_id in track([note_id for note_id, topic in topics.items() if topic != FREED], "Filling lines"):
        if not shop.bench.draft.note(note_id).keys:
            continue
        minimum, target = shop.editable[note_id]
        tiers = [
            (shop.candidates.of(note_id)[: _TRIED_PER_PLACE * target], target, HARMLESS),
            (_reserves(shop, note_id), minimum, HARMLESS),
        ]
        if topics[note_id] == KEYLESS:  # short of the minimum, the note would get no line at all
            tiers.append((_supply(shop, note_id), minimum, ANY_COST))
        for candidates, enough, bar in tiers:
            for one in candidates:
                if shop.working_keys(note_id) >= enough:
                    break
                _offer(shop, _adding(note_id, one, topics[note_id], bar), one.term)


def _offer(shop: Workshop, move: Move, term: str) -> None:
    """A longer form of a phrase that the note has would find no new question."""
    keys = shop.bench.draft.note(move.note_id).keys
    if " " not in term or not any(key.kind == PHRASE and key.term in term for key in keys):
        shop.bench.offer(move)


def _supply(shop: Workshop, note_id: str) -> list[Candidate]:
    return shop.candidates.of(note_id) + _reserves(shop, note_id)


def _reserves(shop: Workshop, note_id: str) -> list[Candidate]:
    """Front matter is often published, so it gets only the keys that are well vouched for."""
    keys, sources = shop.fleet.note(note_id).keys, shop.fleet.settings.reading.keys_from
    is_on_line = keys[0].source == SEARCH_FOR if keys else SEARCH_FOR in sources
    return shop.candidates.reserves(note_id) if is_on_line else []


def _adding(note_id: str, candidate: Candidate, topic: str, bar: float) -> Move:
    return Move(note_id, None, candidate.text, topic, candidate.origin, bar)
