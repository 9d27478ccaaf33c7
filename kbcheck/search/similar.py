"""The keys that are spelt like a question's words."""

from __future__ import annotations

import json
import zlib
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import closing
from functools import cached_property
from typing import NamedTuple

from kbcheck.files.cache import JsonCache
from kbcheck.fleet.fleet import Fleet

MOST_NEIGHBOURS = 8
LEAST_LIKENESS = 0.65
_GRAM = 3
_BUNDLES = 256


class SimilarKey(NamedTuple):
    key: str  # as written
    likeness: float
    asked_word: str
    key_word: str
    note_ids: tuple[str, ...]  # the notes that have the key


def trigrams(word: str) -> Counter[str]:
    """A word too short for one is its own."""
    return Counter(word[at : at + _GRAM] for at in range(_gram_count(word)))


def _gram_count(word: str) -> int:
    return max(len(word) - _GRAM + 1, 1)


class _StoredKeys:
    """The keys of some notes, in a form that is quick to load from the cache."""

    def __init__(self, vocabulary: str, keys_of: dict[str, str]) -> None:
        self.words = frozenset(vocabulary.split())
        self._keys_of = keys_of  # by note, JSON: each key as written, with its term

    @cached_property
    def keys_with(self) -> dict[str, list[tuple[str, str]]]:
        """Each (key, note) that has a word."""
        found: dict[str, list[tuple[str, str]]] = {}
        for note_id, keys in self._keys_of.items():
            for key, term in json.loads(keys):
                for word in term.split():
                    found.setdefault(word, []).append((key, note_id))
        return found


def _bundles(fleet: Fleet) -> Iterator[_StoredKeys]:
    """A note's id decides its bundle, so an edit has only that bundle's notes loaded again."""
    members: dict[str, dict[str, str]] = {}
    for note_id, content in fleet.content_ids.items():
        members.setdefault(str(zlib.crc32(note_id.encode()) % _BUNDLES), {})[note_id] = content
    with closing(JsonCache(fleet.cache_file("keys"))) as json_cache:
        for name, contents in members.items():
            stored = json_cache.get(name)
            if stored is None or stored[0] != contents:
                keys = {
                    note_id: [(key.text, key.term) for key in fleet.note(note_id).keys]
                    for note_id in contents
                }
                vocabulary = {word for pairs in keys.values() for _, term in pairs for word in term.split()}
                stored = contents, " ".join(vocabulary), {each: json.dumps(keys[each]) for each in keys}
                json_cache.put(name, stored)
            yield _StoredKeys(*stored[1:])


class SimilarKeys:
    """Reads the fleet's keys once. After that a question costs only the words that share a trigram."""

    def __init__(self, fleet: Fleet) -> None:
        self._bundles = list(_bundles(fleet))
        self._words_with: dict[str, dict[str, int]] = {}
        for word in {word for bundle in self._bundles for word in bundle.words}:
            for gram, times in trigrams(word).items():
                self._words_with.setdefault(gram, {})[word] = times

    def of(self, asked: Iterable[str], most: int | None = MOST_NEIGHBOURS) -> list[SimilarKey]:
        """The keys most like the question's own words (`note.words.words`), by likeness and then key."""
        best: dict[str, tuple[float, str, str]] = {}
        holders: dict[str, set[str]] = {}
        for asked_word in dict.fromkeys(asked):
            for key_word, likeness in self.words_like(asked_word):
                for key, note_id in self._keys_with(key_word):
                    holders.setdefault(key, set()).add(note_id)
                    if key not in best or likeness > best[key][0]:
                        best[key] = likeness, asked_word, key_word
        keys = sorted(best, key=lambda key: (-best[key][0], key))[:most]
        return [SimilarKey(key, *best[key], tuple(sorted(holders[key]))) for key in keys]

    def words_like(self, asked_word: str) -> list[tuple[str, float]]:
        """The keys' words that are alike enough, each with its Dice coefficient, most alike first."""
        shared: Counter[str] = Counter()
        for gram, times in trigrams(asked_word).items():
            for word, its_times in self._words_with.get(gram, {}).items():
                shared[word] += min(times, its_times)
        size = _gram_count(asked_word)
        scored = ((word, 2 * count / (size + _gram_count(word))) for word, count in shared.items())
        alike = [(word, likeness) for word, likeness in scored if likeness >= LEAST_LIKENESS]
        return sorted(alike, key=lambda pair: (-pair[1], pair[0]))

    def words_starting_as(self, asked_word: str) -> list[str]:
        start = asked_word[:_GRAM]
        return [word for word in self._words_with.get(start, ()) if word.startswith(start)]

    def _keys_with(self, word: str) -> list[tuple[str, str]]:
        return [held for bundle in self._bundles if word in bundle.words for held in bundle.keys_with[word]]
