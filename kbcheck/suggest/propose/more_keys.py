"""Moves that give a note more keys, from those of its own words that may go where its keys are kept."""

from __future__ import annotations

from collections.abc import Iterable, Mapping

from kbcheck.note.model import PHRASE, SEARCH_FOR
from kbcheck.progress import Track
from kbcheck.suggest.edit.first_line import starts_in_a_field
from kbcheck.suggest.moves import ANY_COST, FREED, HARMLESS, KEYLESS, WORTHWHILE, Move
from kbcheck.suggest.phrases.candidates import Candidate
from kbcheck.suggest.phrases.prose import PROSE
from kbcheck.suggest.phrases.subjects import FAIR, SPARE, SURE
from kbcheck.suggest.propose.context import Workshop
from kbcheck.suggest.trial.draft import change_of
from kbcheck.suggest.trial.trials import wins_own_key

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
