"""What a word can be, guessed from how common its other forms are, such as `cached`."""

from __future__ import annotations

import re
from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

from kbcheck.note.words import fold
from kbcheck.suggest.phrases.grammar import (
    IRREGULAR_PASTS,
    IRREGULAR_VERBS,
    NO_PLURALS,
    PLAIN_ADJECTIVES,
    PLAIN_ADVERBS,
)
from kbcheck.suggest.phrases.language import ENGLISH, PORTUGUESE, frequencies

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
