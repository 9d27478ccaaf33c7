"""What the suggester knows of a language: how common a word is, its forms, and which words name no topic."""

from __future__ import annotations

import math
import re
from collections.abc import Collection, Iterable
from functools import cache, lru_cache

from kbcheck.note.words import fold

ENGLISH, PORTUGUESE = "en", "pt"


def word_set(text: str) -> frozenset[str]:
    return frozenset(text.split())


ARTICLES = word_set("a an the o os as um uma")
PREPOSITIONS = word_set("""
    of for in on at with from by about into between without via
    de do da dos das em no na nos nas com para por pelo pela pelos pelas ao aos num numa sobre entre
""")
DETERMINERS = ARTICLES | word_set("""
    my your our their its his her this these those each every any another
    meu minha meus minhas seu sua seus suas nosso nossa este esta esse essa cada
""")

# The index keeps these, but they say how someone asks or explains, and not what about.
EMPTY_WORDS = word_set("""
    able above across actually again against ago allow allows almost along already although always among
    another anybody anyone anything anyway anywhere around away because become becomes behalf behind below
    beside besides both came cannot cant come comes currently describe describes despite didnt different
    doesnt doing done dont down during each eg either else enough ensure ensures etc even ever every everyone
    everything except far few find follow following follows further gave get gets getting give given gives go
    goes going gone got having hello help helps hence however ie im include included includes including inside
    instead isnt itself ive know knows later learn least less likely look looking looks lot lots made make
    makes making many maybe mean means much myself near need needed needs neither never nobody none nor
    nothing often okay once one ones only onto optional other others otherwise outside per perhaps please
    possible provide provided provides put quite rather really refer regarding regardless require required
    requires said same say says see seem seems several show shown shows since somebody someone something
    sometimes somewhere soon sorry specific specified specify still such sure take takes tell tells thank
    thanks therefore thing things think though throughout thus together told toward towards try trying two
    three four five six seven eight nine ten unless until upon use used uses using various versus via vs want
    wanted wants way ways well went whatever whats whenever whereas wherever whether whichever while whoever
    whom whose wish within without wont yet youll youre yourself youve
    abaixo acima alem algo alguem algum alguma algumas alguns ambos apesar apos antes atraves bem cada caso
    cerca cinco coisa conforme contra cuja cujo dela dele deles demais dentro depois desde dessa dessas desse
    desses desta destas deste destes devem devera deverao devido diversas diversos dizer dois duas durante
    embora enquanto entretanto estar faca faco fazem feita feito fica ficam ficar fora foram gostaria ha havia
    inclusive junto mediante mesma mesmo nada nem nenhum nenhuma nessa nesse nesta neste nunca obrigada
    obrigado ola outras outros podem podera poderao poderia pois porem portanto possui possuem pouco precisa
    preciso propria proprio qualquer quase quatro saber seguinte seguintes seja sejam sempre sendo sera serao
    serem seria sido sob tais tal tanto tao tera terao tres usa usando usar varias varios veja vem ver vez
    vezes
""")

# Any note could have these, so they are no key alone or with each other.
STOCK_WORDS = word_set("""
    ability additional advanced amount approach aspect aspects available background basic basics begin case
    cases certain concept concepts conclusion considerations contents current day days description detail
    details example examples existing faq feature features functionality general guide hour hours important
    info information instructions intro introduction item items kind limitations links list main manner method
    methods minute minutes month months multiple note notes number option options overview page part parts
    prerequisites process purpose questions reason reference references related relevant result results
    scenario scenarios section sections seconds set situation started step steps summary text time tips todo
    topic topics type types usage value values week weeks works year years
    ambito ano anos aspecto aspectos conclusao contexto detalhes dia dias exemplo exemplos fim fins forma
    formas geral hora horas introducao inves maior maioria maneira meio mes meses minutos modo notas
    observacoes parte partes passo passos perguntas principais principal referencias resumo tipo tipos visao
""")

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
_INFLECTION = re.compile(r"(?:ies|ied|ing|ed|es|[sey]|oes|ao|ais|al|eis|el)$")


@cache
def _frequencies(language: str) -> dict[str, float]:
    """Return each folded word's share of running text. People leave accents out, as the index does."""
    import wordfreq

    listed = wordfreq.get_frequency_dict(language, _SMALL)
    return {fold(word): frequency for word, frequency in reversed(listed.items())}


def zipf(word: str, languages: Iterable[str]) -> float:
    """Return log10 of its uses in a billion words, where it is commonest: 6 for `time`, 4 for `backup`."""
    folded = fold(word)
    frequency = max(_frequencies(language).get(folded, 0.0) for language in languages)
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
    return EMPTY_WORDS if language in _NUMBERS else EMPTY_WORDS | _commonest(language)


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
    if not forms:
        forms = [
            word.removesuffix(singular) + plural for singular, plural in endings if word.endswith(singular)
        ]
    best = max(forms, key=lambda form: zipf(form, [language]), default="")
    commonness, own = zipf(best, [language]), zipf(word, [language])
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
