"""What can be done about a key that the index does not keep as it was written."""

from __future__ import annotations

import re

from kbcheck.note.meaning import lost_negation, lost_parts
from kbcheck.note.model import DEAD, Key
from kbcheck.note.words import fold, tokens, words
from kbcheck.suggest.moves import Move
from kbcheck.suggest.phrases.candidates import COMMON_ZIPF
from kbcheck.suggest.phrases.grammar import FILLERS, PREPOSITIONS, word_set
from kbcheck.suggest.phrases.language import ENGLISH, PORTUGUESE, zipf
from kbcheck.suggest.propose.context import ProposalContext
from kbcheck.suggest.trial.effect import found_by

# No key can match these, but people type the other spelling too.
_SPELT_OUT = {"c#": "csharp", "f#": "fsharp", "c++": "cpp", "ai": "artificial intelligence", "q&a": "faq"}
# Also spelt as one word, with the same meaning. `make up` and `turn off` are not.
_ONE_WORD = word_set("""
    addon backup buyout carryover changeover checkin checkout checkup cleanup cutoff cutover dropoff failover
    followup handoff handover layover leftover lockout login logoff logon logout lookup markup optin optout
    payoff payout pickup plugin popup rollout rollover setup signin signoff signon signout signup startup
    stopover switchover takeout takeover timeout topup tradein tradeoff walkthrough warmup writeoff
""")
_OPENS_AN_IDIOM = PREPOSITIONS - {"about", "sobre"} | {"sao"}  # `on call`, `por favor`, `são paulo`
_AFTER_APOSTROPHE = r"(?i)['’](?:s|d|m|ll|re|ve)\b"
_LEAST_SHARE = 0.25  # of a word's uses in the fleet, for one note to take every question that has it
_FEWEST_RIVALS = 3


def mend_dead_key(context: ProposalContext, note_id: str, key: Key, code: str) -> str:
    """Takes a move, or says why there is none and what the author can do."""
    if other := _other_spelling(key):
        origin = f"no key can match `{key.text}` as it is typed, but people type `{other}` too"
        if not context.offer(Move(note_id, key, other, code, origin)):
            return ""
    if any(one.term == key.term and one.kind != DEAD for one in context.trials.draft.note(note_id).keys):
        origin = f"it never matches, and a question worded so is read as `{key.term}`, which is a key already"
        return context.offer(Move(note_id, key, None, code, origin))
    if _loses_meaning(key, context.fleet.stopwords):
        return _choices(context, note_id, key)
    if not key.term:
        return context.offer(Move(note_id, key, None, code, "the index keeps none of its words"))
    if found_by(context.trials.draft.index, tuple(key.words)) == note_id:
        origin = f"it never matches, and its wording finds this note without it, by `{key.term}`"
        return context.offer(Move(note_id, key, None, code, origin))
    word = _kept_word(context, key)
    origin = f'the index keeps only this word, so as a key it makes "{key.text}" find the note'
    objection = _too_general(context, note_id, word) or context.offer(
        Move(note_id, key, word, code, origin, questions=(key.text,))
    )
    return objection and f"only `{word}` alone could match it, and {objection}. {_ADD_OR_REMOVE}"


def why_collapsed_stays(context: ProposalContext, note_id: str, key: Key) -> str:
    """A rewrite would match only its own wording, and lose the one that people type."""
    finds = found_by(context.trials.draft.index, tuple(key.words)) == note_id
    today = "It finds this note today, and a rewrite would not" if finds else "No key can tell them apart"
    return (
        f"a question loses the same words as the key does, so both are read as `{key.term}`. {today}. "
        "Keep it and silence K02, or remove it if the other meaning must not come here"
    )


_ADD_OR_REMOVE = "Add a second word that people type with it, or remove it"


def _other_spelling(key: Key) -> str | None:
    if fold(key.text) in _SPELT_OUT and not key.text.islower():
        return _SPELT_OUT[fold(key.text)]
    parts = tokens(key.text)
    return "".join(parts) if len(parts) == 2 and "".join(parts) in _ONE_WORD else None


def _loses_meaning(key: Key, stopwords: frozenset[str]) -> bool:
    """Whether the word that the index keeps says less than the key does."""
    parts = tokens(re.sub(_AFTER_APOSTROPHE, "", key.text))
    is_idiom = len(parts) == 2 and parts[0] in _OPENS_AN_IDIOM and bool(key.term)
    written = key.text.split()
    is_name = len(written) > 1 and all(map(str.istitle, written)) and parts[0] not in ("the", "a", "o")
    has_more = any(part not in key.words and part not in FILLERS for part in parts)
    return is_idiom or is_name or has_more or bool(lost_parts(key.text, stopwords))


def _choices(context: ProposalContext, note_id: str, key: Key) -> str:
    if not key.term:
        return (
            "a question loses the same words, so no key can match it. Add another name for it, and remove it"
        )
    word = _kept_word(context, key)
    neighbours = " ".join(one.text for one in context.fleet.note(note_id).keys)
    is_negated = lost_negation(key.text, context.fleet.stopwords, neighbours) is not None
    lost = f"a question loses the same words, so no key can tell it from `{word}`"
    if found_by(context.trials.draft.index, tuple(key.words)) == note_id:
        return f"{lost}, which finds this note already. {_ADD_OR_REMOVE}"
    draws = "its opposite too" if is_negated else "every question with that word"
    bare = f"use `{word}` alone, which draws {draws}"
    return f"{lost}. Add a second word that people type with it; {bare}; or remove it"


def _kept_word(context: ProposalContext, key: Key) -> str:
    kept = (part for part in re.findall(r"\w+", key.text) if words(part, context.fleet.stopwords))
    return next(kept, key.term)


def _too_general(context: ProposalContext, note_id: str, word: str) -> str:
    corpus, term = context.corpus, context.term_of(word)
    # A key need not be in its note's language.
    commonness = max(corpus.zipf(word, note_id), zipf(word, (ENGLISH, PORTUGUESE)))
    if commonness > COMMON_ZIPF or term in corpus.function_words(note_id):
        return "that everyday word would draw off-topic questions"
    if corpus.share(term, note_id) < _LEAST_SHARE and corpus.notes_using(term) >= _FEWEST_RIVALS:
        return f"that would draw the questions of the {corpus.notes_using(term):,} notes that use it"
    return ""
