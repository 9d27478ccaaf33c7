"""The `key = value` lines of `fleet.txt`, `agent.txt` and `kb-aliases.txt`, and the aliases in them."""

from collections.abc import Callable, Iterable, Sequence
from functools import lru_cache
from typing import NamedTuple

from kbcheck.errors import ConfigError
from kbcheck.files.decoding import NotUtf8FileError, UndecodableError, decode_utf8, split_lines
from kbcheck.files.snapshot import Snapshot
from kbcheck.limits import MAX_FILE_BYTES
from kbcheck.note.words import words

ALIAS_FILE = "kb-aliases.txt"


class Pair(NamedTuple):
    key: str
    value: str | None  # None where the line has no `=`
    line: int
    text: str


@lru_cache(maxsize=256)  # each snapshot's cards and manifests are asked for many times
def parse_pairs(data: bytes, path: str) -> list[Pair]:
    if len(data) > MAX_FILE_BYTES:
        raise ConfigError(path, None, f"the file is over the limit of {MAX_FILE_BYTES >> 20} MiB")
    try:
        lines = split_lines(decode_utf8(data))
    except UndecodableError as error:
        raise NotUtf8FileError(path, error.line, error.reason, data) from None
    pairs = []
    for number, line in enumerate(lines, 1):
        if line.strip() and not line.lstrip().startswith("#"):
            key, equals, value = line.partition("=")
            pairs.append(Pair(key.strip(), value.strip() if equals else None, number, line))
    return pairs


def read_alias_pairs(
    snapshot: Snapshot, path: str, notice: Callable[[str], None] | None = None
) -> list[Pair]:
    """Return the file's lines, or none if it is not UTF-8: `kb` then skips it, and K11 reports it."""
    try:
        return parse_pairs(snapshot.read(path), path)
    except NotUtf8FileError:
        if notice:
            notice(f"aliases are left out wherever {path} is not UTF-8; `kbcheck` reports it as K11")
        return []


def values_of(pairs: list[Pair], key: str) -> list[str]:
    return [pair.value for pair in pairs if pair.key.lower() == key and pair.value is not None]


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
        """Return the aliases that the question's own words set off, in file order. They do not chain."""
        joined = " ".join(asked)
        places = {at for word in asked for at in self._by_word.get(word, ())}
        places.update(at for trigger, at in self._longer if trigger in joined)
        return [self.aliases[at] for at in sorted(places)]

    def expand(self, asked: tuple[str, ...]) -> tuple[str, ...]:
        if not self.aliases:
            return asked
        added = (word for alias in self.matching(asked) for word in alias.adds if word not in asked)
        return (*asked, *dict.fromkeys(added))
