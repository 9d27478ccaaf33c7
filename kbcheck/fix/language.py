"""What the suggester knows of a language: how common a word is, its forms, and which words name no topic."""

import math
import re
import tomllib
from collections.abc import Collection
from functools import cache, lru_cache
from pathlib import Path

from kbcheck.note.words import fold

ENGLISH, PORTUGUESE = "en", "pt"

_LISTS = tomllib.loads(Path(__file__).with_name("words.toml").read_text("utf-8"))
WORDS = {name: frozenset(text.split()) for name, text in _LISTS.items()}
PREPOSITIONS, DETERMINERS = WORDS["prepositions"], WORDS["articles"] | WORDS["determiners"]

_SMALL = "small"  # wordfreq's lists of the words that are met once in a million or more
_USUAL_LANGUAGES = (ENGLISH, PORTUGUESE, "es", "fr", "de", "it", "ca")
# Each list takes a moment to load, so these are tried only on a text that is in none of the usual ones.
_OTHER_LANGUAGES = ("nl", "sv", "pl", "tr", "id", "ru", "uk", "bg", "el", "ar", "fa", "he", "hi", "bn", "ko")
_COMMONEST = 100
_FEWEST_SIGNS = 3  # a language's commonest words in a text, for the text to be in that language

_SHORTEST_STEM = 3  # `gps` is no plural of `gp`
# The endings of a singular and its plural.
_NUMBERS = {
    ENGLISH: (("", "s"), ("y", "ies"), ("s", "ses"), ("x", "xes"), ("ch", "ches"), ("sh", "shes")),
    PORTUGUESE: (("", "s"), ("ão", "ões"), ("l", "is"), ("m", "ns"), ("r", "res"), ("z", "zes")),
}
_PARTICIPLES = {ENGLISH: re.compile(r"(?:[^e]ed|..ing)$"), PORTUGUESE: re.compile(r"..[ai]d[ao]s?$")}
_INFLECTION = re.compile(r"(?:ies|ied|ing|ed|es|[sey]|oes|ao|ais|al|eis|el)$")


@cache
def _frequencies(language: str) -> dict[str, float]:
    """Return each folded word's share of running text. People leave accents out, as the index does."""
    import wordfreq

    listed = wordfreq.get_frequency_dict(language, _SMALL)
    return {fold(word): frequency for word, frequency in reversed(listed.items())}


@lru_cache(1 << 15)
def zipf(word: str, *languages: str) -> float:
    """Return log10 of its uses in a billion words, where it is commonest: 6 for `time`, 4 for `backup`."""
    frequency = max(_frequencies(language).get(fold(word), 0.0) for language in languages)
    return math.log10(frequency * 1e9) if frequency else 0.0


@cache
def _commonest(language: str) -> frozenset[str]:
    import wordfreq

    listed = wordfreq.top_n_list(language, _COMMONEST, _SMALL)
    wordfreq.get_frequency_list.cache_clear()  # Each list takes megabytes, and most are not used again.
    return frozenset(fold(word) for word in listed if word.isalpha())


@cache
def empty_words(language: str) -> frozenset[str]:
    """Return the words that name no topic. In a language with no list here, its commonest words stand in."""
    return WORDS["empty"] if language in _NUMBERS else WORDS["empty"] | _commonest(language)


def language_of(tokens: Collection[str]) -> str | None:
    """Return the language of a text with these distinct folded tokens, or None if they give no sign."""

    def signs(language: str) -> int:
        return len(_commonest(language).intersection(tokens))

    if signs(ENGLISH) >= max(len(tokens) / 5, _FEWEST_SIGNS):
        return ENGLISH
    best = max(_USUAL_LANGUAGES, key=signs)
    if signs(best) < _FEWEST_SIGNS * 2 < len(tokens) / 2:
        best = max((best, *_OTHER_LANGUAGES), key=signs)
    return best if signs(best) >= _FEWEST_SIGNS else None


@lru_cache(1 << 12)
def other_number(word: str, language: str) -> str | None:
    """Return the word's plural or singular, if the language has one that is not far rarer or commoner."""
    endings = _NUMBERS.get(language, ())
    forms = [word.removesuffix(plural) + singular for singular, plural in endings if word.endswith(plural)]
    forms = forms or [word.removesuffix(short) + long for short, long in endings if word.endswith(short)]
    best = max(forms, key=lambda form: zipf(form, language), default="")
    commonness, own = zipf(best, language), zipf(word, language)
    # `diabetes` is no plural, and `news` is not the plural of `new`.
    is_form = commonness and (abs(commonness - own) < 1 or not own)
    return best if is_form and min(len(best), len(word)) >= _SHORTEST_STEM else None


def stem(word: str) -> str:
    """Return what the folded forms of a word share: `refund` for `refunds` and `refunded`."""
    cut = _INFLECTION.sub("", word)
    return cut if len(cut) >= _SHORTEST_STEM else word


def is_verb_or_adverb(word: str, language: str) -> bool:
    """Return whether the folded word's ending shows that it names nothing: `promptly`, `realizam`."""
    if language == ENGLISH:
        return word.endswith("ly") and not word.endswith(("ply", "mily", "bly", "maly", "italy"))
    if language != PORTUGUESE:
        return False
    frequency = _frequencies(PORTUGUESE).get
    verb = re.fullmatch(r"(.{2,}[aei])(?:r|rem|m|ram|ndo|va|vam)|(.{2,})ou", word)
    if verb and frequency(f"{verb[1] or verb[2] + 'a'}ndo"):
        return True
    # The plural of the verb `realiza` is `realizam`, and that of the noun `pesquisa` is `pesquisas`.
    is_present = word.endswith(("a", "e")) and frequency(f"{word}m", 0.0) > 2 * frequency(f"{word}s", 0.0)
    return is_present or word.endswith("mente")


def is_participle(word: str, language: str) -> bool:
    """Return whether the folded word ends as `enabled`, `applying` and `aprovadas` do."""
    return language in _PARTICIPLES and _PARTICIPLES[language].search(word) is not None
