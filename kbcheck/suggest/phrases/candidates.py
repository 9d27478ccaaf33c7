"""A note's own words and phrases, ranked by how likely people are to ask for it with them.

A term is worth more the more the note uses it, and less the more other notes do. The weights were chosen
on `sharc-rules`, `aws-docs` and `banking77`.
"""

from __future__ import annotations

import math
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from kbcheck.note.words import fold
from kbcheck.suggest.phrases.corpus import Corpus
from kbcheck.suggest.phrases.grammar import MEASURES, STOCK_WORDS
from kbcheck.suggest.phrases.language import ENGLISH, PORTUGUESE, zipf
from kbcheck.suggest.phrases.mentions import NAME, PIECE, STRETCH, TASK, Mention
from kbcheck.suggest.phrases.prose import PROSE, TITLE
from kbcheck.suggest.phrases.word_classes import may_stand_alone, other_forms, singular

# Zipf values. A word that is said once must be rare. One over `COMMON_ZIPF` must be in some note's title,
# where it scores already. An everyday word is never a key.
_RARE_ZIPF, COMMON_ZIPF, _EVERYDAY_ZIPF = 4.2, 4.45, 4.8
_OFF_TOPIC_COST = 0.7  # of a word at `COMMON_ZIPF`; it falls with the word's frequency

_PHRASE_APPEAL = {NAME: 0.8, TASK: 0.7, PIECE: 0.5, STRETCH: 0.25}
_FEWEST_FOR_A_STRETCH = 3  # passages
_LOOSE_WORD = 0.4  # one that is never seen to name a thing or a task
_THIRD_WORD = 0.35
_FORM_APPEAL = 0.3
_RIVALRY = 0.35  # the power of the note's share of all uses
_LEAST_PHRASE_SHARE = 0.05  # of all its uses; a phrase that most notes have comes from a template

OTHER_FORM = "another form of a word in the note"  # as an origin


class Candidate(NamedTuple):
    term: str
    text: str
    origin: str
    is_dwelt_on: bool  # it is in the title, a heading or the purpose, or in several sentences
    value: float
    is_whole: bool = True  # it names a thing or a task, and is no piece of something longer


class _Seen:
    """A term's mentions in one note."""

    def __init__(self, mention: Mention, origin: str) -> None:
        self.best = mention  # the one that reads best
        self.origin = origin  # of the first
        self.weight = 0.0
        self.passages = 0

    @property
    def is_dwelt_on(self) -> bool:
        return self.origin != PROSE or self.passages > 1


def candidates_of(corpus: Corpus, note_id: str) -> list[Candidate]:
    """The best first."""
    found: dict[str, Candidate] = {}
    for term, seen in _seen_in(corpus, note_id).items():
        if appeal := _phrase_appeal(seen) if " " in term else _word_appeal(corpus, note_id, seen):
            uses = max(corpus.own_uses(term, note_id), seen.weight) if term.count(" ") < 2 else seen.weight
            share = uses / (uses + corpus.uses_elsewhere(seen.best.term, note_id))
            if " " in term and share < _LEAST_PHRASE_SHARE:
                continue
            value = appeal * uses * share**_RIVALRY
            found[term] = Candidate(
                *_spelling(seen.best, term), seen.origin, seen.is_dwelt_on, value, seen.best.kind >= TASK
            )
    for form in list(_forms(corpus, note_id, found.values())):
        found.setdefault(form.term, form)
    return sorted(found.values(), key=lambda one: (-one.value, one.term))


def is_everyday(key: str) -> bool:
    return zipf(key, (ENGLISH, PORTUGUESE)) >= _EVERYDAY_ZIPF


def _seen_in(corpus: Corpus, note_id: str) -> dict[str, _Seen]:
    language = corpus.language(note_id)
    reader = corpus.reader(language)
    seen: dict[str, _Seen] = {}
    for passage in corpus.usage(note_id).passages:
        here = set()
        for mention in reader.mentions(passage.text):
            term = _matching_plural_too(mention.term) if language == ENGLISH else mention.term
            one = seen.get(term) or seen.setdefault(term, _Seen(mention, passage.origin))
            if (mention.kind, -len(mention.term)) > (one.best.kind, -len(one.best.term)):
                one.best = mention
            here.add(one)
        for one in here:
            one.weight += passage.weight
            one.passages += 1
    return seen


def _matching_plural_too(term: str) -> str:
    """A phrase matches inside a longer word, so `load balancer` answers `load balancers` as well."""
    return one if " " in term and term.startswith(one := singular(term)) else term


def _spelling(best: Mention, term: str) -> tuple[str, str]:
    """The term and its text, in the singular unless that reads badly, as `days of event` does."""
    is_linked = best.text.count(" ") > best.term.count(" ")
    if best.term != term and not is_linked and best.text.endswith("s"):
        return term, best.text[: len(term) - len(best.term)]
    return best.term, best.text


def _word_appeal(corpus: Corpus, note_id: str, seen: _Seen) -> float:
    """A word answers every off-topic question that has it, so it must be one that those seldom have."""
    word = seen.best
    commonness = corpus.zipf(word.text, note_id)
    if word.term in STOCK_WORDS:
        return 0.0
    if word.kind == PIECE and not may_stand_alone(word.text, corpus.language(note_id)):
        return 0.0
    if seen.origin == TITLE or word.term in corpus.title_words:
        return float(commonness < _EVERYDAY_ZIPF)
    if commonness > (COMMON_ZIPF if seen.is_dwelt_on else _RARE_ZIPF):
        return 0.0
    cost = _OFF_TOPIC_COST * math.pow(10, commonness - COMMON_ZIPF)
    return (_LOOSE_WORD if word.kind == PIECE else 1.0) / (1 + cost)


def _phrase_appeal(seen: _Seen) -> float:
    parts, kind = seen.best.term.split(), seen.best.kind
    if STOCK_WORDS.issuperset(parts) or parts[-1] in MEASURES or len(set(parts)) < len(parts):
        return 0.0
    if kind == STRETCH and seen.passages < _FEWEST_FOR_A_STRETCH:
        return 0.0
    return _PHRASE_APPEAL[kind] * (_THIRD_WORD if len(parts) > 2 else 1.0)


def _forms(corpus: Corpus, note_id: str, found: Iterable[Candidate]) -> Iterator[Candidate]:
    """`kb` does not stem, so the key `refund` misses a question about `refunds`."""
    for one in found:
        if one.is_dwelt_on and " " not in one.term:
            for form in other_forms(one.text, corpus.language(note_id)):
                if corpus.zipf(form, note_id) <= COMMON_ZIPF and fold(form) not in STOCK_WORDS:
                    yield Candidate(
                        fold(form), form, OTHER_FORM, True, one.value * _FORM_APPEAL, one.is_whole
                    )
