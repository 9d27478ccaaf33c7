"""How much the fleet's notes use each word and pair of words."""

from __future__ import annotations

from collections import Counter
from collections.abc import Collection, Sequence
from functools import lru_cache
from itertools import pairwise
from typing import NamedTuple, TypeVar

from kbcheck.fleet.fleet import Fleet
from kbcheck.note.words import tokens, words
from kbcheck.progress import Track
from kbcheck.suggest.phrases.language import ENGLISH, PORTUGUESE, function_words, language_of, zipf
from kbcheck.suggest.phrases.mentions import MentionReader
from kbcheck.suggest.phrases.prose import GAP, HEADING, PROSE, PURPOSE, TITLE, plain, read_prose

# The fleet's usage is taken from a bounded sample, so that one note is quick and 2,000 fit in memory.
_FEWEST_SAMPLED, _MOST_SAMPLED = 80, 1200
_SAMPLED_WORDS_PER_NOTE, _MOST_SAMPLED_WORDS = 60_000, 400_000
_WEIGHTS = {TITLE: 2.0, PURPOSE: 2.0, HEADING: 1.5}
_OPENING = 3  # a note's first sentences say what it is about, and count up to twice
_ONE_USE = 2.0  # the most that one passage weighs; two weigh more
_WORDS_FOR_LANGUAGE = 150
_LEAST_LANGUAGE_SHARE = 0.1

_T = TypeVar("_T")


class WeightedPassage(NamedTuple):
    """The title, the purpose, a heading or a sentence."""

    text: str
    origin: str
    weight: float
    words: tuple[str, ...]


class NoteUsage(NamedTuple):
    passages: list[WeightedPassage]
    language: str | None
    uses: Counter[str]  # of each word and pair, weighted by its passages


class Corpus:
    def __init__(self, fleet: Fleet, wanted: Collection[str], track: Track) -> None:
        """`wanted` are the notes that will be given keys. The more there are, the larger the sample."""
        self._fleet = fleet
        self._readers: dict[str, MentionReader] = {}
        self.usage = lru_cache(maxsize=_FEWEST_SAMPLED)(self._usage)
        self._uses: Counter[str] = Counter()
        self._users: Counter[str] = Counter()
        self._sampled: dict[str, int] = {}  # how many of each note's passages were counted
        sample = spread(sorted(fleet.paths), min(max(4 * len(wanted), _FEWEST_SAMPLED), _MOST_SAMPLED))
        room = min(_SAMPLED_WORDS_PER_NOTE * max(len(wanted), 1), _MOST_SAMPLED_WORDS) // max(len(sample), 1)
        votes: Counter[str | None] = Counter()
        for note_id in track(sample, "Reading the notes"):
            usage = self.usage(note_id)
            self._sampled[note_id] = _fitting(usage.passages, room)
            uses = self._sampled_uses(note_id)
            self._uses.update(uses)
            self._users.update(word for word in uses if " " not in word)
            votes[usage.language] += 1
        # Most pairs are said once in the whole fleet, and that says nothing of any other note.
        self._uses = Counter({term: n for term, n in self._uses.items() if n > _ONE_USE or " " not in term})
        del votes[None]
        found = [
            code for code, count in votes.most_common() if count >= _LEAST_LANGUAGE_SHARE * votes.total()
        ]
        self.languages: Sequence[str] = list(filter(None, found)) or [ENGLISH, PORTUGUESE]
        self.title_words = {word for note_id in sample for word in fleet.note(note_id).title_words}
        self._scale = len(fleet.paths) / max(len(sample), 1)
        self._own_part = lru_cache(maxsize=8)(self._sampled_uses)

    def language(self, note_id: str) -> str:
        return self.usage(note_id).language or self.languages[0]

    def reader(self, language: str) -> MentionReader:
        if language not in self._readers:
            self._readers[language] = MentionReader(self._fleet.stopwords, language)
        return self._readers[language]

    def zipf(self, word: str, note_id: str | None = None) -> float:
        """Where it is commonest: in the fleet's languages, the note's, or English, which all borrow from."""
        return zipf(word, (ENGLISH, *self.languages, *([self.language(note_id)] if note_id else ())))

    def function_words(self, note_id: str) -> frozenset[str]:
        return function_words(self.language(note_id))

    def uses_elsewhere(self, term: str, note_id: str) -> float:
        """Of a longer phrase, those of its rarest pair."""
        own = self._own_part(note_id)
        return self._scale * max(min(self._uses[part] - own[part] for part in _parts(term)), 0.0)

    def own_uses(self, term: str, note_id: str) -> float:
        uses = self.usage(note_id).uses
        return min(uses[part] for part in _parts(term))

    def share(self, term: str, note_id: str) -> float:
        """The note's part of all the uses of a term; 1 if no note has it."""
        own, others = self.own_uses(term, note_id), self.uses_elsewhere(term, note_id)
        return own / (own + others) if others > 1e-6 else 1.0

    def notes_using(self, word: str) -> int:
        return round(self._users[word] * self._scale)

    def _sampled_uses(self, note_id: str) -> Counter[str]:
        usage, count = self.usage(note_id), self._sampled.get(note_id, 0)
        return usage.uses if count == len(usage.passages) else _count(usage.passages[:count])

    def _usage(self, note_id: str) -> NoteUsage:
        fleet = self._fleet
        note = fleet.note(note_id)
        prose = read_prose(fleet.lines(fleet.paths[note_id]), note)
        titled = [(plain(note.title), TITLE), (plain(note.purpose), PURPOSE)]
        titled += [(heading, HEADING) for heading in dict.fromkeys(prose.headings)]
        weighed = [(text, origin, _WEIGHTS[origin]) for text, origin in titled if text]
        weighed += [(text, PROSE, 1 + _OPENING / (_OPENING + at)) for at, text in enumerate(prose.sentences)]
        passages = [WeightedPassage(*one, words(one[0], fleet.stopwords)) for one in weighed]
        opening = tokens(" ".join([*prose.sentences[:30], *prose.headings]).replace(GAP, " "))
        return NoteUsage(passages, language_of(set(opening[:_WORDS_FOR_LANGUAGE])), _count(passages))


def spread(items: Sequence[_T], most: int) -> list[_T]:
    """At most that many, evenly spaced."""
    count = min(most, len(items))
    return [items[at * len(items) // count] for at in range(count)]


def _count(passages: Sequence[WeightedPassage]) -> Counter[str]:
    uses: dict[str, float] = {}
    for passage in passages:
        for term in {*passage.words, *map(" ".join, pairwise(passage.words))}:
            uses[term] = uses.get(term, 0.0) + passage.weight
    return Counter(uses)


def _fitting(passages: Sequence[WeightedPassage], room: int) -> int:
    for count, passage in enumerate(passages):
        if room <= 0:
            return count
        room -= len(passage.words)
    return len(passages)


def _parts(term: str) -> list[str]:
    return [term] if term.count(" ") < 2 else [*map(" ".join, pairwise(term.split()))]
