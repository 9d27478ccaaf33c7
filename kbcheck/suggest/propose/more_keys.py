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
from kbcheck.suggest.propose.context import ProposalContext
from kbcheck.suggest.trial.draft import change_of
from kbcheck.suggest.trial.trials import wins_own_key

TRIED_PER_PLACE = 4


def surest(context: ProposalContext, note_id: str) -> list[Candidate]:
    return suitable(context, note_id, SURE)[: TRIED_PER_PLACE * context.editable[note_id].target]


def suitable(context: ProposalContext, note_id: str, result: int) -> list[Candidate]:
    """Front matter keeps to the page's title, unless a first line needs more to reach the minimum."""
    is_full_first_line = context.editable[note_id].minimum and not context.fleet.note(note_id).keys
    if is_full_first_line or is_unpublished(context, note_id):
        return context.candidates.of(note_id, result)
    return context.candidates.on_its_title(note_id, result)


def harmless(context: ProposalContext, note_id: str) -> list[Candidate]:
    """Those to take without a gain to show. `need to change` says how one asks, so it has to show one."""
    function_words = context.corpus.languages.function_words
    return [
        one
        for one in surest(context, note_id)
        if one.origin != PROSE or function_words.isdisjoint(one.term.split())
    ]


def for_the_minimum(context: ProposalContext, note_id: str) -> list[Candidate]:
    """Every key that may be used to reach the minimum."""
    minimum, target, _ = context.editable[note_id]
    if minimum and is_unpublished(context, note_id):
        return context.candidates.of(note_id, SPARE)[: 2 * TRIED_PER_PLACE * target]
    is_first_line = not context.fleet.note(note_id).keys
    return suitable(context, note_id, FAIR) if is_first_line else surest(context, note_id)


def is_unpublished(context: ProposalContext, note_id: str) -> bool:
    """A `Search for` line is read only by search. Front matter is often shown, so it is held to more."""
    note = context.fleet.note(note_id)
    return (
        note.keys[0].source == SEARCH_FOR if note.keys else not starts_in_a_field(note, context.house_style)
    )


def can_reach_minimum(context: ProposalContext, note_id: str, size: int = 0) -> bool:
    """At this N, or the bench's."""
    lacking = max(context.editable[note_id].minimum, 1) - context.working_keys(note_id)
    eligible_keys = for_the_minimum(context, note_id)
    return len(eligible_keys) >= lacking and len(_own_keys(context, note_id, eligible_keys, size)) >= lacking


def has_keys_of_its_own(context: ProposalContext, note_id: str) -> bool:
    """Enough for a short line."""
    find = context.candidates.of if is_unpublished(context, note_id) else context.candidates.on_its_title
    return bool(_own_keys(context, note_id, find(note_id, FAIR), context.trials.draft.index.size + 1))


def _own_keys(
    context: ProposalContext, note_id: str, candidates: Iterable[Candidate], size: int = 0
) -> list[Candidate]:
    """Those that no other note holds or would win."""
    index = context.trials.draft.index
    held = context.working_terms(note_id)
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


def expected_size(context: ProposalContext, track: Track) -> int:
    """N moves every score and the floor, so moves are tried at what it will be when first lines are in."""
    keyless = context.still_keyless()
    entries = context.trials.draft.index.postings.entry_count
    most = entries + len(keyless)
    return entries + sum(can_reach_minimum(context, one, most) for one in track(keyless, "Looking for keys"))


def open_entries(context: ProposalContext, note_ids: list[str]) -> None:
    """Give each note a first key. That makes it an entry, so its title starts to draw questions too."""
    index, trials = context.trials.draft.index, context.trials
    options = {
        note_id: [adding(note_id, one, KEYLESS, ANY_COST) for one in for_the_minimum(context, note_id)]
        for note_id in note_ids
        if note_id not in trials.banned and can_reach_minimum(context, note_id)
    }
    # A note opened alone takes questions that its unopened neighbours should have, so try all at once.
    firsts: dict[str, Move] = {}
    for moves in options.values():
        for move in moves:
            term = context.term_of(move.new or "")
            if " " in term and term not in firsts and not index.notes_with_phrase(term) and trials.fits(move):
                firsts[term] = move
                break
    opened = change_of(index, list(firsts.values()), index.size).index
    together = [move for move in firsts.values() if wins_own_key(opened, move)]
    if len(together) > 1:
        trials.offer(*together)
    for note_id, moves in options.items():
        if not trials.draft.note(note_id).keys:
            any(map(trials.offer, moves[:TRIED_PER_PLACE]))


def add_keys(context: ProposalContext, topics: Mapping[str, str], track: Track) -> None:
    """The keys that measurably help. The most promising go first, so a word goes where it is needed."""
    queue = [(one, note_id) for note_id in topics for one in surest(context, note_id)]
    for one, note_id in track(sorted(queue, key=lambda item: -item[0].promise), "Trying keys"):
        if context.trials.draft.note(note_id).keys:
            _add(context, note_id, [one], topics[note_id], WORTHWHILE, context.editable[note_id].target)


def fill_lines(context: ProposalContext, topics: Mapping[str, str], track: Track) -> None:
    """Then, on a thin line, the keys that do no harm: people ask in more ways than were measured."""
    for note_id in track([note_id for note_id, topic in topics.items() if topic != FREED], "Filling lines"):
        if not context.trials.draft.note(note_id).keys:
            continue
        topic, (minimum, target, _) = topics[note_id], context.editable[note_id]
        _add(context, note_id, harmless(context, note_id), topic, HARMLESS, target)
        if is_unpublished(context, note_id) or topic == KEYLESS:
            enough = minimum or _SHORT_LINE * (topic == KEYLESS)
            _add(context, note_id, suitable(context, note_id, FAIR), topic, HARMLESS, enough)
        # Keys with less to vouch for them are worth having only if they mend the finding.
        if context.working_keys(note_id) < minimum and can_reach_minimum(context, note_id):
            _add(context, note_id, for_the_minimum(context, note_id), topic, HARMLESS, minimum)
            if topic == KEYLESS:
                _complete(context, note_id, minimum)


def _complete(context: ProposalContext, note_id: str, minimum: int) -> None:
    """Short of the minimum the note would get no line, so longer forms and costly keys will do too."""
    for bar in (HARMLESS, ANY_COST):
        for one in for_the_minimum(context, note_id):
            if context.working_keys(note_id) < minimum:
                context.trials.offer(adding(note_id, one, KEYLESS, bar))


def _add(
    context: ProposalContext,
    note_id: str,
    candidates: Iterable[Candidate],
    topic: str,
    bar: float,
    enough: int,
) -> None:
    for one in candidates:
        if context.working_keys(note_id) >= enough:
            return
        # A longer form of a phrase that the note has would find no new question.
        keys = context.trials.draft.note(note_id).keys
        if " " not in one.term or not any(key.kind == PHRASE and key.term in one.term for key in keys):
            context.trials.offer(adding(note_id, one, topic, bar))
