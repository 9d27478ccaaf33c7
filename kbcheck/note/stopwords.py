"""The words that never reach the index, and those among them that a reader would miss."""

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
