"""What a note of ordinary prose is about: the things that it names, and the tasks that it explains."""

from __future__ import annotations

import math
import re
from collections import Counter
from collections.abc import Iterator
from functools import cache, cached_property, partial
from typing import NamedTuple

from kbcheck.note.model import Note
from kbcheck.suggest.phrases.corpus import Corpus, Usage
from kbcheck.suggest.phrases.distinctive import Contrast
from kbcheck.suggest.phrases.grammar import STOCK_WORDS, VAGUE_NOUNS, VAGUE_VERBS, WEAK_HEADS, is_fragment
from kbcheck.suggest.phrases.language import ENGLISH, EVERYDAY_ZIPF, PORTUGUESE, SPECIAL_ZIPF, TECHNICAL_ZIPF
from kbcheck.suggest.phrases.prose import HEADING, PROSE, PURPOSE, TITLE, plain
from kbcheck.suggest.phrases.word_classes import (
    ADJECTIVE,
    ADVERB,
    BARE,
    PAST,
    WITH_ING,
    WITH_S,
    class_of,
    is_portuguese_verb,
    singular,
)

# The note dwells on it; it names it in passing, beside a word of its topic; it merely has it.
SURE, FAIR, SPARE = range(3)

# A mention in the title, the purpose or a heading counts as this many sentences.
_WEIGHTS = {TITLE: 4, PURPOSE: 1, HEADING: 2}
_TOPIC_WORDS = 4
_SHORT_NOTE = 12  # sentences; in a note no longer, whatever is named once matters
# The least rarity, where 0.5 is a term that the square root of the notes have.
_RARE_PHRASE, _RARE_WORD, _RARE_TOPIC = 0.55, 0.5, 0.2
_CENTRAL = 0.4  # the least centrality of a key that is on the note's subject
# Mentions that a phrase needs beyond the usual.
_WEAK_PENALTY = 2  # `card name`
_VAGUE_PENALTY = 4  # `payment method`
_ASIDE_PENALTY = 3  # one that is not central
_UNNAMED_SHARE = 0.3  # of its weight, for a word that was never seen as a name
_TASK_WEIGHT = 2.0  # as a phrase named once on the topic
_TASK = re.compile(r"(?i)(?:^|\bhow |\bwant |\bneed )to (\w+) (an? |the |your |)(\w[\w -]*)")


class Subject(NamedTuple):
    term: str
    text: str
    weight: float
    result: int


class Subjects:
    def __init__(self, corpus: Corpus, contrast: Contrast, note_id: str, note: Note) -> None:
        self._corpus = corpus
        self._contrast = contrast
        self._rarity = cache(partial(contrast.rarity, note_id))
        self._prose = corpus.prose[note_id]
        self._purpose = plain(note.purpose)
        self._title_words = set(map(singular, note.title_words))
        # Not its keys, or each run would vouch for more in the next.
        self._declared = self._title_words.union(map(singular, note.purpose_words))
        self._has_grammar = corpus.language_of(note_id) in (ENGLISH, PORTUGUESE)
        self._usage = Usage()
        self._origins: dict[str, str] = {}
        header = [(TITLE, plain(note.title.replace("`", ""))), (PURPOSE, self._purpose)]
        for origin, text in (*header, *((HEADING, heading) for heading in contrast.own_headings(note_id))):
            mentions = list(corpus.reader.mentions(text.lower() if text.istitle() else text))
            self._usage.add(mentions, _WEIGHTS[origin])
            for mention in mentions:
                self._origins.setdefault(singular(mention.term), origin)
        self._usage.update(corpus.usage(note_id))
        self._counts: Counter[str] = Counter()  # singular and plural together
        self._namings: Counter[str] = Counter()
        for term, uses in self._usage.uses.items():
            self._counts[singular(term)] += uses
            self._namings[singular(term)] += self._usage.as_name[term]
        # The mentions that are more than chance, which a longer note has more room for.
        self._enough = 1 + math.log(max(len(self._prose.sentences) / _SHORT_NOTE, 1))

    def __iter__(self) -> Iterator[Subject]:
        for term, text in self._names.items():
            if " " not in term:
                yield self._subject(term, text, self._word_standing(term, text))
            # A phrase matches by substring, so its singular finds the plural too.
            elif singular(term) == term or singular(term) not in self._names or singular(term) not in term:
                yield self._subject(term, text, self._phrase_standing(term, text))
        yield from self._tasks()
        for term in self._usage.uses:
            if " " not in term and term not in self._names and not is_fragment(term):
                text = self._usage.spelling(term)
                if not self._corpus.is_common(text) and class_of(term).form != ADVERB:
                    is_verb = class_of(term).is_mostly_verb or is_portuguese_verb(text)
                    share = _UNNAMED_SHARE * self._corpus.languages.oddness(text) / (2 if is_verb else 1)
                    yield Subject(term, text, self._weight(term) * share, SPARE)

    def is_on_topic(self, term: str) -> bool:
        return not self._topic.isdisjoint(map(singular, term.split()))

    def origin_of(self, term: str) -> str:
        return self._origins.get(singular(term), PROSE)

    @cached_property
    def _names(self) -> dict[str, str]:
        spelt = ((term, self._usage.spelling(term)) for term in self._usage.as_name)
        return {
            term: text
            for term, text in spelt
            if not self._is_loose(term, text) and not self._may_hold_a_verb(term)
            if " " in term or self._corpus.languages.zipf(text) < EVERYDAY_ZIPF
        }

    @cached_property
    def _topic(self) -> set[str]:
        """The few nouns that the note is most about, in the singular."""
        rarity = self._rarity
        in_names = dict.fromkeys(singular(word) for term in self._names for word in term.split())
        nouns = [
            word
            for word in in_names
            if word not in STOCK_WORDS and (word not in WEAK_HEADS or word in self._title_words)
            if rarity(word) > _RARE_TOPIC
            if class_of(word).form not in (ADJECTIVE, PAST)
        ]
        nouns.sort(key=lambda word: -self._counts[word] * rarity(word))
        return {*nouns[:_TOPIC_WORDS], *self._title_words.intersection(nouns)}

    def _is_loose(self, term: str, text: str) -> bool:
        """A vague noun can end a name that the note keeps using."""
        others, _, head = text.rpartition(" ")
        is_settled = others and head in VAGUE_NOUNS and self._namings[singular(term)] > _VAGUE_PENALTY
        return is_fragment(others if is_settled else text)

    def _may_hold_a_verb(self, term: str) -> bool:
        """As `the repository appears` does. A word that is mostly a verb must be seen as a noun."""
        parts, contrast = term.split(), self._contrast
        if not self._has_grammar:
            return bool(parts[1:]) and self._usage.as_name[term] == 1
        head, opening = class_of(parts[-1]), class_of(parts[0])
        if head.is_mostly_verb and head.form == WITH_S and parts[1:] and self._usage.as_name[term] == 1:
            return True
        is_doubtful = head.is_often_verb if head.form == WITH_S else head.is_mostly_verb and head.form == BARE
        if is_doubtful and singular(parts[-1]) not in contrast.nouns:
            return True
        return opening.is_mostly_verb and opening.form == BARE and parts[0] not in contrast.after_articles

    @cached_property
    def _most_uses(self) -> int:
        return max([1, *map(self._counts.__getitem__, self._topic)])  # 0 for a part of a hyphenated word

    def _centrality(self, term: str) -> float:
        """How much the note uses the term's main word, from 0 to 1 for as much as any word of its topic."""
        uses = max(map(self._counts.__getitem__, self._telling_words(term)), default=0)
        return min(uses / self._most_uses, 1)

    def _telling_words(self, term: str) -> list[str]:
        return [singular(word) for word in term.split() if self._rarity(word) > _RARE_TOPIC]

    def _subject(self, term: str, text: str, result: int) -> Subject:
        """Much that a note keeps naming is only its example. Its author's own header says what it is for."""
        is_declared = (
            not self._declared.isdisjoint(self._telling_words(term)) or self.origin_of(term) == HEADING
        )
        return Subject(term, text, self._weight(term), result if is_declared else max(result, FAIR))

    def _weight(self, term: str) -> float:
        on_topic = sum(singular(word) in self._topic for word in term.split())
        return (self._counts[singular(term)] + on_topic + self._centrality(term)) * self._rarity(term)

    def _word_standing(self, word: str, text: str) -> int:
        corpus, base = self._corpus, singular(word)
        is_dull = base in STOCK_WORDS or base in WEAK_HEADS or corpus.is_common(text)
        if is_dull or self._rarity(word) <= _RARE_WORD:
            return SPARE
        count, zipf = self._counts[base], max(map(corpus.languages.zipf, (text, singular(text))))
        best = SURE if 2 * self._usage.uses[word] + (word == base) > count else FAIR  # its commoner form
        centrality, is_special = self._centrality(word), zipf < SPECIAL_ZIPF
        if base in self._topic and base in self._origins and count > self._enough + _WEIGHTS[HEADING]:
            return best if centrality >= (_CENTRAL if is_special else 1) else FAIR if is_special else SPARE
        needed = self._enough + (0 if zipf < TECHNICAL_ZIPF else 1)
        if not is_special or class_of(word).form == WITH_ING or count < needed:
            return SPARE
        is_technical = zipf < TECHNICAL_ZIPF or base in self._topic
        return best if is_technical and centrality >= _CENTRAL and count > needed + 1 else FAIR

    def _phrase_standing(self, term: str, text: str) -> int:
        count = self._counts[singular(term)]
        parts = list(map(singular, term.split()))
        is_anothers = singular(term) in self._contrast.titles and not self._title_words.issuperset(parts)
        if is_anothers or self._rarity(term) <= _RARE_PHRASE:
            return SPARE
        on_topic = self.is_on_topic(term)
        is_compound = len(text.split()) == len(parts) and all(
            class_of(word).form in (BARE, WITH_S) for word in parts
        )
        count -= _VAGUE_PENALTY if parts[-1] in VAGUE_NOUNS else _WEAK_PENALTY * (parts[-1] in WEAK_HEADS)
        # Words that only open a longer name, as `default payment` does, are seldom named alone.
        evidence = min(count, 2 * self._namings[singular(term)] - 1)
        is_headed = self.origin_of(term) in (TITLE, HEADING)
        centrality = self._centrality(term)
        is_central = centrality >= _CENTRAL and (on_topic or is_headed)
        if parts[-1] in WEAK_HEADS and not is_headed and self._title_words.isdisjoint(parts):
            return FAIR if is_central and count > 0 else SPARE
        # A heading, and being all nouns, each count as a mention.
        if evidence + is_headed + is_compound > self._enough + 1 + (0 if is_central else _ASIDE_PENALTY):
            return SURE
        is_fair = count > self._enough + (not is_central) or (
            is_central
            and (is_compound or parts[-1] in self._topic)
            and count + is_compound >= self._enough - 1
        )
        return FAIR if is_fair and count > 0 else SPARE

    def _tasks(self) -> Iterator[Subject]:
        """`rotate a token`, from `To rotate a token, …`."""
        reader = self._corpus.reader
        for sentence in (self._purpose, *self._prose.sentences):
            for written_verb, article, rest in _TASK.findall(sentence):
                (verb,) = reader.tokens(written_verb)
                if not verb.term or verb.folded in VAGUE_VERBS or not class_of(verb.folded).may_be_verb:
                    continue
                for term, text, is_name in reader.mentions(f"the {rest}"):
                    is_object = is_name and rest.lower().startswith(text) and not is_fragment(text)
                    if is_object and singular(term).split()[-1] in self._topic:
                        yield Subject(
                            f"{verb.term} {term}", f"{verb.text} {article.lower()}{text}", _TASK_WEIGHT, FAIR
                        )
