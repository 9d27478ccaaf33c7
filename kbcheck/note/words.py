"""What a word is, and which words never reach the index. Every scorer, rule and suggestion uses this."""

import re
import unicodedata

# The 289 words that Ulpia's `kb` drops (github.com/richard-wollyce/ulpia), English and Portuguese alike.
_DROPPED_BY_KB = """
    a about after agora ai ainda ali all also alta alto am an and any ao aos apenas aqui aquilo are
    as assim at ate bad baixa baixo be been before being best between big boa bom but by can certo
    cheio com como could curto da dar das de deve devo did do does dos e ela elas ele eles em entao
    entre era errado essa essas esse esses esta estao estas estava este estes estou eu false faz
    fazer first foi for from full good grande grandes had has have he her here high him his hoje how
    i if in into is isso isto it its ja just la large last let lets lhe like long longo low mais mas
    may me melhor menos meu meus might mim mine minha minhas more most muita muitas muito muitos
    must my na nao nas new next no nos nossa nossas nosso nossos not nova novas novo novos now num
    numa o of off old on onde or os ou our ours out outra outro over own para pela pelas pelo pelos
    pequena pequeno pior pode podemos por porque posso primeira primeiro proxima proximo quais qual
    quando quanta quantas quanto quantos que quem quer quero real ruim sao se sem ser seu seus shall
    she short should sim small so sobre some sou sua suas tambem te tem tenho ter teu than that the
    their theirs them then there these they this those through tinha to toda todas todo todos too
    true tua tudo ultima ultimo um uma umas under uns up us vai vamos vazio velha velho very voce
    voces vou was we were what when where which who why will with worst would yes you your yours
"""
STOPWORDS = frozenset(_DROPPED_BY_KB.split())

# Losing one of these turns a key into its opposite. `no` is also Portuguese for "in the".
NEGATIONS = frozenset({"not", "no", "nao", "sem"})

_QUALIFIERS = """
    after bad before best big false first full good high large last long low more most new next off old
    out over short small true under up worst
    alta alto baixa baixo boa bom certo cheio curto errado grande grandes longo mais melhor menos nova
    novas novo novos pequena pequeno pior primeira primeiro proxima proximo ruim ultima ultimo vazio
    velha velho
"""
# Stopwords that tell two keys apart: `long term memory` is not `short term memory`.
MEANINGFUL = NEGATIONS | frozenset(_QUALIFIERS.split())


_ASCII_TOKENS = bytes(
    ord(chr(code).lower()) if code < 128 and chr(code).isalnum() else ord(" ") for code in range(256)
)
# Accents fold on Latin and Greek letters only; elsewhere a mark spells the word.
_ACCENTED = "(?<=[a-z\u00df-\u02af\u0370-\u03ff\u1e00-\u1fff])[\u0300-\u036f]+"

# Normalising sorts each run of marks in quadratic time. No script stacks this many.
_LONG_RUN = 64
_PILE_OF_MARKS = rf"([^\w\x00-\x7f]{{{_LONG_RUN}}})[^\w\x00-\x7f]+"


class _Separators(dict[int, int]):
    """A `str.translate` table that turns all but letters, digits and spelling marks into spaces."""

    def __missing__(self, code: int) -> int:
        character = chr(code)
        is_selector = 0xFE00 <= code <= 0xFE0F or code >= 0xE0100
        is_mark = unicodedata.category(character) in ("Mn", "Mc") and not is_selector
        self[code] = code if character.isalnum() or is_mark else ord(" ")
        return self[code]


_SEPARATORS = _Separators()


def fold(text: str) -> str:
    """Return the text with case and accents set aside, whether it came composed or decomposed."""
    if text.isascii():
        return text.lower()
    if len(text) > _LONG_RUN:
        text = re.sub(_PILE_OF_MARKS, r"\1 ", text)
    decomposed = unicodedata.normalize("NFD", unicodedata.normalize("NFD", text).casefold())
    return unicodedata.normalize("NFC", re.sub(_ACCENTED, "", decomposed))


def tokens(text: str) -> list[str]:
    """Return the folded runs of letters and digits, with stopwords and single characters still in."""
    if not text.isascii():
        text = fold(text)
        if not text.isascii():
            return [run for run in text.translate(_SEPARATORS).split() if any(map(str.isalnum, run))]
    return text.encode().translate(_ASCII_TOKENS).decode().split()


def words(text: str, stopwords: frozenset[str] = STOPWORDS) -> tuple[str, ...]:
    """Return the words that the index keeps, in order, repeats included."""
    return tuple(
        [token for token in tokens(text) if token not in stopwords and (len(token) > 1 or token > "\x7f")]
    )
