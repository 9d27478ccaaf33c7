"""`kb-aliases.txt`: words that a question gains before it is scored."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from kbcheck.fleet.pairs import Pair
from kbcheck.note.words import words

ALIAS_FILE = "kb-aliases.txt"


class Alias(NamedTuple):
    trigger: tuple[str, ...]
    adds: tuple[str, ...]
    path: str = ""
    line: int = 0
    text: str = ""  # the line as written


def aliases_from(pairs: Iterable[Pair], path: str, stopwords: frozenset[str]) -> list[Alias]:
    return [
        Alias(words(pair.key, stopwords), words(pair.value, stopwords), path, pair.line, pair.text)
        for pair in pairs
        if pair.value is not None
    ]


class AliasTable:
    def __init__(self, aliases: Sequence[Alias]) -> None:
        self.aliases = tuple(aliases)
        self._by_word: dict[str, list[int]] = {}
        self._longer: list[tuple[str, int]] = []
        for at, alias in enumerate(aliases):
            if len(alias.trigger) == 1:
                self._by_word.setdefault(alias.trigger[0], []).append(at)
            elif alias.trigger:
                self._longer.append((" ".join(alias.trigger), at))

    def matching(self, asked: Sequence[str]) -> list[Alias]:
        """The aliases that the question's own words set off, in file order. They do not chain."""
        joined = " ".join(asked)
        found = {at for word in asked for at in self._by_word.get(word, ())}
        found.update(at for trigger, at in self._longer if trigger in joined)
        return [self.aliases[at] for at in sorted(found)]

    def expand(self, asked: tuple[str, ...]) -> tuple[str, ...]:
        if not self.aliases:
            return asked
        added = (word for alias in self.matching(asked) for word in alias.adds if word not in asked)
        return (*asked, *dict.fromkeys(added))
