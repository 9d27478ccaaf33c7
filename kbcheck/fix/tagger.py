"""The words and short phrases in a sentence that could stand as keys."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import pairwise
from typing import NamedTuple

from kbcheck.fix.grammar import (
    AUXILIARIES,
    BEFORE_VERBS,
    CLAUSE_OPENERS,
    DETERMINERS,
    ENGLISH,
    IRREGULAR_PASTS,
    IRREGULAR_VERBS,
    LIGHT_VERBS,
    NO_PLURALS,
    OBJECT_OPENERS,
    PLAIN_ADJECTIVES,
    PLAIN_ADVERBS,
    PORTUGUESE,
    PREPOSITIONS,
    SINGULAR_DETERMINERS,
    VAGUE_NOUNS,
    VAGUE_OPENERS,
    VAGUE_VERBS,
    frequencies,
    function_words,
)
from kbcheck.note.words import NEGATIONS, fold, words

BARE, WITH_S, WITH_ING, PAST, ADJECTIVE, ADVERB = range(6)

# Each is another form's frequency over the word's own.
_MAY_BE_VERB, _OFTEN_VERB, _MOSTLY_VERB = 0.04, 0.25, 0.6
_HAS_ADVERB, _HAS_PLURAL = 0.015, 0.06
_NO_PLURAL = 20  # a plural is never so many times commoner than its singular
_WELL_KNOWN = 3e-6
_RAREST = 5e-7  # half the frequency of the list's last words

_ADJECTIVE_ENDINGS = ("able", "ible", "ous", "ful", "less", "ive")  # `-al`, `-ic` and `-ent` end nouns too
_PORTUGUESE_ADJECTIVE_ENDINGS = ("vel", "oso", "osa", "ivo")
_VERB_SIGNS = ("ando", "endo", "indo", "ou", "aram", "eram", "iram")
_SHORTEST_STEM = 3
_HELD_WORDS = 20_000
_NUMBER_ENDINGS = (("ão", "ões"), ("ões", "ão"), ("al", "ais"), ("ais", "al"), ("s", ""), ("", "s"))
_INFLECTION = re.compile(r"|e?s?|y|ie[sd]|[a-z]?(?:ed|ing)|[ao]s?|ao|oes|l|is|[aei]r|[aei]ndo|ou")
_PORTUGUESE_VERB = re.compile(
    r"(\w{2,}?)(?:[aeií]r(?:am|em|á|ão|ia)?|[aei]ndo|[ae]m|ou|eu|iu|avam?)(?:-\w+)?"
)


class WordClass(NamedTuple):
    form: int
    verb_share: float = 0.0

    @property
    def may_be_verb(self) -> bool:
        return self.verb_share > _MAY_BE_VERB

    @property
    def is_often_verb(self) -> bool:
        return self.verb_share > _OFTEN_VERB

    @property
    def is_mostly_verb(self) -> bool:
        return self.verb_share > _MOSTLY_VERB


@lru_cache(_HELD_WORDS)
def class_of(word: str) -> WordClass:
    """In English. A word that is not listed is taken for a noun, as the names of products and tools are."""
    if "-" in word:  # `multi-stage` and `read-only` describe something; `sub-domains` are something
        last = class_of(word.rpartition("-")[2]).form
        return WordClass(last if last in (WITH_S, WITH_ING) else ADJECTIVE)
    if word in PLAIN_ADVERBS or (word.endswith("ly") and _is_adverb(word)):
        return WordClass(ADVERB)
    if word in IRREGULAR_PASTS or (word.endswith("ed") and not word.endswith("eed") and len(word) > 4):
        return WordClass(PAST, 1.0)
    if word.endswith("ing") and len(word) > 5 and not _has_plural(word):
        return WordClass(WITH_ING, 1.0)
    if word in PLAIN_ADJECTIVES or _is_adjective(word):
        return WordClass(ADJECTIVE, _verb_share(word))
    base = singular(word)
    if not _frequency(word) and _frequency(base) < _WELL_KNOWN and not word.endswith("ies"):
        base = word  # `aufs` is no plural, though `sboms` is
    return WordClass(BARE if base == word else WITH_S, _verb_share(base))


@lru_cache(_HELD_WORDS)
def singular(word: str) -> str:
    """Of a phrase, with its last word so."""
    if " " in word:
        others, _, last = word.rpartition(" ")
        return f"{others} {singular(last)}"
    if (
        not word.endswith("s")
        or word.endswith(("ss", "us", "is"))
        or len(word) <= len("dns")
        or word in NO_PLURALS
    ):
        return word
    if word.endswith("ies") and _frequency(f"{word[:-3]}y") >= _frequency(word[:-1]):
        return f"{word[:-3]}y"
    if word.endswith(("ches", "shes", "xes", "ses", "zes")) and _frequency(word[:-2]) > 0 == _frequency(
        word[:-1]
    ):
        return word[:-2]
    is_name = _frequency(word) > _NO_PLURAL * _frequency(word[:-1])  # `diabetes`, `canvas`
    return word if is_name else word[:-1]


@lru_cache(_HELD_WORDS)
def is_portuguese_verb(word: str) -> bool:
    """In a form that no noun has: `levar`, `levam`, `levando`, `levou`. Its verb must be a known one."""
    found = _PORTUGUESE_VERB.fullmatch(word)
    return found is not None and any(found[1] + ending in frequencies(PORTUGUESE) for ending in _VERB_SIGNS)


@lru_cache(_HELD_WORDS)
def is_portuguese_present(word: str) -> bool:
    """As `realiza` is, whose plural is `realizam`. A noun such as `pesquisa` has one in `s`."""
    share = frequencies(PORTUGUESE).get
    is_verb = word.endswith(("a", "e", "ui")) and is_portuguese_verb(f"{word[:-1]}em")
    as_verb = share(re.sub("ui$", "ue", word) + "m", 0.0)
    return is_verb and as_verb > 2 * share(f"{word}s", 0.0)


def is_portuguese_adjective(word: str) -> bool:
    """Or a participle. Most have an adverb in `-mente`."""
    one = re.sub("(?<=[ae])is$", "l", word).removesuffix("s")
    is_participle = re.search("[ai]d[ao]$", one) and is_portuguese_verb(f"{one[:-2]}ndo")
    has_adverb = fold(re.sub("o$", "a", one)) + "mente" in frequencies(PORTUGUESE)
    return bool(is_participle or has_adverb or one.endswith(_PORTUGUESE_ADJECTIVE_ENDINGS))


def is_infinitive(word: str) -> bool:
    return word.endswith(("ar", "er", "ir")) and is_portuguese_verb(word)


def may_stand_alone(word: str, language: str) -> bool:
    """As a key, though no sentence was seen to name a thing with it. A verb form or an adverb may not."""
    if language == PORTUGUESE:
        return not (is_portuguese_verb(word) or is_portuguese_present(word) or word.endswith(("am", "mente")))
    found = class_of(word)
    return language != ENGLISH or (found.form in (BARE, WITH_S) and not found.may_be_verb)


def other_forms(word: str, language: str) -> list[str]:
    """Its singular or plural and, of an English verb, its plain form. All are in the language's list."""
    if len(word) < _SHORTEST_STEM:  # `gps` is no plural of `gp`
        return []
    if language == ENGLISH and class_of(word).form in (WITH_ING, PAST):
        stem = word.removesuffix("ing").removesuffix("ed")
        forms = [stem, f"{stem}e", stem[:-1] * (stem[-1:] == stem[-2:-1]), re.sub("i$", "y", stem)]
    elif language == ENGLISH:
        plurals = [f"{word}s", re.sub("([sxzho])$", r"\1es", word), re.sub("y$", "ies", word)] * _has_plural(
            word
        )
        forms = [singular(word)] if singular(word) != word else plurals
    else:
        forms = [word.removesuffix(one) + other for one, other in _NUMBER_ENDINGS if word.endswith(one)]
    listed = frequencies(language)
    known = [form for form in forms if form != word and form in listed and len(form) >= _SHORTEST_STEM]
    return sorted(known, key=listed.__getitem__)[-1:]


def are_forms_of_one_word(one: str, other: str) -> bool:
    """Folded, in English or Portuguese: `refunds` and `refunded`, `doação` and `doações`."""
    return any(
        one[:cut] == other[:cut] and _INFLECTION.fullmatch(one, cut) and _INFLECTION.fullmatch(other, cut)
        for cut in range(_SHORTEST_STEM, min(len(one), len(other)) + 1)
    )


def _frequency(word: str) -> float:
    return frequencies(ENGLISH).get(word, 0.0)


def _stems(word: str) -> Iterator[str]:
    """As they stand before `ed` and `ing`."""
    yield word.removesuffix("e")
    yield word + word[-1:]
    if word.endswith("y"):
        yield f"{word[:-1]}i"


def _plural_share(word: str) -> float:
    plurals = (f"{word}s", f"{word}es", f"{word[:-1]}ies" * word.endswith("y"))
    return max(map(_frequency, plurals)) / max(_frequency(word), _RAREST)


def _has_plural(word: str) -> bool:
    return _plural_share(word) > _HAS_PLURAL


def _verb_share(word: str) -> float:
    if (
        word in IRREGULAR_VERBS
        or word.endswith(("ize", "ify"))
        or (word.endswith("ate") and not _frequency(word))
    ):
        return 1.0
    past, going = (max(_frequency(stem + ending) for stem in _stems(word)) for ending in ("ed", "ing"))
    return (past + going) / max(_frequency(word) * (1 + _plural_share(word)), _RAREST)


def _is_adverb(word: str) -> bool:
    return not _has_plural(word) and not _verb_share(word) > _MAY_BE_VERB


def _is_adjective(word: str) -> bool:
    if _has_plural(word) or word.endswith("s") != word.endswith(("ous", "less")):
        return False
    if word.endswith("est") and _frequency(f"{word[:-3]}er") and not _verb_share(word):
        return True
    adverbs = (f"{word}ly", f"{word}ally", f"{word[:-1]}y" * word.endswith("le"), f"{word[:-1]}ily")
    if max(map(_frequency, adverbs)) > _HAS_ADVERB * max(_frequency(word), _RAREST):
        return True
    return word.endswith(_ADJECTIVE_ENDINGS)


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
