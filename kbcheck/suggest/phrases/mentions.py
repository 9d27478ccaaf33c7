"""The words and short phrases in a text that could stand as keys."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Iterator
from typing import NamedTuple

from kbcheck.note.stopwords import MEANINGFUL, NEGATIONS
from kbcheck.note.words import fold, words
from kbcheck.suggest.phrases.grammar import (
    COURTESIES,
    FILLERS,
    JOINS,
    LEADING_WORDS,
    NOUN_LINKS,
)
from kbcheck.suggest.phrases.language import ENGLISH, PORTUGUESE, Languages
from kbcheck.suggest.phrases.noun_phrases import Token, english_names, names_by_place, portuguese_names

_PUNCTUATION = ".,;:!?()[]{}\"'“”‘’«»¿¡…¦—–-、。，！？।"
_LONGEST_WORD = 24
_LONGEST_RUN = 3
_LONGEST_WORDING = 5
_INSIDE_PHRASES = JOINS | MEANINGFUL | {"me", "and", "or", "e", "ou"}
_NAME_FINDERS = {ENGLISH: english_names, PORTUGUESE: portuguese_names}
_FIGURE = re.compile(r"[v$]?[0-9]+(?:st|nd|rd|th|am|pm|[skmx])?")


class Mention(NamedTuple):
    term: str  # as the index holds it
    text: str  # as a person would type it
    is_name: bool  # it stood here as a whole noun phrase


_EDGE = Token("", "", "", "", True, True)


class MentionReader:
    def __init__(self, stopwords: frozenset[str], languages: Languages) -> None:
        self._stopwords = stopwords
        self._languages = languages
        self._known: dict[str, Token] = {}

    def tokens(self, text: str) -> list[Token]:
        known = self._known
        return [known.get(raw) or known.setdefault(raw, self._token(raw)) for raw in text.split()]

    def mentions(self, text: str) -> Iterator[Mention]:
        tokens = [_EDGE, *self.tokens(text), _EDGE]
        previous, was_name = None, False
        language = self._languages.of_sentence(token.text for token in tokens)
        find_names = _NAME_FINDERS.get(language, names_by_place)
        for start, end in _runs(tokens):
            before = tokens[start - 1]
            named_from = {last: first for first, last in find_names(tokens, start, end)}
            is_name = named_from.get(end) == start == end - 1  # the run is one word, and names a thing
            for first in range(start, end):
                for last in range(first + 1, min(first + _LONGEST_RUN, end) + 1):
                    yield _mention(tokens[first:last], named_from.get(last) == first)
            if previous and _are_linked(tokens, previous[1], start, self._stopwords):
                is_noun_link = start - previous[1] == 1 and before.folded in NOUN_LINKS
                is_whole = is_noun_link and was_name and is_name
                yield _mention(tokens[previous[1] - 1 : start + 1], is_whole)
            previous, was_name = (start, end), is_name

    def wordings(self, question: str) -> Iterator[Mention]:
        """Of a question, any stretch that someone else might type too: `tell me a joke`, `need to buy`."""
        tokens = self.tokens(question)
        for first, opening in enumerate(tokens):
            if opening.term:
                yield _mention([opening], False)
            if not _may_edge(opening) or opening.folded in COURTESIES:
                continue
            kept = [opening]
            for last in range(first + 1, min(first + _LONGEST_WORDING, len(tokens))):
                token = tokens[last]
                is_lost = token.folded in NEGATIONS or not (
                    token.kept or token.folded in self._stopwords or token.folded in FILLERS
                )
                if token.opens or tokens[last - 1].closes or is_lost or (token.kept and not _may_edge(token)):
                    break
                if token.kept:
                    kept.append(token)
                    if len(kept) > _LONGEST_RUN:
                        break
                    goes_on = last + 1 < len(tokens) and tokens[last + 1].term and not token.closes
                    is_cut_short = goes_on and last - first > 1
                    if token.folded not in LEADING_WORDS and not is_cut_short:
                        yield from _wording(tokens[first : last + 1], kept)

    def _token(self, raw: str) -> Token:
        bare = raw.strip(_PUNCTUATION)
        text = unicodedata.normalize("NFC", bare).lower()
        folded, left = fold(text), words(text, self._stopwords)
        is_whole = "-".join(left) == folded and f".{bare}" not in raw and len(text) <= _LONGEST_WORD
        is_content = (
            is_whole and folded not in self._languages.function_words and not _FIGURE.fullmatch(folded)
        )
        term = " ".join(left) if is_content else ""
        opens, closes = not bare or raw[0] != bare[0], not bare or raw[-1] != bare[-1]
        return Token(text, folded, term, " ".join(left), opens, closes, bare[:1].isupper())


def _wording(tokens: list[Token], kept: list[Token]) -> Iterator[Mention]:
    """A piece of a clause is cut to the words that say something: `days have i taken` is `days taken`."""
    is_clause = not all(token.kept or token.folded in _INSIDE_PHRASES for token in tokens)
    if any(token.term for token in kept):
        typed = kept if is_clause and all(token.term for token in kept) else tokens
        yield Mention(" ".join([one.kept for one in kept]), " ".join([one.text for one in typed]), False)


def _may_edge(token: Token) -> bool:
    return bool(token.term) or (token.kept == token.folded and token.kept.isalpha())


def _runs(tokens: list[Token]) -> Iterator[tuple[int, int]]:
    """Each stretch of content words that no punctuation breaks."""
    start = 0
    for at, token in enumerate(tokens):
        if start and (not token.term or token.opens or tokens[at - 1].closes):
            yield start, at
            start = 0
        if token.term and not start:
            start = at


def _are_linked(tokens: list[Token], end: int, start: int, stopwords: frozenset[str]) -> bool:
    between = tokens[end:start]
    if not 0 < len(between) <= 2 or tokens[end - 1].closes or tokens[start].opens:
        return False
    return all(
        token.folded in JOINS and not (token.opens or token.closes or words(token.text, stopwords))
        for token in between
    )


def _mention(tokens: list[Token], is_name: bool) -> Mention:
    if len(tokens) == 1:
        return Mention(tokens[0].term, tokens[0].text, is_name)
    term = " ".join([token.term for token in tokens if token.term])
    return Mention(term, " ".join([token.text for token in tokens]), is_name)
