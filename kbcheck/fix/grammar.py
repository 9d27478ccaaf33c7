"""How common a word is in its language, and the little grammar that tells a key from a fragment."""

from __future__ import annotations

import math
from collections.abc import Collection, Iterable
from functools import cache

from kbcheck.note.words import fold


def word_set(text: str) -> frozenset[str]:
    return frozenset(text.split())


# A noun follows these.
DETERMINERS = word_set("""
    a an the my your our their its his her this these those each every any another
    o os as um uma meu minha meus minhas seu sua seus suas nosso nossa este esta esse essa cada
""")
PREPOSITIONS = word_set("""
    of for in on at with from by about into between without via
    de do da dos das em no na nos nas com para por pelo pela ao aos num numa sobre entre
""")

AUXILIARIES = word_set(
    "is are was were be been has have had can cannot could may might must should will would does"
)
# A verb follows the first kind, and is followed by the second.
BEFORE_VERBS = word_set("""
    to can cannot could may might must should will would do does not you we they it that which who then also
    never always please let's lets help helps this
""")
SINGULAR_DETERMINERS = word_set("a an another each every this")
CLAUSE_OPENERS = word_set(
    "as because how if once since that unless until what when where whether which while why"
)
OBJECT_OPENERS = DETERMINERS | word_set("it them you all how what")

# What the endings and the frequencies of English words would get wrong.
IRREGULAR_VERBS = word_set("""
    become begin bring buy choose cut draw drink eat fall feel forget grow hear hide hold keep lead leave lose
    meet pay read rise sell send sit speak spend stand teach throw understand wear win write
""")
IRREGULAR_PASTS = word_set("""
    began begun bought broke broken brought built chose chosen drawn driven eaten fell felt forgot forgotten
    found frozen grown heard held hidden kept known led left lost meant met paid ran seen sent sold spent
    taken taught thrown took understood won worn written wrote
""")
NO_PLURALS = word_set("analytics devops https kubernetes macos news series windows")
PLAIN_ADJECTIVES = word_set("""
    better bigger cheaper colder complex dirty due easier easy empty fast faster fewer fresh greater higher
    hotter ideal idle larger longer lower oldest ready safer shorter simpler single slower smaller worse wrong
""")
PLAIN_ADVERBS = word_set("""
    afterward afterwards ahead alone apart aside back firsthand forever forward halfway meantime overall plus
    today twice
""")

# A key can lose these stopwords and still say the same.
FILLERS = (DETERMINERS | PREPOSITIONS) - {"no", "between", "entre"} | word_set("""
    to and or as if that it i me we us you he she they them him am is are was were be been being
    do does did have has had can could will would should shall there what which who how when where why
    e ou que se eu voce ele ela eles elas sao ser esta estao tem ter posso pode como quando onde qual quais
""")

# The index keeps these, but they say how someone asks, not what about.
FUNCTION_WORDS = word_set("""
    able above across actually again against ago allow allows almost along already although always among
    another anybody anyone anything anyway anywhere around away because become becomes behind below beside
    besides both came cannot cant come comes currently describe describes didnt different doesnt doing done
    dont down during each easily eg either else enough ensure ensures etc even ever every everyone
    everything exactly example examples except far few find follow following follows further gave get gets
    getting give given gives go goes going gone gonna got having help helps hence herself himself however
    id ie im include included includes including inside instead isnt itself ive just kind kindly know knows
    later learn least less likely look looking looks lot lots made make makes making many maybe mean means
    much myself near need needed needing needs neither never nobody none nor nothing often once one ones
    only onto optional optionally other others otherwise outside per perhaps please pls possible provide
    provided provides put quite rather really refer regarding require required requires said same say says
    see seem seems several show shows shown simply since somebody someone something sometimes somewhere
    soon specific specified specify still such sure take takes tell tells thing things think though thus
    together told toward towards try trying two three four five six seven eight nine ten typically unless
    until upon use used uses using usually various versus via vs wanna want wanted wants way ways well went
    whatever whats whenever whereas whether while whom whose wish within without wonder wondering wont
    yet youre yourself whoever whichever wherever behalf regardless despite throughout therefore whereby
    youll theyll theyre weve youve thank thanks hello okay sorry obrigado obrigada ola
    abaixo acima alem algo alguem algum alguma algumas alguns apos antes assim atraves bem cada caso coisa
    contra dela dele deles depois desde dessa desse desta deste devem diga dizer dois duas durante enquanto
    estar exemplo faca fazem feita feito fica ficam ficar fora foram gostaria ha havia mesma mesmo nada
    nem nenhum nenhuma nessa nesse nesta neste nunca outras outros pois podem poderia porem pouco precisa
    preciso propria proprio qualquer quase saber seja sempre sendo sera seria sob tanto tao tres usa usando
    usar ver vez vezes causa vao esteve veja
    serao serem sejam devera deverao podera poderao possui possuem destes destas deste desses dessas demais
    apesar inclusive conforme mediante somente cujo cuja seguinte seguintes varios varias dentro
    tal tais daquele daquela junto cerca embora sido tera terao vem dispoe dispoem trouxe diversas diversos
    faco poe ponho traz trazem dura demora
""")

# These say little alone, but open a task: `make a claim`.
LIGHT_VERBS = word_set("find get give make need provide take tell use usar")

# Headings that any note could have.
STOCK_HEADINGS = word_set("""
    additional advanced background basic basics before begin conclusion conclusions considerations contents
    description details explanation faq faqs feedback further general info information intro introduction
    issues known limitations links next note notes options overview prerequisites reading reference references
    related requirements resources started step steps summary synopsis tips todo usage what why works
    conclusao contexto detalhes geral introducao notas observacoes passos referencias resumo visao
""")

# Words of any explanation. A name that opens with the first kind, or ends with the second, names no topic.
VAGUE_OPENERS = word_set("""
    active actual additional appropriate available basic broader certain clear common complete comprehensive
    correct corresponding critical current custom desired entire existing extended extra fifth final fourth
    fundamental general generic given important improved individual initial key later latest main minimal
    multiple necessary newer older original overall particular preferred previous proper recent recommended
    related relevant respective sample second separate significant similar simple single sixth sole special
    standard subsequent supported third typical underlying unique useful valid
    atual boa boas bom bons geral grande grandes importante maior maiores melhor melhores menor mesmo nova
    novas novo novos poucos primeira primeiro principais principal respectivas respectivos seguinte simples
    ultima ultimo unica unico
""")
VAGUE_NOUNS = word_set("""
    ability amount approach approaches array aspect aspects behavior benefit benefits capabilities case cases
    changes concept concepts considerations detail details documentation end experience fact feature features
    functionality guide guides implementation information instructions item items kind knowledge level list
    manner method methods number option options order output page part parts point process purpose questions
    reason reference references regard rest result results scenario scenarios section sections series set
    significance situation solution solutions step steps time topic topics tutorial type types understanding
    value values view
    exemplos fim fins forma inves maneira meio modo parte passo perguntas redor resto tipo
""")
# Alone, these only measure something else.
MEASURES = word_set("""
    day days fifteen fifty forty half hour hours hundred kg minute minutes ml month months ninety numbers
    seconds sixty thirty twelve twenty week weeks year years
    ano anos cinco dez dia dias hora horas mes meses minutos quatro segundos seis semana semanas sete vinte
    cem cinquenta doze nove oito oitenta quarenta quinze sessenta trinta
""")
VAGUE_VERBS = word_set("""
    achieve avoid continue develop ensure explore keep leave note open prevent proceed read review run
    separate set start stay understand view visit work
""")
STOCK_WORDS = STOCK_HEADINGS | VAGUE_OPENERS | VAGUE_NOUNS | VAGUE_VERBS | MEASURES


ENGLISH, PORTUGUESE = "en", "pt"

_SMALL = "small"  # the lists of the words met once in a million or more
_PER_BILLION = 1e9
_USUAL = (ENGLISH, PORTUGUESE, "es", "fr", "de", "it", "ca")
# Each list takes a moment to load, so these are tried only on a text that is in none of the usual ones.
_OTHER_LATIN = ("nl", "sv", "pl", "tr", "id")
_OTHER_SCRIPTS = ("ru", "uk", "bg", "el", "ar", "fa", "he", "hi", "bn", "ko")
_COMMONEST = 100
_FEWEST_SIGNS = 3
_FEWEST_WORDS_TO_LOOK_FURTHER = 15
_CLEAR_SHARE = 0.1  # of a text's first distinct words, among a language's commonest


@cache
def frequencies(code: str) -> dict[str, float]:
    """Each word's share of running text."""
    import wordfreq

    return wordfreq.get_frequency_dict(code, _SMALL)


def zipf(word: str, codes: Iterable[str]) -> float:
    """Log10 of the uses in a billion words, where it is commonest: 6 for `time`, 4 for `backup`, or 0."""
    folded = fold(word)
    frequency = max(_folded_frequencies(code).get(folded, 0.0) for code in codes)
    return math.log10(frequency * _PER_BILLION) if frequency else 0.0


@cache
def function_words(code: str) -> frozenset[str]:
    """For a language whose grammar is not listed, its commonest words stand in."""
    return FUNCTION_WORDS if code in (ENGLISH, PORTUGUESE) else FUNCTION_WORDS | _commonest(code)


def language_of(tokens: Collection[str]) -> str | None:
    """From a text's distinct folded tokens; None where they give no sign."""

    def signs(code: str) -> int:
        return len(_commonest(code).intersection(tokens))

    clear = max(_FEWEST_SIGNS, _CLEAR_SHARE * len(tokens))
    if signs(ENGLISH) >= 2 * clear:  # spares loading the other lists
        return ENGLISH
    best = max(_USUAL, key=signs)
    if signs(best) < clear and len(tokens) >= _FEWEST_WORDS_TO_LOOK_FURTHER:
        is_latin = 2 * sum(map(str.isascii, tokens)) > len(tokens)
        if 2 * sum(token in frequencies(best) for token in tokens) < len(tokens):
            best = max((best, *(_OTHER_LATIN if is_latin else _OTHER_SCRIPTS)), key=signs)
    return best if signs(best) >= _FEWEST_SIGNS else None


@cache
def _folded_frequencies(code: str) -> dict[str, float]:
    """The index folds accents, and people leave them out, so `versao` is as common as `versão`."""
    if code == ENGLISH:
        return frequencies(code)
    return {fold(word): frequency for word, frequency in reversed(frequencies(code).items())}


@cache
def _commonest(code: str) -> frozenset[str]:
    import wordfreq

    listed = wordfreq.top_n_list(code, _COMMONEST, _SMALL)
    if code not in (ENGLISH, PORTUGUESE):
        wordfreq.get_frequency_list.cache_clear()  # some megabytes each, and most are never used again
    return frozenset(fold(word) for word in listed if word.isalpha())
