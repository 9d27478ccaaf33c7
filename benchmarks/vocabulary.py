"""An invented language whose words are as unevenly used as a real one's."""

from __future__ import annotations

import itertools
import math
import random

from kbcheck.note.words import MEANINGFUL, STOPWORDS

_ONSETS = [*"bcdfgjlmnprstvz", "br", "ch", "cl", "dr", "gr", "pl", "st", "tr"]
_SYLLABLES = [onset + vowel for onset in _ONSETS for vowel in "aeiou"]
_ENDINGS = ["", "", "", "l", "m", "n", "r", "s"]
# A key may hold these without losing its meaning.
FILLERS = sorted(STOPWORDS - MEANINGFUL)

# Heaps' law: the vocabulary grows with the square root of the text.
_WORDS_PER_ROOT_NOTE = 500
# Stopwords take the first ranks of Zipf's law, so the other words start further down.
_FIRST_RANK = 30
_STOPWORD_SHARE = 0.4
_TOPIC_SHARE = 0.05


class Vocabulary:
    def __init__(self, notes: int, chance: random.Random) -> None:
        self._chance = chance
        self._taken = set(STOPWORDS)
        size = round(_WORDS_PER_ROOT_NOTE * math.sqrt(notes))
        self._common = self.coin(size)
        self._weights = list(itertools.accumulate(1 / (_FIRST_RANK + rank) for rank in range(size)))

    def coin(self, count: int) -> list[str]:
        """Words that were never given out before."""
        coined: list[str] = []
        while len(coined) < count:
            syllables = self._chance.choices(_SYLLABLES, k=self._chance.choice((2, 2, 3)))
            word = "".join(syllables) + self._chance.choice(_ENDINGS)
            if word not in self._taken:
                self._taken.add(word)
                coined.append(word)
        return coined

    def common(self, count: int) -> list[str]:
        """Words drawn by Zipf's law, repeats included."""
        return self._chance.choices(self._common, cum_weights=self._weights, k=count)

    def prose(self, count: int, topic: list[str]) -> list[str]:
        """Running text: stopwords, common words and a few on the topic."""
        fillers, topical = round(count * _STOPWORD_SHARE), round(count * _TOPIC_SHARE)
        text = self._chance.choices(FILLERS, k=fillers) + self._chance.choices(topic, k=topical)
        text += self.common(count - len(text))
        self._chance.shuffle(text)
        return text
