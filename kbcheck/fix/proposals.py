"""Moves that might mend a finding about a note's keys."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from functools import cached_property
from typing import NamedTuple

from kbcheck.fix.candidates import COMMON_ZIPF, Candidate, Corpus, candidates_of
from kbcheck.fix.grammar import ENGLISH, FILLERS, PORTUGUESE, PREPOSITIONS, word_set, zipf
from kbcheck.fix.key_edits import HouseStyle, house_style, starts_in_a_field
from kbcheck.fix.result import (
    COLLAPSED,
    CONTESTED,
    DEAD_KEY,
    GATE,
    GENERAL_TITLE,
    KEYLESS,
    MORE_KEYS,
    REFUSAL,
    STRAY,
    THIN,
    WEAK,
    Comment,
    Move,
    NoSuggestion,
    SuggestOptions,
    refusals_in,
    with_moves,
)
from kbcheck.fix.safe import REPEATED, UNREAD, repeated_key, why_no_new_keys
from kbcheck.fix.trials import MoveTrials, found_by, is_answered
from kbcheck.fleet.fleet import Fleet
from kbcheck.gating.result import Change, Loss, NoteLoss, Part
from kbcheck.linting.registry import rule_named
from kbcheck.linting.rule import NOTE, LintFinding
from kbcheck.linting.selection import Selection
from kbcheck.linting.targets import LintRequest
from kbcheck.note.meaning import lost_negation, lost_parts
from kbcheck.note.model import DEAD, Key
from kbcheck.note.words import fold, tokens, words
from kbcheck.search.build import changed_notes
from kbcheck.search.keywords import KeywordIndex
from kbcheck.search.similar import SimilarKeys

_MOST_CANDIDATES = 70
_REFUSED = f"a `{REFUSAL}` comment in the note rules it out"


class KeyCountRange(NamedTuple):
    """How many working keys a note must have, and should."""

    minimum: int
    target: int


def editable_notes(
    fleet: Fleet,
    note_ids: Iterable[str],
    findings: Iterable[LintFinding],
    request: LintRequest,
    given_keys: Collection[str] = (),
) -> dict[str, KeyCountRange]:
    """Those that are checked, can be read whole, and have keys, are meant to, or are in `given_keys`."""
    selection = Selection(fleet.settings, request)
    found = {(finding.note_id, finding.code) for finding in findings}
    thin = rule_named(THIN)
    editable = {}
    for note_id in note_ids:
        note, rules = fleet.note(note_id), selection.for_file(fleet.paths[note_id], NOTE).rules
        wants_keys = (note_id, KEYLESS) in found or (note_id in given_keys and fleet.can_have_keys(note_id))
        is_entry = bool(note.keys) or (wants_keys and not note.unread)
        is_read = not note.faults and (note_id, UNREAD) not in found
        if rules and is_entry and is_read and not why_no_new_keys(fleet, note_id):
            limits = next((active.options for active in rules if active.rule.code == THIN), None)
            if limits is None or fleet.is_exempt(note_id):
                editable[note_id] = KeyCountRange(0, thin.options["target"] if thin else 0)
            else:
                editable[note_id] = KeyCountRange(limits["minimum"], max(limits["minimum"], limits["target"]))
    return editable


class ProposalContext:
    def __init__(
        self, fleet: Fleet, editable: Mapping[str, KeyCountRange], options: SuggestOptions, trials: MoveTrials
    ) -> None:
        self.fleet = fleet
        self.editable = editable  # the notes that may change
        self.options = options
        self.trials = trials
        # Why nothing is offered: by note and key, by note and "" for its line, or by "" and a miss.
        self.reasons: dict[tuple[str, str], str] = {}
        self._candidates: dict[str, list[Candidate]] = {}

    @cached_property
    def corpus(self) -> Corpus:
        return Corpus(self.fleet, self.editable, self.options.track)

    @cached_property
    def similar_keys(self) -> SimilarKeys:
        return SimilarKeys(self.fleet)

    def start_over(self, trials: MoveTrials) -> None:
        """This lets go of a finished search, whose draft and candidates take as much room as the index."""
        self.trials, self._candidates = trials, {}

    def offer(self, move: Move) -> str:
        """Takes the move, or says why not."""
        return self.refusal(move) or self.trials.offer(move)

    def offer_first(self, moves: Iterable[Move]) -> str | None:
        """Takes the first that is sound. Else says why the first is not, or None if there was none."""
        first = None
        for move in moves:
            if not (objection := self.offer(move)):
                return ""
            first = first or objection
        return first

    def refusal(self, move: Move) -> str:
        is_note = move.note_id in self.fleet.paths  # an alias that is put back belongs to none
        comments = refusals_in(self.fleet.note(move.note_id)) if is_note else []
        if not comments:
            return ""
        texts = (move.old and move.old.text, move.new, move.alias and " ".join(move.alias.trigger))
        named = {self.term_of(text) or text for text in texts if text}
        return _REFUSED * any(not one.key or (self.term_of(one.key) or one.key) in named for one in comments)

    def candidates(self, note_id: str) -> list[Candidate]:
        """The best first. Front matter is often published, so it gets only what the page dwells on."""
        if note_id not in self._candidates:
            found = candidates_of(self.corpus, note_id)
            note = self.fleet.note(note_id)
            if note.label.line < note.front_matter_end if note.label else self._starts_in_a_field(note_id):
                sources = [key.source for key in note.keys] or [self._house_style.source]
                are_tags = all(source.lower().endswith("tags") for source in sources)
                found = [one for one in found if one.is_dwelt_on and one.is_whole]
                found = [one for one in found if " " not in one.text] if are_tags else found
            self._candidates[note_id] = found[:_MOST_CANDIDATES]
        return self._candidates[note_id]

    def term_of(self, text: str) -> str:
        return " ".join(words(text, self.fleet.stopwords))

    def working_keys(self, note_id: str) -> int:
        return len({key.term for key in self.trials.draft.note(note_id).keys if key.kind != DEAD})

    def is_protected(self, note_id: str, key: Key) -> bool:
        """Someone has silenced a rule for this key or its line, so they mean to keep it."""
        return any(
            silence.covers_line in (0, key.line) and self.term_of(silence.key) in ("", key.term)
            for silence in self.fleet.note(note_id).suppressions
            if silence.key or silence.rule.upper() in ("", "K04", "K05", "CONTESTED-KEY", "WEAK-KEY")
        )

    def _starts_in_a_field(self, note_id: str) -> bool:
        return starts_in_a_field(self.fleet.note(note_id), self._house_style)

    @cached_property
    def _house_style(self) -> HouseStyle:
        return house_style(self.fleet)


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


_FEWEST_ROWS = 2  # one gold row is too little to give up a key that works
_MOST_NARROWINGS = 4


def mend_keys(context: ProposalContext, findings: Iterable[LintFinding]) -> None:
    """Repeats and dead keys, which are mended without changing what finds the note."""
    for finding in findings:
        note_id = finding.note_id or ""
        note = context.trials.draft.note(note_id)
        key = next((one for one in note.keys if one.span[:2] == (finding.line, finding.column)), None)
        if key is None:
            continue
        if finding.code == DEAD_KEY or (finding.code == COLLAPSED and key.kind == DEAD):
            context.reasons[note_id, key.text] = mend_dead_key(context, note_id, key, finding.code)
        elif finding.code == COLLAPSED:
            context.reasons[note_id, key.text] = why_collapsed_stays(context, note_id, key)
        elif finding.code == REPEATED and (earlier := repeated_key(note, key, context.fleet.stopwords)):
            move = Move(note_id, key, None, REPEATED, f"the search reads it as `{earlier.text}`, which stays")
            context.reasons[note_id, key.text] = context.offer(move)


def remove_strays(context: ProposalContext, findings: Iterable[LintFinding], only_findings: bool) -> None:
    """A key that works goes only if that mends several gold rows."""
    codes = {(one.note_id, one.key): one.code for one in findings if one.code in (CONTESTED, WEAK)}
    for note_id, key in _suspects(context):
        topic = codes.get((note_id, key.text), STRAY)
        if context.is_protected(note_id, key) or (only_findings and topic == STRAY):
            continue
        can_spare = context.working_keys(note_id) > context.editable[note_id].minimum
        for text in [None] if can_spare else narrower_phrases(context, note_id, key):
            move = Move(note_id, key, text, topic, "")
            trial = context.trials.attempt(move)
            gain = context.trials.net_gain(trial.gold)
            if gain >= _FEWEST_ROWS and not trial.objection and not context.refusal(move):
                origin = (
                    f"it draws {gain} gold questions that belong elsewhere or nowhere; "
                    f'this gives up "{key.text}" as a way to find the note'
                )
                context.trials.take(trial._replace(move=move._replace(origin=origin)))
                break


def narrower_phrases(context: ProposalContext, note_id: str, key: Key) -> list[str]:
    """The note's own phrases that hold the key, for a line with none to spare."""
    wider = [one for one in context.candidates(note_id) if f" {key.term} " in f" {one.term} "]
    return [one.text for one in wider if one.term != key.term][:_MOST_NARROWINGS]


def _suspects(context: ProposalContext) -> Iterator[tuple[str, Key]]:
    """The written keys that are in several questions which wrongly come to their note."""
    wrongly: Counter[tuple[str, Key]] = Counter()
    for outcome in context.trials.gold:
        note_id, asked = outcome.routing.top or "", f" {' '.join(outcome.asked)} "
        if note_id in context.editable and not outcome.is_right:
            for key in context.trials.draft.note(note_id).keys:
                if (
                    key.line
                    and key.kind != DEAD
                    and (key.term if " " in key.term else f" {key.term} ") in asked
                ):
                    wrongly[note_id, key] += 1
    return (suspect for suspect, count in wrongly.most_common() if count >= _FEWEST_ROWS)


WAS_THERE = "removed since the last commit"


def lost_keys(control: Fleet, fleet: Fleet, regressions: Sequence[Loss]) -> list[Move]:
    """All of them, since just enough to pass the gate would leave the note nearly as hard to find."""
    wanted = [
        (note_id, key, WAS_THERE)
        for note_id, note in changed_notes(control, fleet).items()
        if note and not note.keys and note_id in control.paths
        for key in control.note(note_id).keys
    ]
    for found in regressions:
        wanted += [
            (home, key, origin_of(control, found, home)) for home, key in _homes(control, fleet, found)
        ]
    moves: dict[tuple[str, str], Move] = {}
    for home, key, origin in wanted:
        kept = {one.term for one in fleet.note(home).keys if one.kind != DEAD}
        if key.term not in kept and (key.kind != DEAD or not kept):
            moves.setdefault((home, key.term), Move(home, None, key.text, GATE, origin))
    return list(moves.values())


def origin_of(control: Fleet, found: Loss, home: str) -> str:
    if not isinstance(found, NoteLoss) or home == found.subject:
        return WAS_THERE
    return f"its text moved here from {control.workspace.shown(control.paths[found.note])}"


def _homes(control: Fleet, fleet: Fleet, found: Loss) -> Iterator[tuple[str, Key]]:
    """A key goes where the gate says that its text went. The others stay with a note that is still there."""
    removed = [cause for cause in found.causes if cause.change == Change.REMOVED]
    if not isinstance(found, NoteLoss) or not removed:
        return
    named = {cause.text: fleet.id_at(cause.path) for cause in removed if cause.part == Part.KEY}
    rest = found.home if found.subject not in fleet.paths else None if found.home else found.subject
    for key in control.note(found.note).keys:
        if (home := named.get(key.text) or rest) and home in fleet.paths:
            yield home, key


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


_FEWEST_OTHER_NOTES = 4
_LEAST_SHARE_OF_NOTES = 0.15
_MOST_OWN_SHARE = 0.15
_MOST_SHOWN = 3


def general_title_words(context: ProposalContext, index: KeywordIndex) -> Iterator[NoSuggestion]:
    """Each is enough, alone, to make its note the answer, though many notes use it and this one little."""
    fleet, corpus = context.fleet, context.corpus
    fewest = max(_FEWEST_OTHER_NOTES, _LEAST_SHARE_OF_NOTES * len(fleet.paths))
    found = [
        (others, note_id, word)
        for note_id in context.editable
        for word in dict.fromkeys(fleet.note(note_id).title_words)
        if (others := corpus.notes_using(word) - 1) >= fewest
        and is_answered(index, word, note_id)
        and corpus.share(word, note_id) < _MOST_OWN_SHARE
    ]
    for others, note_id, word in sorted(found, key=lambda one: -one[0])[:_MOST_SHOWN]:
        reason = (
            f"`{word}` in its title is enough to make it the answer, and {others:,} other notes "
            "use that word. A title and file name without it would leave their questions to them"
        )
        yield NoSuggestion(GENERAL_TITLE, fleet.workspace.shown(fleet.paths[note_id]), word, reason)
