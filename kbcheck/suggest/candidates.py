"""The keys that a note's own words, or the questions meant for it, have to offer."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from functools import cached_property
from typing import NamedTuple

from kbcheck.fleet.fleet import Fleet
from kbcheck.note.keys import make_key
from kbcheck.note.meaning import lost_negation
from kbcheck.note.model import DEAD
from kbcheck.note.words import fold
from kbcheck.suggest.corpus import Corpus, Usage
from kbcheck.suggest.grammar import (
    DETERMINERS,
    NOUN_LINKS,
    PREPOSITIONS,
    STOCK_HEADINGS,
    VAGUE_NOUNS,
    VAGUE_OPENERS,
)
from kbcheck.suggest.mentions import Mention
from kbcheck.suggest.prose import plain

TITLE, HEADING, PURPOSE, PROSE, GOLD = "title", "headings", "purpose", "text", "gold questions"

_MOST_HEADING_WORDS = 5
_STOCK_HEADING_NOTES = 3
_EVERYDAY_ZIPF = 5.3
_SPECIAL_ZIPF = 3.7
_LEAST_RARITY, _TELLING = 0.15, 0.5  # of a phrase, and of a word alone
_FEWEST_NAMINGS = 2
_NUMBERING = re.compile(
    r"(?i)^(?:(?:step|part|passo|parte|option|example) \w{1,5} ?[:.-]|[0-9.]{1,6}[.):])\s+"
)

_STOCK = STOCK_HEADINGS | VAGUE_OPENERS | VAGUE_NOUNS


class Candidate(NamedTuple):
    term: str
    text: str
    origin: str
    uses: int  # the note's sentences and gold questions that have it
    promise: float  # what it is expected to be worth, before any trial


class Candidates:
    def __init__(self, fleet: Fleet, corpus: Corpus) -> None:
        self._fleet = fleet
        self._corpus = corpus
        self._reserves: dict[str, list[Candidate]] = {}
        self._candidates: dict[str, list[Candidate]] = {}

    def of(self, note_id: str) -> list[Candidate]:
        """The keys that the note's own words offer, most promising first."""
        if note_id not in self._candidates:
            found: dict[str, Candidate] = {}
            for candidate in (*self._from_header(note_id), *self._from_prose(note_id)):
                found.setdefault(candidate.term, candidate)
            self._candidates[note_id] = sorted(found.values(), key=lambda one: (-one.promise, one.term))
        return self._candidates[note_id]

    def reserves(self, note_id: str) -> list[Candidate]:
        """Names and words with less to vouch for them, for a line that would else stay too thin."""
        if note_id not in self._reserves:
            usage, note, prose = Usage(), self._fleet.note(note_id), self._corpus.prose[note_id]
            reader = self._corpus.reader
            for text in (plain(note.title), plain(note.purpose), *prose.headings, *prose.sentences):
                usage.add((reader.wordings if prose.is_questions else reader.mentions)(text))
            found = []
            for term, uses in usage.uses.items():
                text, named = usage.spelling(term), usage.as_name[term]
                rarity = _EVERYDAY_ZIPF - max(self._corpus.languages.zipf(text), _SPECIAL_ZIPF)
                if rarity > 0 and (
                    prose.is_questions or ((named or " " not in term) and not is_fragment(text))
                ):
                    found.append(
                        Candidate(term, text, PROSE, uses, self._promise(term, uses + 3 * named) * rarity)
                    )
            self._reserves[note_id] = sorted(found, key=lambda one: (-one.promise, one.term))
        return self._reserves[note_id]

    def asked(self, note_id: str, questions: Iterable[str]) -> list[Candidate]:
        """The keys that these questions offer to the note that should answer them."""
        usage, own = Usage(), self._corpus.usage(note_id).uses
        read = (
            self._corpus.reader.wordings
            if self._corpus.prose[note_id].is_questions
            else self._corpus.reader.mentions
        )
        for question in questions:
            usage.add(read(question))
        return [
            Candidate(
                term, usage.spelling(term), GOLD, uses + own[term], self._promise(term, uses + own[term])
            )
            for term, uses in usage.uses.items()
        ]

    @cached_property
    def _notes_headed(self) -> Counter[str]:
        return Counter(
            text for prose in self._corpus.prose.values() for text in set(map(_bare, prose.headings))
        )

    def _promise(self, term: str, uses: int) -> float:
        return uses * self._corpus.rarity(term)

    def _from_header(self, note_id: str) -> Iterator[Candidate]:
        note, usage = self._fleet.note(note_id), self._corpus.usage(note_id)
        title = plain(note.title.replace("`", ""))
        named = [(TITLE, mention) for part in re.split(r": | [-–—] ", title) for mention in self._whole(part)]
        named = [one for one in named if " " in one[1].term or ":" not in title or self._tells(one[1])]
        named += [(TITLE, mention) for mention in self._parts(title, usage)]
        named += [
            (PURPOSE, one) for one in self._parts(plain(note.purpose), usage) if usage.as_name[one.term]
        ]
        for heading in self._corpus.prose[note_id].headings:
            if self._notes_headed[_bare(heading)] < _STOCK_HEADING_NOTES:
                named += [
                    (HEADING, one)
                    for one in self._whole(heading)
                    if self._tells(one) and self._is_own(one, usage)
                ]
        for origin, (term, text, _) in named:
            uses, bonus = usage.uses[term], {TITLE: 6, HEADING: 2, PURPOSE: 2}[origin]
            yield Candidate(term, text, origin, uses, self._promise(term, uses + bonus))

    def _whole(self, heading: str) -> Iterator[Mention]:
        """A heading as one key, if it is short and loses nothing as one."""
        tokens = self._corpus.reader.tokens(_bare(heading))
        while tokens and tokens[0].folded in DETERMINERS:
            tokens = tokens[1:]
        if not 0 < len(tokens) <= _MOST_HEADING_WORDS or not tokens[-1].term:
            return
        if any(token.closes for token in tokens[:-1]) or any(token.opens for token in tokens):
            return
        text, stopwords = " ".join(token.text for token in tokens), self._fleet.stopwords
        key = make_key(text, stopwords)
        is_plain = all(token.term or token.folded.isalpha() for token in tokens)
        is_stock = all(word in _STOCK or word in self._corpus.languages.function_words for word in key.words)
        if is_plain and key.kind != DEAD and not is_stock and not lost_negation(text, stopwords):
            yield Mention(key.term, text, True)

    def _is_own(self, heading: Mention, usage: Usage) -> bool:
        """A heading of one word must be a term of art, and a longer one about something that the text is."""
        if " " not in heading.term:
            return usage.uses[heading.term] > 1 and self._corpus.languages.zipf(heading.text) < _SPECIAL_ZIPF
        parts = heading.term.split()
        # `Review the application` is a step of any tutorial.
        is_step = (
            not DETERMINERS.isdisjoint(heading.text.split()) and self._corpus.rarity(parts[-1]) < _TELLING
        )
        is_vague = not _STOCK.isdisjoint(parts) or parts[0] in self._corpus.languages.function_words
        return (
            not is_step
            and not is_vague
            and usage.uses[parts[-1]] > 0
            and self._corpus.rarity(heading.term) > _LEAST_RARITY * 2
        )

    def _parts(self, line: str, usage: Usage) -> Iterator[Mention]:
        """The things that a title or purpose names."""
        for mention in self._corpus.reader.mentions(line):
            is_name = mention.is_name or usage.as_name[mention.term] > 0
            if is_name and self._tells(mention) and not is_fragment(mention.text):
                yield mention

    def _tells(self, mention: Mention) -> bool:
        if " " in mention.term:
            return (
                self._corpus.rarity(mention.term) > _LEAST_RARITY
                or len(self._corpus.prose) < _STOCK_HEADING_NOTES
            )
        is_stock = mention.term in _STOCK or self._corpus.is_common(mention.text)
        return not is_stock and self._corpus.rarity(mention.term) > _TELLING

    def _is_telling_once(self, term: str, text: str, usage: Usage) -> bool:
        """Met in one question only: a real word that no other note has, or a pair on the note's topic."""
        if " " in term:
            parts = term.split()
            is_on_topic = any(usage.uses[word] > _FEWEST_NAMINGS for word in parts)
            return len(parts) == 2 and is_on_topic and self._corpus.languages.function_words.isdisjoint(parts)
        return (
            self._corpus.notes_using(term) == 1
            and self._corpus.languages.zipf(text) > 0
            and not self._corpus.is_common(text)
        )

    def _from_prose(self, note_id: str) -> Iterator[Candidate]:
        usage, is_questions = self._corpus.usage(note_id), self._corpus.prose[note_id].is_questions
        for term, uses in usage.uses.items():
            if is_questions:
                text = usage.spelling(term)
                if uses > max(term.count(" "), 1) or self._is_telling_once(term, text, usage):
                    yield Candidate(term, text, PROSE, uses, self._promise(term, uses))
            elif usage.as_name[term] >= _FEWEST_NAMINGS and self._is_subject(term, usage):
                yield Candidate(
                    term, usage.spelling(term), PROSE, uses, self._promise(term, usage.as_name[term])
                )

    def _is_subject(self, term: str, usage: Usage) -> bool:
        """The note keeps coming back to it, and it is no everyday word."""
        text = usage.spelling(term)
        parts = text.split()
        # Alone, `top-level` describes something else; and a plural seldom opens a name.
        is_special = (
            not _is_plural(parts[0])
            if parts[1:]
            else "-" not in text and self._corpus.languages.zipf(text) < _SPECIAL_ZIPF
        )
        is_recurring = usage.uses[term] > _FEWEST_NAMINGS * (1 if parts[1:] else 2)
        return (
            is_special and is_recurring and self._tells(Mention(term, text, True)) and not is_fragment(text)
        )


def _is_plural(word: str) -> bool:
    return word.endswith("s") and not word.endswith(("ss", "us", "is")) and len(word) > len("dns")


def _bare(heading: str) -> str:
    return _NUMBERING.sub("", heading).lower().strip(" ?!.:¦")


def is_fragment(text: str) -> bool:
    """It names no topic: it is vague, ends as a verb or adverb does, or is two things with a word between."""
    parts = fold(text).split()
    if parts[0] in VAGUE_OPENERS or parts[-1] in VAGUE_NOUNS or parts[0] in VAGUE_NOUNS:
        return True
    is_loose = any(part in (PREPOSITIONS | DETERMINERS | {"to"}) - NOUN_LINKS for part in parts)
    return is_loose or (text.endswith(("ed", "ly", "mente")) and not text.endswith(("eed", "ply", "mily")))
