"""Probes: what someone might type to find a note, and how likely each is. They come from the note alone."""

import sys
from collections import Counter
from collections.abc import Collection, Iterable
from enum import Enum
from functools import cached_property, lru_cache
from itertools import chain, pairwise
from math import fsum
from operator import mul
from typing import NamedTuple
from zlib import crc32

from kbcheck.fleet.fleet import Fleet
from kbcheck.fleet.layout import stem_of
from kbcheck.note.model import DEAD, Note
from kbcheck.note.prose import Block, BlockKind, read_blocks, split_sentences, visible
from kbcheck.note.words import words
from kbcheck.search.keyword_index import KeywordIndex, Words

# The weights follow how often each sort of term occurs in the questions of the benchmarks' fleets.
# Their unit is a key that a writer chose, expecting it to be asked.
_COPIED_KEY = 0.2  # a key on a line that was only copied out of the text
_WRITERS_WORDS = 0.3  # of the words on a writer's line, at least so many are not in the text
_SHORT_LINE, _FULL_LINE = 16, 24  # keys; a short line was chosen, even if the text has all its words
_ONE_USE = 0.3  # a word that the text uses once; each further use, or a heading, adds more than the last
_GROWTH = 1.5
_MOST_USES = 4  # a long text repeats many words, and is not about all of them
_NAME = 3.0  # a word of the title or the file name; half of that if the text never uses it
_FURTHER_WORD = 0.3  # a phrase is seldom asked whole

_NOISE = 0.4  # of the floor: what some other note scores on the rest of a real question
_ROOT_LETTERS = 5  # words that begin alike count as forms of one word, in any language
_MOST_TEXT_WORDS = 40
_RUN = 4  # words of a sentence in one probe
_HELD_ITEMS = 2000


def root_of(word: str) -> str:
    return word[:_ROOT_LETTERS]


def rarity(term: Words) -> float:
    """Return how often the term is asked whole, beside a single word."""
    return _FURTHER_WORD ** (len(term) - 1)


class NoteText:
    """The words of a note's body."""

    def __init__(self, blocks: Iterable[Block], stopwords: frozenset[str]) -> None:
        sentences: list[Words] = []
        self.headings: set[str] = set()
        self.code: list[str] = []
        for kind, text in blocks:
            if kind is BlockKind.CODE:
                self.code += words(text, stopwords)
                continue
            sentences += _sentence_words(text, stopwords)
            if kind is BlockKind.HEADING:
                self.headings.update(sentences[-1])
        self.sentences = list(dict.fromkeys(filter(None, sentences)))  # headings too

    @cached_property
    def counts(self) -> Counter[str]:
        """How often each word is used, in code as well."""
        return Counter(chain(self.code, *self.sentences))

    @cached_property
    def roots(self) -> Counter[str]:
        return Counter(sys.intern(word[:_ROOT_LETTERS]) for word in chain(self.code, *self.sentences))

    @cached_property
    def pairs(self) -> Counter[tuple[str, str]]:
        """Neighbouring words, by which a passage is known again after it was moved and touched up."""
        return Counter(chain.from_iterable(map(pairwise, self.sentences)))

    @cached_property
    def _joined(self) -> str:
        """The sentences, with a space on each side of every word. It takes a tenth of the room of `pairs`."""
        return "\n".join(f" {'  '.join(sentence)} " for sentence in self.sentences)

    def uses(self, term: Words) -> int:
        """Return how often the text has the word or the phrase."""
        if not term[1:]:
            return self.counts[term[0]]
        return min(self._joined.count(f" {first}  {second} ") for first, second in pairwise(term))

    def mentions(self, word: str) -> int:
        """Return how often the text has the word in any form, up to the number that still matters."""
        return min(self.roots[root_of(word)], _MOST_USES)


@lru_cache(_HELD_ITEMS)  # most blocks are the same on both sides of a change
def _sentence_words(block: str, stopwords: frozenset[str]) -> list[Words]:
    """A change to many notes holds all their text at once, so each word is stored once."""
    return [
        tuple(map(sys.intern, words(sentence, stopwords))) for sentence in split_sentences(visible(block))
    ]


class Source(Enum):
    KEY = "key"
    TITLE = "title"  # or the file name
    TEXT = "text"


class Probe(NamedTuple):
    """A question whose right answer is the note that it was made from."""

    question: str
    words: Words  # those that are scored, before aliases
    weight: float  # how often it is asked, beside the note's other probes
    source: Source
    sentence: Words = ()  # where one of `sentence_probes` was taken from


class Profile:
    """What a note says that it is about. Its text is read when it is first needed."""

    def __init__(self, fleet: Fleet, note_id: str, note: Note | None = None) -> None:
        """`note` stands for a header that is not written yet."""
        self._fleet = fleet
        self.note_id = note_id
        self.note = note or fleet.note(note_id)
        self.keys = {tuple(key.words): key.text for key in self.note.keys if key.kind != DEAD}
        self.name = {*self.note.title_words, *words(stem_of(note_id), fleet.stopwords)}

    @cached_property
    def text(self) -> NoteText:
        fleet = self._fleet
        if self.note_id not in fleet.paths:
            return NoteText((), fleet.stopwords)
        lines = fleet.lines(fleet.paths[self.note_id])
        return NoteText(read_blocks(lines, fleet.note(self.note_id)), fleet.stopwords)

    @cached_property
    def terms(self) -> set[Words]:
        """The words and phrases that the search by keys knows the note by."""
        return {*self.keys, *((word,) for word in (*self.name, *self.note.purpose_words))}

    @cached_property
    def authorship(self) -> float:
        """How far a writer chose the keys, from 1 down to the weight of a line copied from the text."""
        own_words = (1 - key_support(self)) / _WRITERS_WORDS
        brevity = (_FULL_LINE - len(self.keys)) / (_FULL_LINE - _SHORT_LINE)
        return min(max(_COPIED_KEY, own_words, brevity), 1.0)

    @cached_property
    def _term_roots(self) -> set[str]:
        return set(map(root_of, chain(*self.terms)))

    def has_form_of(self, word: str) -> bool:
        """Return whether the text, a key or the name has the word in some form."""
        return root_of(word) in self._term_roots or self.text.mentions(word) > 0

    def key_weight(self, term: Words) -> float:
        """Return what the term weighs for being a key, apart from its place in the text and the title."""
        return self.authorship * rarity(term) if term in self.keys else 0.0

    def probe(self, term: Words) -> Probe:
        """Return the term as a probe of this note. It weighs nothing if the note never has it."""
        is_word = len(term) == 1
        uses = self.text.uses(term) + (is_word and term[0] in self.text.headings)
        weight, source = _ONE_USE * min(uses, _MOST_USES) ** _GROWTH, Source.TEXT
        if is_word and term[0] in self.name:
            weight, source = weight + (_NAME if self.text.mentions(term[0]) else _NAME / 2), Source.TITLE
        weight *= rarity(term)
        if term in self.keys:
            return Probe(self.keys[term], term, weight + self.key_weight(term), Source.KEY)
        return Probe(" ".join(term), term, weight, source)


def probes_of(profile: Profile) -> list[Probe]:
    """Return the note's keys, the words of its name and those that its text uses most, as probes."""
    most_used = [(word,) for word, _ in profile.text.counts.most_common(_MOST_TEXT_WORDS)]
    return [probe for probe in map(profile.probe, sorted({*profile.terms, *most_used})) if probe.weight]


def sentence_probes(profile: Profile) -> list[Probe]:
    """Return a seeded sample of runs of words, for a search by text, where one word says too little."""
    runs = {
        sentence[at : at + _RUN]: sentence
        for sentence in profile.text.sentences
        for at in range(0, max(len(sentence) - _RUN // 2, 1), _RUN // 2)
    }
    title = profile.note.title_words
    probes = []
    for run in sorted(runs, key=_draw)[:_MOST_TEXT_WORDS]:
        # People name the subject as well as the detail, so every other probe does too.
        choice, is_plain = divmod(_draw(run), 2)
        asked = run if is_plain or not title else tuple(dict.fromkeys((*run, title[choice % len(title)])))
        probes.append(Probe(" ".join(asked), asked, 1.0, Source.TEXT, runs[run]))
    return probes


def _draw(run: Words) -> int:
    return crc32(" ".join(run).encode())


class Standing(NamedTuple):
    """How the right answer does on a probe."""

    score: float
    share: float  # its chance of coming first in a real question that has the probe's words
    room: float  # the chance that no other note would, if it scored nothing
    is_first: bool  # alone, and not in a tie


class Scorer:
    """Asks probes of one index, and remembers the last ones."""

    def __init__(self, index: KeywordIndex) -> None:
        self.index = index
        self._noise = (_NOISE * index.floor) ** 2
        self._ask = lru_cache(_HELD_ITEMS)(self._answer)

    def scores(self, question: str) -> dict[str, float]:
        """Return every note's score. The caller must not change the result."""
        return self._ask(question)[0]

    def standing(self, question: str, answers: Collection[str]) -> Standing:
        """Return the standing of the best of the answers, which are no rivals of each other.

        Notes share a question by their squared scores. So a tie halves a note's share, and a rival
        with half of its score takes a fifth.
        """
        scores, squares, best, leaders = self._ask(question)
        own = [scores.get(answer, 0.0) for answer in answers]
        score = max(own)
        others = max(squares - sum(points**2 for points in own), 0.0) + self._noise
        is_first = score > 0 and own.count(best) == leaders
        return Standing(score, score**2 / (score**2 + others), self._noise / others, is_first)

    def holders(self, question: str, least_share: float) -> list[str]:
        """Return the notes that have at least that share of the question."""
        scores, squares, best, _ = self._ask(question)
        least = least_share * (squares + self._noise)
        return [note_id for note_id, score in scores.items() if score**2 >= least] if best**2 >= least else []

    def _answer(self, question: str) -> tuple[dict[str, float], float, float, int]:
        """Return the scores, the sum of their squares, the best of them and how many notes have it."""
        scores = self.index.scores(self.index.expand(question))
        points = list(scores.values())
        best = max(points, default=0.0)
        return scores, fsum(map(mul, points, points)), best, points.count(best)


def best_rival(scores: dict[str, float], answers: Collection[str]) -> str | None:
    rivals = ((-score, note_id) for note_id, score in scores.items() if note_id not in answers)
    return min(rivals, default=(0.0, None))[1]


def key_support(profile: Profile) -> float:
    """Return the share of the words of the note's keys that its text uses in some form."""
    key_words = set(chain(*profile.keys))
    return sum(profile.text.mentions(word) > 0 for word in key_words) / len(key_words) if key_words else 1.0


_STALE_DOUBT = 3  # mentions added to what the text had, so that a share of very few is never large


def stale_keys(old: Profile, new: Profile, homes: Collection[NoteText]) -> tuple[float, list[str]]:
    """Return the share of the kept keys' mentions that no text has any more, and the keys that lost them.

    `homes` are the texts that hold the old one now. A rewording keeps the words that a text repeats.
    """
    if old.text.counts.keys() <= new.text.counts.keys():
        return 0.0, []
    kept = [term for term in new.keys if term in old.keys]
    had = {root_of(word): old.text.mentions(word) for word in chain(*kept)}
    gone = {root: count for root, count in had.items() if not any(root in text.roots for text in homes)}
    weights = {term: min(gone.get(root_of(word), 0) for word in term) for term in kept}
    keys = sorted(filter(weights.get, kept), key=lambda term: (len(term), -weights[term]))
    return sum(gone.values()) / (sum(had.values()) + _STALE_DOUBT), [new.keys[term] for term in keys]
