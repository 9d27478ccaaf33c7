"""The keys that are spelt like a question's words."""

from collections import Counter
from collections.abc import Iterable
from typing import NamedTuple

from kbcheck.fleet.fleet import Fleet

MOST_NEIGHBOURS = 8
LEAST_LIKENESS = 0.65
_GRAM = 3


class SimilarKey(NamedTuple):
    key: str  # as written
    likeness: float
    asked_word: str
    note_ids: tuple[str, ...]  # the notes that have the key


def trigrams(word: str) -> Counter[str]:
    """Return the word's runs of three letters. A shorter word is its own."""
    return Counter(word[at : at + _GRAM] for at in range(_gram_count(word)))


def _gram_count(word: str) -> int:
    return max(len(word) - _GRAM + 1, 1)


class SimilarKeys:
    """The fleet's keys by their trigrams, so that a question costs only the words that share one."""

    def __init__(self, fleet: Fleet) -> None:
        self._keys_with: dict[str, list[tuple[str, str]]] = {}  # by word: each key as written, and its note
        for note_id in fleet.paths:
            for key in fleet.note(note_id).keys:
                for word in key.words:
                    self._keys_with.setdefault(word, []).append((key.text, note_id))
        self._words_with: dict[str, dict[str, int]] = {}
        for word in self._keys_with:
            for gram, times in trigrams(word).items():
                self._words_with.setdefault(gram, {})[word] = times

    def of(self, asked: Iterable[str], most: int | None = MOST_NEIGHBOURS) -> list[SimilarKey]:
        """Return the keys most like the question's own words, by likeness and then key."""
        best: dict[str, tuple[float, str]] = {}
        holders: dict[str, set[str]] = {}
        for asked_word in dict.fromkeys(asked):
            for key_word, likeness in self._words_like(asked_word):
                for key, note_id in self._keys_with[key_word]:
                    holders.setdefault(key, set()).add(note_id)
                    if key not in best or likeness > best[key][0]:
                        best[key] = likeness, asked_word
        keys = sorted(best, key=lambda key: (-best[key][0], key))[:most]
        return [SimilarKey(key, *best[key], tuple(sorted(holders[key]))) for key in keys]

    def _words_like(self, asked_word: str) -> list[tuple[str, float]]:
        """Return the keys' words that are alike enough, each with its Dice coefficient."""
        shared: Counter[str] = Counter()
        for gram, times in trigrams(asked_word).items():
            for word, its_times in self._words_with.get(gram, {}).items():
                shared[word] += min(times, its_times)
        size = _gram_count(asked_word)
        scored = ((word, 2 * count / (size + _gram_count(word))) for word, count in shared.items())
        return [(word, likeness) for word, likeness in scored if likeness >= LEAST_LIKENESS]
