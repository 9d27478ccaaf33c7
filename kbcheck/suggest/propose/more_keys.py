"""Keys from a note's own words, for a line that is missing, thin or short of its target."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence

from kbcheck.note.model import DEAD
from kbcheck.suggest.moves import KEYLESS, MORE_KEYS, THIN, Comment, Move, with_moves
from kbcheck.suggest.phrases.candidates import Candidate
from kbcheck.suggest.propose.context import ProposalContext

_SHORT_NOTE = Comment(THIN, reason="the note is short, and more keys would be padding")
_SHORT_LINE = Comment(THIN, reason="no further key was worth adding")
_FORMS_ONE_IN = 10
_NO_WORDS = "its text has no further word or phrase that sets it apart"


def add_keys(context: ProposalContext, topics: Mapping[str, str]) -> None:
    """`topics` has each note's reason. The notes take turns, so that none has first pick of every word."""
    track = context.options.track
    waiting = {
        note_id: _moves(context.candidates(note_id), note_id, topics[note_id])
        for note_id in track(sorted(topics), "Finding keys")
    }
    rounds = max((context.editable[note_id].target for note_id in topics), default=0)
    for _ in track(range(rounds + rounds // _FORMS_ONE_IN), "Trying keys"):
        for note_id, moves in list(waiting.items()):
            if _is_full(context, note_id):
                del waiting[note_id]
            elif (objection := context.offer_first(moves)) != "":
                del waiting[note_id]
                context.reasons.setdefault((note_id, ""), _why_no_more(objection, topics[note_id]))


def short_line_comments(context: ProposalContext, moves: Sequence[Move]) -> Iterator[Move]:
    """A line that stays thin since the note has no more to say is right as it is, so W06 is silenced."""
    by_note: dict[str, list[Move]] = {}
    for move in moves:
        by_note.setdefault(move.note_id, []).append(move)
    for note_id, own in by_note.items():
        if note_id not in context.editable:
            continue
        note, minimum = context.fleet.note(note_id), context.editable[note_id].minimum
        if note.keys and not any(move.topic == THIN for move in own):
            continue
        topic = THIN if note.keys else KEYLESS
        keys = with_moves(note, own, context.fleet.stopwords).keys
        terms = {key.term for key in keys if key.kind != DEAD}
        if len(terms) >= minimum:
            continue
        if len(terms.union(one.term for one in context.candidates(note_id))) < minimum:
            origin = f"silence {THIN} for this note, which has too little text for {minimum} keys"
            yield Move(note_id, None, None, topic, origin, comment=_SHORT_NOTE)
        elif topic == KEYLESS:  # its first keys must not bring it a warning
            origin = f"silence {THIN} for this note, whose new line has fewer than {minimum} keys"
            yield Move(note_id, None, None, topic, origin, comment=_SHORT_LINE)


def _is_full(context: ProposalContext, note_id: str) -> bool:
    """`refund` and `refunds` are one way of asking, so a few such forms do not count towards the target."""
    target, working = context.editable[note_id].target, context.working_keys(note_id)
    if working < target:
        return False
    terms = {key.term for key in context.trials.draft.note(note_id).keys}
    forms = sum(f"{term}s" in terms for term in terms)
    return working - min(forms, target // _FORMS_ONE_IN) >= target


def _moves(candidates: Sequence[Candidate], note_id: str, topic: str) -> Iterator[Move]:
    # Someone chose the keys of a line that passes, so it gets only what its note dwells on.
    fitting = (one for one in candidates if one.is_dwelt_on or topic != MORE_KEYS)
    return (Move(note_id, None, one.text, topic, one.origin) for one in fitting)


def _why_no_more(objection: str | None, topic: str) -> str:
    if objection is None or objection.endswith("already"):
        rule = KEYLESS if topic == KEYLESS else THIN
        by_hand = f"add the words that people ask with, or silence {rule} if the note is meant to be short"
        return f"{_NO_WORDS}; {by_hand}"
    return f"no key from its text is safe to add: {objection}"
