"""The `key = value` lines of `fleet.txt`, `agent.txt` and `kb-aliases.txt`."""

from __future__ import annotations

from collections.abc import Callable
from typing import NamedTuple

from kbcheck.errors import ConfigError
from kbcheck.files.decoding import NotUtf8FileError, UndecodableError, decode_utf8, split_lines
from kbcheck.files.snapshot import Snapshot
from kbcheck.limits import MAX_FILE_BYTES


class Pair(NamedTuple):
    key: str
    value: str | None  # None where the line has no `=`
    line: int
    text: str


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
    """None from a file that is not UTF-8: `kb` skips it, and K11 reports it."""
    try:
        return parse_pairs(snapshot.read(path), path)
    except NotUtf8FileError:
        if notice:
            notice(f"aliases are left out wherever {path} is not UTF-8; `kbcheck` reports it as K11")
        return []


def values_of(pairs: list[Pair], key: str) -> list[str]:
    return [pair.value for pair in pairs if pair.key.lower() == key and pair.value is not None]
