"""Moves for a note's own keys: dead ones, repeats, long phrases, and those that draw wrong questions."""

import re
from collections import Counter
from collections.abc import Iterable

from kbcheck.fix.candidates import COMMON_ZIPF, LONG_PHRASE_WORDS
from kbcheck.fix.key_edits import Move
from kbcheck.fix.language import DETERMINERS, ENGLISH, PORTUGUESE, PREPOSITIONS, WORDS, zipf
from kbcheck.fix.measurement import top_of
from kbcheck.fix.result import COLLAPSED, CONTESTED, DEAD_KEY, LONG_PHRASE, STRAY, WEAK
from kbcheck.fix.safe import REPEATED
from kbcheck.fix.suggester import Suggester
from kbcheck.linting.rule import Finding
from kbcheck.note.key_meaning import is_true_repeat, lost_negation, lost_parts
from kbcheck.note.model import DEAD, Key
from kbcheck.note.words import fold, tokens, words

# No key can match these, but people type the other spelling too.
_SPELT_OUT = {"c#": "csharp", "f#": "fsharp", "c++": "cpp", "ai": "artificial intelligence", "q&a": "faq"}
_FILLERS = (DETERMINERS | PREPOSITIONS) - {"no", "between", "entre"} | WORDS["fillers"]
_OPENS_AN_IDIOM = PREPOSITIONS - {"about", "sobre"} | {"sao"}  # `on call`, `por favor`, `são paulo`
_ADD_OR_REMOVE = "Add a second word that people type with it, or remove it"
_LEAST_SHARE = 0.25  # of a word's uses in the fleet, for one note to take every question that has it
_FEWEST_RIVALS = 3
_RARE_ZIPF = 3.4  # A commoner word that the note never uses, such as `requesting`, suits any subject.
_FEWEST_ROWS = 2  # One gold row is too little to give up a key that works.


def mend_keys(suggester: Suggester, findings: Iterable[Finding]) -> None:
    """Mend repeats and dead keys, without changing what finds the note."""
    for finding in findings:
        note_id = finding.note_id or ""
        note = suggester.trials.note(note_id)
        key = next((key for key in note.keys if key.span[:2] == (finding.line, finding.column)), None)
        if key is None:
            continue
        removal = Move(note_id, key, None, finding.code, "")
        if finding.code == DEAD_KEY or (finding.code == COLLAPSED and key.kind == DEAD):
            suggester.reasons[note_id, key.text] = _mend_dead_key(suggester, removal, key)
        elif finding.code == COLLAPSED:
            today = "No key can tell them apart"
            if top_of(suggester.trials.index, key.text) == note_id:
                today = "It finds this note today, and a rewrite would not"
            suggester.reasons[note_id, key.text] = (
                f"a question loses the same words as the key does, so both are read as `{key.term}`. "
                f"{today}. Keep it and silence K02, or remove it if the other meaning must not come here"
            )
        elif finding.code == REPEATED:
            earlier = next(other for other in note.keys if (other.term, other.kind) == (key.term, key.kind))
            if earlier != key and is_true_repeat(key.text, earlier.text, suggester.fleet.stopwords):
                removal = removal._replace(origin=f"the search reads it as `{earlier.text}`, which stays")
                suggester.reasons[note_id, key.text] = suggester.trials.offer(removal)


def _mend_dead_key(suggester: Suggester, removal: Move, key: Key) -> str:
    """Take a move, or return why there is none and what the author can do."""
    note_id, offer, stopwords = removal.note_id, suggester.trials.offer, suggester.fleet.stopwords
    if other := _other_spelling(key):
        origin = f"no key can match `{key.text}` as it is typed, but people type `{other}` too"
        if not offer(removal._replace(new=other, origin=origin)):
            return ""
    if key.term in suggester.trials.terms(note_id):
        origin = f"it never matches, and a question worded so is read as `{key.term}`, which is a key already"
        return offer(removal._replace(origin=origin))
    word = next((part for part in re.findall(r"\w+", key.text) if words(part, stopwords)), key.term)
    if _loses_meaning(key, stopwords):
        return _choices(suggester, note_id, key, word)
    if not key.term:
        return offer(removal._replace(origin="the index keeps none of its words"))
    if top_of(suggester.trials.index, key.text) == note_id:
        origin = f"it never matches, and its wording finds this note without it, by `{key.term}`"
        return offer(removal._replace(origin=origin))
    origin = f'the index keeps only this word, so as a key it makes "{key.text}" find the note'
    rewrite = removal._replace(new=word, origin=origin, questions=(key.text,))
    objection = _too_general(suggester, note_id, key.term) or offer(rewrite)
    return objection and f"only `{word}` alone could match it, and {objection}. {_ADD_OR_REMOVE}"


def _other_spelling(key: Key) -> str | None:
    if fold(key.text) in _SPELT_OUT and not key.text.islower():
        return _SPELT_OUT[fold(key.text)]
    parts = tokens(key.text)
    return "".join(parts) if len(parts) == 2 and "".join(parts) in WORDS["joined"] else None


def _loses_meaning(key: Key, stopwords: frozenset[str]) -> bool:
    """Return whether the word that the index keeps says less than the key does."""
    parts = tokens(re.sub(r"(?i)['’](?:s|d|m|ll|re|ve)\b", "", key.text))
    is_idiom = len(parts) == 2 and parts[0] in _OPENS_AN_IDIOM and bool(key.term)
    written = key.text.split()
    is_name = len(written) > 1 and all(map(str.istitle, written)) and parts[0] not in ("the", "a", "o")
    has_more = any(part not in key.words and part not in _FILLERS for part in parts)
    return is_idiom or is_name or has_more or bool(lost_parts(key.text, stopwords))


def _choices(suggester: Suggester, note_id: str, key: Key, word: str) -> str:
    if not key.term:
        return "a question loses the same words, so no key can match it. Replace it with another name"
    lost = f"a question loses the same words, so no key can tell it from `{word}`"
    if top_of(suggester.trials.index, key.text) == note_id:
        return f"{lost}, which finds this note already. {_ADD_OR_REMOVE}"
    neighbours = " ".join(other.text for other in suggester.fleet.note(note_id).keys)
    is_negated = lost_negation(key.text, suggester.fleet.stopwords, neighbours)
    draws = "its opposite too" if is_negated else "every question with that word"
    bare = f"use `{word}` alone, which draws {draws}"
    return f"{lost}. Add a second word that people type with it; {bare}; or remove it"


def _too_general(suggester: Suggester, note_id: str, word: str) -> str:
    corpus = suggester.corpus
    # A key need not be in its note's language.
    if zipf(word, ENGLISH, PORTUGUESE, *corpus.languages) > COMMON_ZIPF:
        return "that everyday word would draw off-topic questions"
    if corpus.share(word, note_id) < _LEAST_SHARE and corpus.notes_using(word) >= _FEWEST_RIVALS:
        return f"that would draw the questions of the {corpus.notes_using(word):,} notes that use it"
    return ""


def shorten_phrases(suggester: Suggester, note_id: str) -> None:
    """Put its telling words in the place of each long phrase. Typed whole, it must still find the note."""
    trials, corpus, note = suggester.trials, suggester.corpus, suggester.fleet.note(note_id)
    for key in note.keys:
        # People paste a title or a file name whole.
        is_long = min(len(key.words), len(key.text.split())) >= LONG_PHRASE_WORDS
        if not is_long or tuple(key.words) == note.title_words:
            continue
        is_asked = any(key.term in " ".join(outcome.asked) for outcome in trials.gold)
        if is_asked or _is_protected(suggester, note_id, key):
            continue
        origin = f"`{key.text}` matches only when typed whole, so its telling words take its place"
        moves = [
            Move(note_id, None, part.text, LONG_PHRASE, origin)
            for part in corpus.telling_parts(key.text, note_id)
            if corpus.uses(part.term, note_id) or corpus.zipf(part.term) <= _RARE_ZIPF
        ]
        moves = [move for move in moves if not trials.unfit(move)]
        removal = Move(note_id, key, None, LONG_PHRASE, origin, questions=(key.text,))
        if moves and not trials.unfit(removal) and not (trial := trials.attempt([*moves, removal])).objection:
            trials.take(trial)


def remove_strays(suggester: Suggester, findings: Iterable[Finding], only_findings: bool) -> None:
    """Remove or narrow a key that works, where that mends several gold rows."""
    trials, doubted = suggester.trials, (finding for finding in findings if finding.code in (CONTESTED, WEAK))
    codes = {(finding.note_id, finding.key): finding.code for finding in doubted}
    for note_id, key in _suspects(suggester):
        topic = codes.get((note_id, key.text), STRAY)
        if _is_protected(suggester, note_id, key) or (only_findings and topic == STRAY):
            continue
        can_spare = len(trials.terms(note_id)) > suggester.limits[note_id].minimum
        for text in [None] if can_spare else suggester.narrower_phrases(note_id, key):
            move = Move(note_id, key, text, topic, "")
            if trials.unfit(move):
                continue
            trial = trials.attempt([move])
            if (gain := trials.net_gain(trial.gold)) >= _FEWEST_ROWS and not trial.objection:
                origin = (
                    f"it draws {gain} gold questions that belong elsewhere or nowhere; "
                    f'this gives up "{key.text}" as a way to find the note'
                )
                trials.take(trial._replace(moves=[move._replace(origin=origin)]))
                break


def _suspects(suggester: Suggester) -> list[tuple[str, Key]]:
    """Return the written keys that are in several questions which wrongly come to their note."""
    wrongly: Counter[tuple[str, Key]] = Counter()
    for outcome in suggester.trials.gold:
        note_id, asked = outcome.routing.top or "", " ".join(outcome.asked)
        if note_id in suggester.limits and not outcome.is_right:
            for key in suggester.fleet.note(note_id).keys:
                if key.kind != DEAD and key.term in (asked if " " in key.term else outcome.asked):
                    wrongly[note_id, key] += 1
    return [suspect for suspect, count in wrongly.most_common() if count >= _FEWEST_ROWS]


def _is_protected(suggester: Suggester, note_id: str, key: Key) -> bool:
    """Return whether someone silenced a rule for this key or its line, and so means to keep it."""
    return any(
        silence.covers_line in (0, key.line) and tokens(silence.key) in ([], tokens(key.text))
        for silence in suggester.fleet.note(note_id).suppressions
        if silence.key or silence.rule.upper() in ("", CONTESTED, WEAK, "CONTESTED-KEY", "WEAK-KEY")
    )
