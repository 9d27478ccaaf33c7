"""Where a run of content words names a thing, and where it holds a verb."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from kbcheck.note.stopwords import NEGATIONS
from kbcheck.suggest.phrases.grammar import (
    AUXILIARIES,
    BEFORE_VERBS,
    CLAUSE_OPENERS,
    DETERMINERS,
    OBJECT_OPENERS,
    PREPOSITIONS,
    SINGULAR_DETERMINERS,
    VAGUE_OPENERS,
)
from kbcheck.suggest.phrases.word_classes import (
    ADJECTIVE,
    ADVERB,
    BARE,
    PAST,
    WITH_ING,
    WITH_S,
    class_of,
    is_infinitive,
    is_portuguese_adjective,
    is_portuguese_present,
    is_portuguese_verb,
)


class Token(NamedTuple):
    text: str
    folded: str
    term: str  # empty unless it says what the text is about
    kept: str  # what the index makes of it
    opens: bool  # punctuation comes before it
    closes: bool
    is_capital: bool = False


_BEFORE_PORTUGUESE_NAMES = DETERMINERS | PREPOSITIONS | {"e", "ou"}
_PARTICIPLE = re.compile(r"(?:[ai]d|ist|it)[ao]s?$")
_AFTER_PARTICIPLES = (PREPOSITIONS | {"a"}) - {"de", "do", "da", "dos", "das"}  # `prazo previsto no edital`
_BEFORE_NOUNS_ONLY = DETERMINERS - {"this"}  # `this creates`
_BEFORE_PLURALS = DETERMINERS - SINGULAR_DETERMINERS
_BEFORE_SUBJECTS = CLAUSE_OPENERS | SINGULAR_DETERMINERS
_ASKING_VERBS = frozenset({"do", "does", "did", "can", "should", "will"})

Stretch = tuple[int, int]


def whole_run(tokens: Sequence[Token], start: int, end: int) -> Iterator[Stretch]:
    """In a language whose grammar is not listed, nothing tells a verb from a noun."""
    yield start, end


def portuguese_names(tokens: Sequence[Token], start: int, end: int) -> Iterator[Stretch]:
    """The noun comes first and its adjectives follow, up to a verb."""
    first = start
    for at in range(start, end + 1):
        if at == end or _is_portuguese_predicate(tokens, at):
            before = _before(tokens, first)
            is_placed = not before or before in _BEFORE_PORTUGUESE_NAMES or is_infinitive(before)
            # In `a crescente relevância`, the name starts at the noun.
            while at - first > 1 and _opens_portuguese_name(tokens, first):
                first += 1
            is_lone_adjective = at - first == 1 and not before and is_portuguese_adjective(tokens[first].text)
            if first < at and is_placed and not is_lone_adjective:
                yield first, at
            first = at + 1


def _opens_portuguese_name(tokens: Sequence[Token], at: int) -> bool:
    one, other = tokens[at], tokens[at + 1]
    is_adjective = is_portuguese_adjective(one.text) and not is_portuguese_adjective(other.text)
    return one.folded in VAGUE_OPENERS or (is_adjective and not one.is_capital)


def _is_portuguese_predicate(tokens: Sequence[Token], at: int) -> bool:
    word = tokens[at].text
    if _before(tokens, at) in DETERMINERS and not is_infinitive(word):
        return False
    is_participle = _PARTICIPLE.search(word) and _after(tokens, at + 1) in _AFTER_PARTICIPLES
    takes_object = _after(tokens, at + 1) in DETERMINERS - {"a"}
    is_present = is_portuguese_present(word) and _before(tokens, at) not in PREPOSITIONS
    is_verb = is_portuguese_verb(word) or is_present
    return bool(word.endswith("mente") or is_verb or is_participle or takes_object)


def english_names(tokens: Sequence[Token], start: int, end: int) -> Iterator[Stretch]:
    """The noun phrases, such as `build cache` and `layers` in `the build cache stores layers`."""
    first = start
    for at in range(start, end + 1):
        if at == end or _is_no_part_of_a_name(tokens, at, first, end):
            # In `local delegation private key`, the name goes on past the adjective.
            if at + 1 >= end or class_of(tokens[at].folded).form != ADJECTIVE:
                yield from _name(tokens, first, at)
            first = at + 1
        elif class_of(tokens[at].folded).form == WITH_S and at + 1 < end and not _is_proper(tokens, at):
            yield from _name(tokens, first, at + 1)  # a plural ends a name
            first = at + 1


def _before(tokens: Sequence[Token], at: int) -> str:
    return "" if tokens[at - 1].closes or tokens[at].opens else tokens[at - 1].folded


def _after(tokens: Sequence[Token], end: int) -> str:
    return "" if tokens[end - 1].closes or tokens[end].opens else tokens[end].folded


def _is_proper(tokens: Sequence[Token], at: int) -> bool:
    """As `Actions` is in `a GitHub Actions workflow`."""
    return tokens[at].is_capital and bool(_before(tokens, at))


def _name(tokens: Sequence[Token], first: int, end: int) -> Iterator[Stretch]:
    while first < end and tokens[first].folded in VAGUE_OPENERS:
        first += 1
    if first == end:
        return
    head, after = class_of(tokens[end - 1].folded), _after(tokens, end)
    if head.form == WITH_ING:
        is_noun = after in ("", "and", "or", *AUXILIARIES) and _before(tokens, first) not in AUXILIARIES
    else:
        is_noun = head.form in (BARE, WITH_S)
    before = _before(tokens, first)
    # Beside `sign-on`, which the index keeps only a part of, a name is cut short.
    is_cut = ("-" in after and not tokens[end].term) or ("-" in before and not tokens[first - 1].term)
    if is_noun and not is_cut and before not in NEGATIONS:
        yield first, end


def _is_no_part_of_a_name(tokens: Sequence[Token], at: int, first: int, end: int) -> bool:
    word = class_of(tokens[at].folded)
    before, after = _before(tokens, at), _after(tokens, at + 1)
    if at > first and tokens[at].is_capital and tokens[at - 1].is_capital:
        return False
    if word.form == ADVERB:
        return True
    if at == first and (before in _BEFORE_NOUNS_ONLY or _is_proper(tokens, at)):
        return False
    if word.may_be_verb and after in OBJECT_OPENERS:
        return True
    if at == first:
        return _opens_with_a_verb(tokens, at, before, after)
    is_described = class_of(before).form in (ADJECTIVE, PAST)
    if word.form in (PAST, WITH_ING):
        return not is_described and (word.form == PAST or at + 1 < end)
    if word.form == ADJECTIVE:
        return not is_described and "-" not in tokens[at].folded
    if word.form == BARE and word.may_be_verb and _opener(tokens, first) in _ASKING_VERBS:
        return at == first + 1 or word.is_often_verb  # `does the shop collect tax`
    if word.form != WITH_S or is_described or after in ("of", *AUXILIARIES):
        return False
    opener = _opener(tokens, first)
    if opener in _BEFORE_SUBJECTS:  # `why it matters`, `each layer copies`
        return True
    opens_sentence = not opener and after not in ("", "and", "or", "for")
    if opens_sentence and at + 1 < end and class_of(after).form == PAST:  # `Acme retries failed payments`
        return True
    return word.is_mostly_verb or (word.may_be_verb and (opens_sentence or at + 1 < end))


def _opener(tokens: Sequence[Token], first: int) -> str:
    """The word before the name that starts here, past an article that could open a plural."""
    before = _before(tokens, first)
    return _before(tokens, first - 1) if before in _BEFORE_PLURALS else before


def _opens_with_a_verb(tokens: Sequence[Token], at: int, before: str, after: str) -> bool:
    word = class_of(tokens[at].folded)
    if after in AUXILIARIES and before not in BEFORE_VERBS:
        return False
    if before in BEFORE_VERBS or before.endswith("n't") or (before and class_of(before).form == ADVERB):
        return word.may_be_verb or before in AUXILIARIES or before == "you"
    if (
        before
        and tokens[at - 1].term
        and class_of(before).form == WITH_S
        and not class_of(before).may_be_verb
    ):
        return word.form != ADJECTIVE  # what follows a plural subject
    if word.form == PAST:
        return before in AUXILIARIES or not before
    if word.form == WITH_ING:
        return True
    is_object = before in PREPOSITIONS or bool(before and tokens[at - 1].term)
    return not is_object and (word.is_often_verb or (word.may_be_verb and not before and bool(after)))
