"""The words and short phrases in a sentence that could stand as keys."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import pairwise
from typing import NamedTuple

from kbcheck.note.words import fold, words
from kbcheck.suggest.phrases.grammar import (
    DETERMINERS,
    LIGHT_VERBS,
    PREPOSITIONS,
    VAGUE_NOUNS,
    VAGUE_OPENERS,
    VAGUE_VERBS,
)
from kbcheck.suggest.phrases.language import ENGLISH, PORTUGUESE, function_words
from kbcheck.suggest.phrases.noun_phrases import Stretch, Token, english_names, portuguese_names, whole_run
from kbcheck.suggest.phrases.word_classes import (
    ADJECTIVE,
    BARE,
    PAST,
    WITH_ING,
    WITH_S,
    class_of,
    is_infinitive,
)

# How well it reads alone, worst first: any two neighbouring words, which only repetition makes a phrase;
# a word or pair out of something longer; a task, such as `claim a refund`; a name.
STRETCH, PIECE, TASK, NAME = range(4)

_PUNCTUATION = ".,;:!?()[]{}\"'“”‘’«»¿¡…¦—–-、。，！？।"
_HELD_TOKENS = 20_000
_LONGEST_WORD = 24
_LONGEST_UNSPACED = 5  # in a script without spaces, a longer run is a clause
_LONGEST_NAME = 3
_LONGEST_PAIR = 4  # with the stopwords between its two words
_NAME_FINDERS = {ENGLISH: english_names, PORTUGUESE: portuguese_names}
_FIGURE = re.compile(r"[v$]?[0-9][0-9-]*(?:st|nd|rd|th|am|pm|[kmgt]i?b|[skmxoa])?")
_LINKS = PREPOSITIONS | {"to"}
_OFTEN_ADJECTIVES = ("al", "ic", "ar", "ary", "ory", "ent")
# People ask for `cover rent` where a note says `cover your rent`.
_UNTYPED = DETERMINERS - {"a", "an", "the", "o", "os", "as", "um", "uma"}
_EDGE = Token("", "", "", "", True, True)


class Mention(NamedTuple):
    term: str  # as the index holds it
    text: str  # as a person would type it
    kind: int


class MentionReader:
    def __init__(self, stopwords: frozenset[str], language: str) -> None:
        self._stopwords = stopwords
        self._language = language
        self._find_names = _NAME_FINDERS.get(language, whole_run)
        self._links = _LINKS if language == PORTUGUESE else _LINKS - {"no"}
        self._joins = self._links | DETERMINERS
        self._token = lru_cache(_HELD_TOKENS)(self._read_token)

    def mentions(self, sentence: str) -> Iterator[Mention]:
        written = [*map(self._token, sentence.split())]
        tokens = [_EDGE, *written, _EDGE]
        names = [name for run in _runs(tokens) for name in self._find_names(tokens, *run)]
        yield from (_mention([token], PIECE) for token in written if token.term)
        yield from self._pairs(tokens)
        last_name = 0, 0
        for name in names:
            yield from self._within(tokens[slice(*name)])
            yield from self._leading_to(tokens, name, last_name)
            last_name = name

    def _pairs(self, tokens: Sequence[Token]) -> Iterator[Mention]:
        """Each two words that the index sees side by side."""
        for first, last in pairwise(at for at, token in enumerate(tokens) if token.kept):
            one, other, span = tokens[first], tokens[last], tokens[first : last + 1]
            is_plain = other.term and (one.term or one.kept == one.folded) and len(span) <= _LONGEST_PAIR
            if is_plain and all(token.folded in self._joins for token in span[1:-1]) and _is_unbroken(span):
                following = tokens[last + 1]
                goes_on = following.term or following.folded in DETERMINERS
                is_end = other.closes or following.opens or not goes_on
                is_piece = is_end and self._go_together(span)
                yield _mention(span, PIECE if is_piece else STRETCH)

    def _go_together(self, span: Sequence[Token]) -> bool:
        """As `need to register` and `reduced rate` do, and `program administered` does not."""
        one, other = span[0], span[-1]
        if self._language != ENGLISH:
            return self._language != PORTUGUESE and bool(one.term)
        first = class_of(one.folded).form
        describes = first in (BARE, ADJECTIVE) or (first == PAST and len(span) == 2)
        may_open = (bool(one.term) and describes) or one.folded in LIGHT_VERBS
        return may_open and class_of(other.folded).form in (BARE, WITH_S)

    def _within(self, name: Sequence[Token]) -> Iterator[Mention]:
        """`farm labor housing`, and also `labor housing`, `housing` and `farm labor`."""
        for size in range(1, min(len(name), _LONGEST_NAME) + 1):
            for first in range(len(name) - size + 1):
                part = name[first : first + size]
                # English puts the noun that a name is about last, and Portuguese puts it first.
                has_head = first + size == len(name) if self._language == ENGLISH else first == 0
                is_whole = size == len(name) or (has_head and size < _LONGEST_NAME)
                if is_whole or (size < _LONGEST_NAME and self._is_noun(part[-1])):
                    yield _mention(part, NAME if is_whole or size == 1 else PIECE)

    def _leading_to(self, tokens: Sequence[Token], name: Stretch, last_name: Stretch) -> Iterator[Mention]:
        """The name with the verb or noun before it: `claim a refund`, `date of birth`."""
        first, end = name
        at = first - 1
        at -= tokens[at].folded in DETERMINERS
        is_linked = at > 0 and tokens[at].folded in self._links
        at -= is_linked
        follows_name = at + 1 == last_name[1]
        if self._language != ENGLISH:  # from noun to noun, which come before their adjectives
            at, end = last_name[0] if follows_name else at, first + 1
        span = tokens[at:end]
        is_short = sum(bool(one.kept) for one in span) <= _LONGEST_NAME
        if not (tokens[at].term and is_short and _is_unbroken(span)):
            return
        if follows_name:
            if is_linked and tokens[at].folded not in VAGUE_NOUNS:
                yield _mention(span, TASK)
        elif self._is_verb(tokens[at]) and tokens[at].folded not in VAGUE_VERBS:
            yield _mention([tokens[at]], TASK)
            yield _mention(span, TASK)

    def _is_noun(self, token: Token) -> bool:
        if token.folded in VAGUE_OPENERS or self._language != ENGLISH:
            return False
        return class_of(token.folded).form == BARE and not token.folded.endswith(_OFTEN_ADJECTIVES)

    def _is_verb(self, token: Token) -> bool:
        """In the form that a question has."""
        if self._language == PORTUGUESE:
            return is_infinitive(token.text)
        word = class_of(token.folded)
        return self._language == ENGLISH and word.form in (BARE, WITH_ING) and word.may_be_verb

    def _read_token(self, raw: str) -> Token:
        bare = raw.strip(_PUNCTUATION)
        text = unicodedata.normalize("NFC", bare).lower().replace("’", "'")
        folded = fold(text).removesuffix("'s")
        left = words(folded, self._stopwords)
        is_unspaced = bool(text) and unicodedata.east_asian_width(text[-1]) == "W"
        is_whole = "-".join(left) == folded and f".{bare}" not in raw
        is_content = (
            is_whole
            and len(text) <= (_LONGEST_UNSPACED if is_unspaced else _LONGEST_WORD)
            and folded not in function_words(self._language)
            and not _FIGURE.fullmatch(folded)
        )
        kept = " ".join(left)
        opens, closes = not bare or raw[0] != bare[0], not bare or raw[-1] != bare[-1]
        return Token(text, folded, kept if is_content else "", kept, opens, closes, bare[:1].isupper())


def _runs(tokens: list[Token]) -> Iterator[Stretch]:
    """Each stretch of content words that no punctuation breaks."""
    start = 0
    for at, token in enumerate(tokens):
        if start and (not token.term or token.opens or tokens[at - 1].closes):
            yield start, at
            start = 0
        if token.term and not start:
            start = at


def _is_unbroken(span: Sequence[Token]) -> bool:
    return not any(token.closes for token in span[:-1]) and not any(token.opens for token in span[1:])


def _mention(tokens: Sequence[Token], kind: int) -> Mention:
    tokens = [token for token in tokens if token.kept or token.text not in _UNTYPED]
    term = " ".join([token.kept for token in tokens if token.kept])
    return Mention(term, " ".join([token.text for token in tokens]).removesuffix("'s"), kind)
