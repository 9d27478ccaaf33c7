"""What the fleet's notes say, and so which words set one note apart from the others."""

from __future__ import annotations

import math
import re
import zlib
from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from functools import cached_property
from typing import TypeVar

from kbcheck.fleet.fleet import Fleet
from kbcheck.index.keywords import Words
from kbcheck.note.words import words
from kbcheck.progress import Track
from kbcheck.suggest.phrases.language import COMMON_ZIPF, Languages, detect_languages, other_language
from kbcheck.suggest.phrases.mentions import Mention, MentionReader
from kbcheck.suggest.phrases.prose import Prose, read_prose

# Notes that are not being fixed are read for contrast only, so a sample of them will do.
_CONTRAST_CHARS_PER_NOTE = 120_000
_MOST_CONTRAST_CHARS = 450_000
_LANGUAGE_SAMPLES = 300
_OPENING_SENTENCES = 12
_T = TypeVar("_T")


class Usage:
    """How one note uses each term."""

    def __init__(self) -> None:
        self.uses: Counter[str] = Counter()
        self.as_name: Counter[str] = Counter()
        self.spellings: dict[str, list[str]] = {}

    def add(self, mentions: Iterable[Mention], weight: int = 1) -> None:
        """Those of one sentence, in which a term counts once."""
        ordered = sorted(mentions, key=lambda mention: mention.is_name)
        for term, (_, text, is_name) in {mention.term: mention for mention in ordered}.items():
            self.uses[term] += weight
            self.spellings.setdefault(term, []).append(text)
            if is_name:
                self.as_name[term] += weight

    def update(self, other: Usage) -> None:
        self.uses.update(other.uses)
        self.as_name.update(other.as_name)
        for term, spellings in other.spellings.items():
            self.spellings.setdefault(term, []).extend(spellings)

    def spelling(self, term: str) -> str:
        written = self.spellings[term]
        return min(set(written), key=lambda text: (-written.count(text), len(text), text))


def spread(items: Sequence[_T], most: int) -> Sequence[_T]:
    """At most so many, evenly from first to last."""
    return items if len(items) <= most else [items[at * len(items) // most] for at in range(most)]


class Corpus:
    def __init__(self, fleet: Fleet, wanted: Collection[str], track: Track) -> None:
        self._fleet = fleet
        self.prose = {note_id: self._read(note_id) for note_id in track(sorted(wanted), "Reading")}
        others = [other for other in fleet.paths if other not in self.prose and not fleet.is_exempt(other)]
        room = min(_CONTRAST_CHARS_PER_NOTE * len(wanted), _MOST_CONTRAST_CHARS)
        for note_id in sorted(others, key=lambda other: zlib.crc32(other.encode("utf-8", "replace"))):
            self.prose[note_id] = self._read(note_id)
            room -= sum(map(len, self.prose[note_id].sentences))
            if room < 0:
                break
        sentences = [sentence for prose in self.prose.values() for sentence in prose.sentences]
        codes = list(detect_languages(spread(sentences, _LANGUAGE_SAMPLES)))
        # One note in French is no share of the fleet, but `les` and `pas` must not pass for rare words.
        for note_id in sorted(wanted):
            if code := other_language(self._opening(note_id), codes):
                codes.append(code)
        self.languages = Languages(codes)
        self.reader = MentionReader(fleet.stopwords, self.languages)
        self._usage: dict[str, Usage] = {}

    def usage(self, note_id: str) -> Usage:
        if note_id not in self._usage:
            usage = self._usage[note_id] = Usage()
            prose = self.prose[note_id]
            for sentence in prose.sentences:
                usage.add((self.reader.wordings if prose.is_questions else self.reader.mentions)(sentence))
        return self._usage[note_id]

    def language_of(self, note_id: str) -> str:
        return self.languages.of(re.findall(r"\w+", self._opening(note_id)))

    def _opening(self, note_id: str) -> str:
        return " ".join(self.prose[note_id].sentences[:_OPENING_SENTENCES])

    def is_common(self, text: str) -> bool:
        return " " not in text and self.languages.zipf(text) >= COMMON_ZIPF

    def notes_using(self, word: str) -> int:
        return self._notes_using[word]

    def _read(self, note_id: str) -> Prose:
        return read_prose(self._fleet.lines(self._fleet.paths[note_id]), self._fleet.note(note_id))

    @cached_property
    def words(self) -> dict[str, Words]:
        """Of each note's headings and sentences."""
        return {
            note_id: words(" ".join((*prose.headings, *prose.sentences)), self._fleet.stopwords)
            for note_id, prose in self.prose.items()
        }

    @cached_property
    def _notes_using(self) -> Counter[str]:
        return Counter(word for own in self.words.values() for word in set(own))

    def rarity_of(self, having: int) -> float:
        """From 1 for what one note has to near 0 for what all have."""
        notes = len(self.prose) + 1
        return math.log(notes / max(having, 1)) / math.log(notes)

    def word_rarity(self, term: str) -> float:
        """Of a phrase, its rarest word's."""
        return self.rarity_of(min(self._notes_using[word] for word in term.split()))
