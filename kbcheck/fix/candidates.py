"""A note's own words and phrases, ranked by how likely people are to ask for it with them."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cache, lru_cache
from itertools import pairwise
from typing import NamedTuple

from kbcheck.fix import language as lang
from kbcheck.fleet.fleet import Fleet
from kbcheck.note.prose import plain, read_blocks, read_prose
from kbcheck.note.words import fold, tokens, words
from kbcheck.progress import Track

TITLE, PURPOSE, HEADINGS, TEXT = "title", "purpose", "headings", "text"  # where in a note a key was found

# A single word answers every question that has it, so it must be uncommon. These are Zipf frequencies.
COMMON_ZIPF = 4.5
_RARE_ZIPF = 4.45  # for a word that the note says once
NEVER_ZIPF = 4.8  # for a word of some title, which draws those questions already
EVERYDAY_ZIPF = 4.3  # A commoner word goes only to the notes that use it most.
MOST_NOTES_FOR_A_WORD = 4
LONG_PHRASE_WORDS = 4  # A phrase matches only whole, and hardly anyone types this many words in a row.

_BREAK = re.compile(r"[^\w\s'’-]+|\s-+\s")
_TAG = re.compile(r"(?<!\S)[^\s:=@]*+[:=@]\w\S*")  # `[src:ABCD]`, `size=10`, an address
_HUMP = re.compile(r"(?<=[a-z])(?=[A-Z][a-z])")
_PAST = re.compile(r"[^e]ed$")  # `access enabled` is half of a clause
_LONGEST_WORD = 24
_BEFORE_NAMES = lang.DETERMINERS | lang.PREPOSITIONS
_LINKS = _BEFORE_NAMES - {"from", "no"}  # A key that loses these changes its meaning (K02).
_STOCK = lang.WORDS["stock"]
_OF = ("of", "de", "do", "da", "dos", "das")
_AROUND_ITEMS = ("", "and", "or", "e", "ou")
_BEFORE_VERBS = ("", "to", "can", "cannot", "may", "must", "you")


class Mention(NamedTuple):
    term: str  # as the index holds it
    text: str  # as a person would type it
    is_named: bool = False  # it stands where the name of a thing or a task does
    is_marked: bool = False  # capitals or a heading mark it as a unit


@lru_cache(1 << 15)
def _term_of(word: str, language: str, stopwords: frozenset[str]) -> str:
    """Return what the index keeps of a word that can be part of a key, or an empty string."""
    kept, folded = words(word, stopwords), fold(word)
    if not kept or "-".join(kept) != folded or word[0].isdigit() or len(word) > _LONGEST_WORD:
        return ""
    is_empty = folded in lang.empty_words(language) or lang.is_verb_or_adverb(folded, language)
    return "" if is_empty else " ".join(kept)


def mentions_in(text: str, language: str, stopwords: frozenset[str], is_heading: bool) -> Iterator[Mention]:
    """Yield the words and short phrases of a sentence. Punctuation and small words bound a phrase."""
    for clause in _BREAK.split(_TAG.sub(".", text).replace("’", "'")):
        written = ["", *(word.removesuffix("'s").strip("-'") for word in clause.split()), ""]
        terms = [_term_of(word, language, stopwords) for word in written]
        previous = None
        for small, next_small in pairwise(at for at, term in enumerate(terms) if not term):
            if next_small > small + 1:
                run = _Run(written, terms, small + 1, next_small, language == lang.ENGLISH, is_heading)
                yield from run.mentions()
                if previous and (joined := previous.joined_to(run, stopwords)):
                    yield joined
                previous = run


class _Run(NamedTuple):
    """Neighbouring content words of a clause, such as `build cache` in `clear the build cache first`."""

    written: list[str]  # the clause, with an empty word at each end
    terms: list[str]
    start: int
    end: int
    ends_with_noun: bool  # as names do in English; in most other languages the noun comes first
    is_heading: bool

    def mentions(self) -> Iterator[Mention]:
        written, terms, start, end = self[:4]
        before, after = fold(written[start - 1]), fold(written[end])
        is_item = end - start <= 2 and before in _AROUND_ITEMS and after in _AROUND_ITEMS
        takes_object = self.ends_with_noun and after in lang.DETERMINERS
        is_name = (before in _BEFORE_NAMES or is_item or self.is_heading) and not takes_object
        # Any word has a capital where it opens a sentence or stands in a heading.
        capitals = {at for at in range(start, end) if written[at][0].isupper() and not self.is_heading}
        for first in range(start, end):
            for stop in range(first + 1, min(first + 3, end) + 1):
                size, term = stop - first, " ".join(terms[first:stop])
                is_proper = first in capitals and stop > 2 and capitals.isdisjoint((first - 1, stop))
                is_proper = is_proper and capitals.issuperset(range(first, stop))
                is_clause = self.ends_with_noun and size > 1 and _PAST.search(term)
                if not is_clause and (size < 3 or is_proper or (end - start == 3 and is_name)):
                    has_noun = stop == end if self.ends_with_noun else first == start
                    is_named = (is_name and has_noun) or is_proper
                    is_marked = (is_proper and size > 1) or (self.is_heading and is_named)
                    yield Mention(term, " ".join(written[first:stop]), is_named, is_marked)

    def joined_to(self, following: _Run, stopwords: frozenset[str]) -> Mention | None:
        """Return the phrase across the small words to the next run: `proof of purchase`, `claim a refund`."""
        between = [fold(word) for word in self.written[self.end : following.start]]
        is_cut = following.end - following.start > 1 if self.ends_with_noun else self.end - self.start > 1
        if is_cut or len(between) > 2 or not _LINKS.issuperset(between):
            return None
        before = fold(self.written[self.start - 1])
        if between[0] in _OF:
            is_named = before in _BEFORE_NAMES or before in _AROUND_ITEMS
        elif between[0] in lang.PREPOSITIONS:
            is_named = before in _BEFORE_NAMES and self.end - self.start == 1
        else:
            is_named = self.ends_with_noun and self.end - self.start == 1 and before in _BEFORE_VERBS
        # People ask for `cover rent` where a note says `cover your rent`.
        span = self.written[self.end - 1 : following.start + 1]
        text = " ".join(word for word in span if fold(word) not in lang.WORDS["determiners"])
        return Mention(" ".join(words(text, stopwords)), text, is_named, is_named and self.is_heading)


@dataclass(slots=True)
class Use:
    """A term's mentions in one note."""

    note_id: str
    text: str
    origin: str  # of the first
    weight: float = 0.0
    passages: int = 0
    is_named: bool = False
    is_marked: bool = False

    @property
    def is_dwelt_on(self) -> bool:
        return self.origin != TEXT or self.passages > 1


class NoteUsage(NamedTuple):
    language: str | None
    terms: dict[str, Use]


def _read_usage(fleet: Fleet, note_id: str, usual_language: str) -> NoteUsage:
    note = fleet.note(note_id)
    prose = read_prose(fleet.lines(fleet.paths[note_id]), note)
    passages = [(plain(note.title), TITLE, 2.0), (plain(note.purpose), PURPOSE, 2.0)]
    passages += [(heading, HEADINGS, 1.5) for heading in dict.fromkeys(prose.headings)]
    # The first sentences say what a note is about, and count up to twice.
    passages += [(sentence, TEXT, 1 + 3 / (3 + at)) for at, sentence in enumerate(prose.sentences)]
    detected = lang.language_of(set(tokens(" ".join(prose.sentences[:30] + prose.headings))[:150]))
    language = detected or usual_language
    is_english = language == lang.ENGLISH
    uses: dict[str, Use] = {}
    for passage, origin, weight in passages:
        is_heading = origin in (TITLE, HEADINGS)
        if is_heading:
            passage = ". ".join([passage, *_split_identifiers(passage, language)])
        counted = set()
        for term, text, is_named, is_marked in mentions_in(passage, language, fleet.stopwords, is_heading):
            # A phrase matches inside a longer word, so `load balancer` answers `load balancers` as well.
            is_plural = text[-1] == "s" and 0 < term.count(" ") == text.count(" ") and is_english
            if is_plural and lang.other_number(last := term.rpartition(" ")[2], language) == last[:-1]:
                term, text = term[:-1], text[:-1]
            use = uses.get(term) or uses.setdefault(term, Use(note_id, text.lower(), origin))
            use.is_named |= is_named
            use.is_marked |= is_marked
            if term not in counted:
                counted.add(term)
                use.weight += weight
                use.passages += 1
    return NoteUsage(detected, uses)


def _split_identifiers(heading: str, language: str) -> Iterator[str]:
    """Yield `Freezer Door Ajar` for `FreezerDoorAjar`. A known name such as `GitHub` stays whole."""
    for identifier in re.findall(r"\w*(?:[a-z][A-Z][a-z]|[^\W_]_[^\W_])\w*", heading):
        parts = _HUMP.sub(" ", identifier).replace("_", " ").split()
        is_product = len(parts) == 2 and "_" not in identifier and identifier != heading
        if not is_product and not lang.zipf(identifier, lang.ENGLISH, language):
            yield " ".join(parts)


class Candidate(NamedTuple):
    term: str
    text: str
    origin: str
    is_main: bool  # it is a subject of the note: a name that the note marks or dwells on
    value: float


class _FleetUse(NamedTuple):
    """A term's mentions in the sampled notes."""

    notes: int = 0
    weight: float = 0.0
    leading_weight: float = 0.0  # what it takes to be among the notes that use it most
    is_named: bool = False
    is_in_a_title: bool = False
    owner: str | None = None


_UNUSED = _FleetUse()


def _summary(uses: Sequence[Use]) -> _FleetUse:
    uses = sorted(uses, key=lambda use: -use.weight)
    weight, leading = sum([use.weight for use in uses]), uses[:MOST_NOTES_FOR_A_WORD][-1].weight
    is_named = sum([use.is_named for use in uses]) > len(uses) / 3
    owner = uses[0].note_id if uses[0].is_dwelt_on or len(uses) == 1 else None
    return _FleetUse(len(uses), weight, leading, is_named, TITLE in [use.origin for use in uses], owner)


# The fleet's usage is taken from a bounded sample, so that one note is quick and thousands fit in memory.
_FEWEST_SAMPLED, _MOST_SAMPLED = 80, 320
_LEAST_LANGUAGE_SHARE = 0.1
_LEAST_PHRASE_SHARE = 0.02  # of all its uses; a phrase that most notes have comes from a template
_RIVALRY = 0.35  # the power of the note's share of all uses
_LEAST_WORD_SHARE = 0.04  # for a word of the text to be one of the note's subjects
_FORM_APPEAL = 0.05
_UNNAMED_APPEAL = 0.25  # of a word that is never seen where a name stands
_OTHER_FORM = "another form of a word in the note"


class Corpus:
    """How the fleet's notes use each word and phrase."""

    def __init__(self, fleet: Fleet, notes_wanted: int, track: Track) -> None:
        self._fleet = fleet
        note_ids = sorted(fleet.paths)
        size = min(max(4 * notes_wanted, _FEWEST_SAMPLED), _MOST_SAMPLED, len(note_ids))
        sample = track([note_ids[at * len(note_ids) // size] for at in range(size)], "Reading the notes")
        usages = {note_id: _read_usage(fleet, note_id, lang.ENGLISH) for note_id in sample}
        self._sampled = set(usages)
        self._held = usages if size == len(note_ids) else {}  # A large fleet needs the room.
        self._scale = len(note_ids) / max(size, 1)
        votes = Counter(usage.language for usage in usages.values() if usage.language)
        fewest = _LEAST_LANGUAGE_SHARE * votes.total()
        spoken = [code for code, count in votes.most_common() if count >= fewest]
        self.languages = spoken or [lang.ENGLISH, lang.PORTUGUESE]
        uses: dict[str, list[Use]] = {}
        for usage in usages.values():
            for term, use in usage.terms.items():
                uses.setdefault(term, []).append(use)
        self._in_fleet = {term: _summary(own) for term, own in uses.items()}
        headed = (term for term, own in uses.items() for use in own if use.origin in (HEADINGS, PURPOSE))
        self._template = {term for term, count in Counter(headed).items() if count > max(size / 2, 2)}
        self._read = lru_cache(8)(lambda note_id: _read_usage(fleet, note_id, self.languages[0]))
        self._stems = cache(self._read_stems)

    def usage(self, note_id: str) -> NoteUsage:
        return self._held.get(note_id) or self._read(note_id)

    def zipf(self, word: str) -> float:
        """Return how common it is in the fleet's languages or in English, which all of them borrow from."""
        return lang.zipf(word, lang.ENGLISH, *self.languages)

    def uses(self, term: str, note_id: str) -> float:
        use = self.usage(note_id).terms.get(term)
        return use.weight if use else 0.0

    def uses_elsewhere(self, term: str, note_id: str) -> float:
        own = self.uses(term, note_id) if note_id in self._sampled else 0.0
        return self._scale * max(self._in_fleet.get(term, _UNUSED).weight - own, 0.0)

    def share(self, term: str, note_id: str) -> float:
        """Return the note's part of all the uses of a term, or 1 if no note has it."""
        others = self.uses_elsewhere(term, note_id)
        return 1 - others / (self.uses(term, note_id) + others) if others else 1.0

    def notes_using(self, term: str) -> int:
        return round(self._scale * self._in_fleet.get(term, _UNUSED).notes)

    def notes_about(self, term: str) -> list[str]:
        """Return the sampled note that uses the term most, if it dwells on it or no other has it."""
        owner = self._in_fleet.get(term, _UNUSED).owner
        return [owner] if owner else []

    def has_words(self, note_id: str, text: str) -> bool:
        """Return whether the note has each of the words in some form, in code and links too."""
        return self._stems(note_id).issuperset(map(lang.stem, words(text, self._fleet.stopwords)))

    def telling_parts(self, text: str, note_id: str | None = None, with_pairs: bool = False) -> list[Mention]:
        """Return the words of the text that are rare enough to be keys, and its pairs if asked."""
        language = (note_id and self.usage(note_id).language) or self.languages[0]
        mentions, parts = mentions_in(text, language, self._fleet.stopwords, is_heading=False), {}
        for part in sorted(mentions, key=lambda part: part.is_named):
            size = len(part.term.split())
            is_telling = self.zipf(part.term) <= COMMON_ZIPF if size == 1 else with_pairs and size == 2
            if is_telling and not _STOCK.issuperset(part.term.split()):
                parts[part.term] = part._replace(text=part.text.lower())
        return list(parts.values())

    def candidates(self, note_id: str) -> list[Candidate]:
        """Return the note's possible keys: its subjects, the best first, and then what it says in passing."""
        usage = self.usage(note_id)
        language = usage.language or self.languages[0]
        rated = (self._rated(term, usage.terms, language) for term in usage.terms)
        keys = {candidate.term: candidate for candidate in rated if candidate}
        for word in [word for word in keys.values() if word.is_main and " " not in word.term]:
            # The search does not stem, so the key `refund` misses a question about `refunds`.
            form = lang.other_number(word.text, language)
            if form and self.zipf(form) <= COMMON_ZIPF:
                value = _FORM_APPEAL * word.value
                keys.setdefault(fold(form), Candidate(fold(form), form, _OTHER_FORM, True, value))
        return sorted(keys.values(), key=lambda key: (not key.is_main, -key.value, key.term))

    def _rated(self, term: str, uses: Mapping[str, Use], language: str) -> Candidate | None:
        use, parts, in_fleet = uses[term], term.split(), self._in_fleet.get(term, _UNUSED)
        is_typeable = len(parts) == len(set(parts)) < LONG_PHRASE_WORDS
        if not is_typeable or _STOCK.issuperset(parts) or not self._template.isdisjoint(parts):
            return None
        is_english, is_phrase = language == lang.ENGLISH, len(parts) > 1
        is_named, is_linked = use.is_named or in_fleet.is_named, use.text.count(" ") >= len(parts)
        noun, other = (parts[-1], parts[0]) if is_english else (parts[0], parts[-1])
        is_verb = (is_phrase or not use.is_named) and not is_linked and lang.is_participle(other, language)
        is_marked = use.origin == TITLE or (is_phrase and use.is_marked)
        # English nouns often go without an article and end as verbs do, so those signs prove less there.
        is_noun = not is_verb and (is_named or is_phrase or use.is_dwelt_on)
        if not is_marked and ((is_linked and not is_named) or not (is_noun or is_english)):
            return None
        if (share := self.share(term, use.note_id)) < _LEAST_PHRASE_SHARE and is_phrase:
            return None
        if is_phrase:
            is_on_topic = any(uses[part].is_dwelt_on for part in parts if part in uses)
            appeal = _phrase_appeal(use, parts, is_on_topic or in_fleet.notes > 1)
        else:
            appeal = _word_appeal(use, in_fleet, lang.zipf(term, lang.ENGLISH, language))
        has_noun = self._in_fleet.get(noun, _UNUSED).is_named or (noun in uses and uses[noun].is_named)
        is_own = is_phrase or use.origin != TEXT or share >= _LEAST_WORD_SHARE
        is_main = is_marked or (use.is_dwelt_on and is_named and has_noun and is_own and not is_verb)
        value = appeal * use.weight * share**_RIVALRY * (1.0 if is_named or is_main else _UNNAMED_APPEAL)
        return Candidate(term, use.text, use.origin, is_main, value) if value else None

    def _read_stems(self, note_id: str) -> frozenset[str]:
        note = self._fleet.note(note_id)
        blocks = read_blocks(self._fleet.lines(self._fleet.paths[note_id]), note)
        text = " ".join([note.title, note.purpose, *(block.text for block in blocks)])
        return frozenset(map(lang.stem, {*tokens(text), *tokens(_HUMP.sub(" ", text))}))


def _word_appeal(use: Use, in_fleet: _FleetUse, zipf: float) -> float:
    limit = COMMON_ZIPF if use.is_dwelt_on else _RARE_ZIPF
    if zipf > (NEVER_ZIPF if in_fleet.is_in_a_title or use.origin == TITLE else limit):
        return 0.0
    if zipf >= EVERYDAY_ZIPF and use.weight < in_fleet.leading_weight:
        return 0.0
    if use.origin == TITLE:
        return 0.5  # It scores for the note already.
    return 1.0 if use.is_dwelt_on else 0.2


def _phrase_appeal(use: Use, parts: Sequence[str], is_supported: bool) -> float:
    """A phrase that is said once is supported if other notes have it, or the note dwells on a word of it."""
    if use.is_marked:
        appeal = 1.0
    else:
        appeal = 0.8 if use.is_dwelt_on else 0.5 if is_supported else 0.25
        appeal *= 1.0 if _STOCK.isdisjoint(parts) else 0.5
    return appeal if len(parts) == 2 else appeal / 4
