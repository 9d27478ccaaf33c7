"""Ways to say a dead or collapsed key so that the index keeps its meaning."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import NamedTuple

from kbcheck.note.keys import make_key
from kbcheck.note.meaning import lost_negation, lost_qualifiers
from kbcheck.note.model import DEAD, Key
from kbcheck.note.words import fold, tokens, words
from kbcheck.suggest.phrases.corpus import Corpus
from kbcheck.suggest.phrases.grammar import DETERMINERS, FILLERS, PREPOSITIONS, word_set
from kbcheck.suggest.phrases.language import ENGLISH, PORTUGUESE, SPANISH, is_word_in
from kbcheck.suggest.phrases.word_classes import ADJECTIVE, PAST, class_of


def _table(text: str) -> dict[str, str]:
    return {pair.split("=")[0]: pair.split("=")[1].replace("_", " ") for pair in text.split()}


# In capitals only: `us` and `it` are just stopwords.
_SPELT_OUT = _table("""
    C#=csharp F#=fsharp C++=cpp AI=artificial_intelligence IT=information_technology OS=operating_system
    US=usa I/O=input_output A/B=ab Q&A=faq R&D=research_and_development P&L=profit_and_loss R=rlang
""")
# None holds in every phrase (`high school`, `first aid`, `game over`), so the note must vouch for it.
_SYNONYMS = _table("""
    long=lengthy short=brief big=huge large=huge small=tiny high=elevated low=reduced new=fresh old=older
    first=initial last=latest next=upcoming best=optimal worst=poorest good=decent bad=poor full=complete
    false=spurious true=genuine before=prior_to after=following more=additional over=above under=below
    alto=elevado alta=elevada baixo=reduzido baixa=reduzida longo=prolongado curto=breve grande=enorme
    novo=recente nova=recente velho=antigo velha=antiga primeiro=inicial primeira=inicial ultimo=final
    ultima=final proximo=seguinte proxima=seguinte errado=incorreto certo=correto cheio=lotado
""")
_SURE_WORDINGS = {
    r"(?i)\blong[ -]term(?= \w)": "extended",
    r"(?i)\bshort[ -]term(?= \w)": "temporary",
    r"(?i)^over(?= [$€£]?\d)": "above",
    r"(?i)^under(?= [$€£]?\d)": "below",
}
# Also spelt as one word, with the same meaning. `make up` and `turn off` are not.
_ONE_WORD = word_set("""
    addon backup buyout carryover changeover checkin checkout checkup cleanup cutoff cutover dropoff failover
    followup handoff handover layover leftover lockout login logoff logon logout lookup markup optin optout
    payoff payout pickup plugin popup rollout rollover setup signin signoff signon signout signup startup
    stopover switchover takeout takeover timeout topup tradein tradeoff walkthrough warmup writeoff
""")
_AFTER_NO_IN_IDIOMS = "(?:doubt|longer|matter|more|one|problem|sir|thanks|way|wonder|worries)"
# Applied in order; the first that matches is used.
_NEGATIONS = {
    ENGLISH: (
        (r"\bcan['’]t\b|\bcan not\b", "cannot"),
        (r"\b(does|did|is|are|was|were|has|have|should|could|would) not(?= \w)", r"\1n't"),
        (r"\bwill not\b", "won't"),
        (r"\bnot found\b", "missing"),
        (r"\bnot (supported|verified|assigned|configured)\b", r"un\1"),
        (r"\bnot allowed\b", "forbidden"),
        (r"\b(?:do|must) not(?= \w)|\bnot(?= (?:to|arrived|delivered|received)\b)", "never"),
        (r"\bnot(?= \w+ing\b)", "isn't"),
        (r"\bno longer(?= \w+ing\b)", "stopped"),
        (r"\bno longer(?= \w+ed\b)", "formerly"),
        (rf"(?:\bwith )?\bno(?= \w)(?! {_AFTER_NO_IN_IDIOMS}\b)", "without"),
    ),
    PORTUGUESE: (
        (r"^n[aã]o(?: pode| deve)?(?= \w+[aei]r\b)", "proibido"),
        (r"\bsem(?= \w+[aei]r\b)", "dispensa"),
        (r"^sem(?= \w)", "ausência de"),
        (r"\bsem(?= \w)", "livre de"),
    ),
    SPANISH: ((r"\bno(?= \w+[aei]r\b)", "prohibido"),),
}
_PARTICLES = frozenset({"in", "on", "a", "i", "o", "e"})  # at a key's end: `log in`, `vitamin a`
_OPENS_AN_IDIOM = PREPOSITIONS - {"about", "sobre"} | {"sao"}  # `on call`, `por favor`, `são paulo`
_ENDINGS = frozenset({"s", "d", "m", "ll", "re", "ve"})  # after an apostrophe


class Rewrite(NamedTuple):
    text: str
    origin: str
    is_cut: bool = False  # only the word that survived


def loses_meaning(key: Key, stopwords: frozenset[str]) -> bool:
    """Whether the words that the index keeps say less than the key does."""
    parts, kept = tokens(key.text), set(key.words)
    endings = _ENDINGS if re.search("['’]", key.text) else ()
    if any(part not in kept and part not in FILLERS and part not in endings for part in parts):
        return True
    if len(parts) == 2 and parts[0] in _OPENS_AN_IDIOM and parts[0] not in kept:
        return True
    written = key.text.split()
    if (
        len(written) > 1
        and all(part.istitle() for part in written)
        and not (kept and parts[0] in DETERMINERS)
    ):
        return True  # a name, such as `Will Smith`
    has_symbol = bool(re.search(r"[#+&%$€£=]", key.text))
    capitals = [fold(part) for part in key.text.split() if len(part) > 1 and part.isupper()]
    is_abbreviated = not kept.issuperset(capitals) and (len(parts) == 1 or not key.text.isupper())
    return has_symbol or is_abbreviated or (bool(kept) and parts[-1] in _PARTICLES)


def rewrites_of(key: Key, note_id: str, corpus: Corpus, stopwords: frozenset[str]) -> Iterator[Rewrite]:
    """Best first. Each is live, and keeps any negation."""
    for rewrite in _proposals(key, note_id, corpus, stopwords):
        new = make_key(rewrite.text, stopwords)
        is_changed = new.kind != DEAD and (key.kind == DEAD or new.term != key.term)
        if is_changed and not lost_negation(rewrite.text, stopwords):
            yield rewrite


def _proposals(key: Key, note_id: str, corpus: Corpus, stopwords: frozenset[str]) -> Iterator[Rewrite]:
    parts = key.text.split()
    spelt = [_SPELT_OUT.get(part if part.isalpha() else part.upper(), part) for part in parts]
    language = corpus.languages.of(parts)
    if negation := lost_negation(key.text, stopwords):
        if negation in ("nao", "sem"):
            language = PORTUGUESE
        elif negation != "no":
            language = ENGLISH
        elif corpus.language_of(note_id) == PORTUGUESE and (
            is_word_in(PORTUGUESE, key.term) or _is_said_in(key.text, note_id, corpus)
        ):
            return  # `no checkout` may well be "in the checkout"
        yield from _negated(" ".join(spelt), language, negation)
    elif spelt != parts:
        yield Rewrite(" ".join(spelt), "spelt out, since the index drops symbols and such short words")
    elif key.kind == DEAD and key.term and not loses_meaning(key, stopwords):
        survivor = next(part for part in re.split(r"[\s'’/-]+", key.text) if words(part, stopwords))
        if key.term not in corpus.languages.function_words:
            yield Rewrite(survivor.strip("?!.()"), "the word that the index keeps; no meaning goes", True)
    elif key.term:
        yield from _as_one_word(key.text, note_id, corpus)
        if key.kind == DEAD:
            yield from _in_context(key, note_id, corpus)
        for pattern, word in _SURE_WORDINGS.items():
            if re.search(pattern, key.text):
                yield Rewrite(re.sub(pattern, word, key.text), "said with a word that the index keeps")
        for rewrite in _with_synonyms(parts, lost_qualifiers(key.text, stopwords)):
            if _is_said_in(rewrite.text, note_id, corpus):
                yield rewrite


def _as_one_word(text: str, note_id: str, corpus: Corpus) -> Iterator[Rewrite]:
    parts = re.split(r"[\s-]+", text)
    joined = "".join(parts)
    if len(parts) == 2 and (joined.lower() in _ONE_WORD or _is_said_in(joined, note_id, corpus)):
        yield Rewrite(joined, "written as one word")


def _is_said_in(text: str, note_id: str, corpus: Corpus) -> bool:
    wanted, prose = f" {' '.join(tokens(text))} ", corpus.prose[note_id]
    return any(wanted in f" {' '.join(tokens(line))} " for line in (*prose.headings, *prose.sentences))


def _negated(text: str, language: str, negation: str) -> Iterator[Rewrite]:
    origin = f"`{negation}` said with a word that the index keeps"
    plain_not = re.search(r"(?i)\bnot (\w+)", text)
    if plain_not and class_of(word := plain_not[1].lower()).form in (ADJECTIVE, PAST):
        if is_word_in(ENGLISH, f"un{word}"):
            yield Rewrite(text.replace(plain_not[0], f"un{plain_not[1]}", 1), origin)
        elif class_of(word).form == ADJECTIVE and text.lower() == f"not {word}":
            yield Rewrite(f"non-{plain_not[1]}", origin)
    for pattern, replacement in _NEGATIONS.get(language, ()):
        if re.search(pattern, text, re.IGNORECASE):
            yield Rewrite(re.sub(pattern, replacement, text, flags=re.IGNORECASE), origin)
            return


def _with_synonyms(parts: list[str], lost: frozenset[str]) -> Iterator[Rewrite]:
    if lost and lost <= _SYNONYMS.keys():
        text = " ".join(_SYNONYMS[fold(part)] if fold(part) in lost else part for part in parts)
        dropped = " and ".join(f"`{word}`" for word in sorted(lost))
        if lost.isdisjoint(tokens(text)):
            yield Rewrite(text, f"{dropped} said as the note's own text says it")


def _in_context(key: Key, note_id: str, corpus: Corpus) -> Iterator[Rewrite]:
    """The key with the word that follows it in the note: `long context window`."""
    wanted, prose = fold(key.text).split(), corpus.prose[note_id]
    followers: dict[str, int] = {}
    for sentence in (*prose.headings, *prose.sentences):
        found = corpus.reader.tokens(sentence)
        for at in range(len(wanted), len(found)):
            is_next = found[at].term and not (found[at].opens or found[at - 1].closes)
            if is_next and [token.folded for token in found[at - len(wanted) : at]] == wanted:
                followers[found[at].text] = followers.get(found[at].text, 0) + 1
    if followers and followers[best := max(followers, key=followers.__getitem__)] > 1:
        yield Rewrite(f"{key.text} {best}", "as the note's own text goes on")
