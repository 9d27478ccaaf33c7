"""wordfreq's lists, read from its files: importing it takes a quarter of a run on one note."""

from __future__ import annotations

import gzip
import os
from collections.abc import Iterator
from functools import cache
from importlib.util import find_spec
from itertools import chain, islice

import msgpack

from kbcheck.errors import KbcheckError

_SMALL = "small"  # the lists of the words met once in a million or more
_SUFFIX = ".msgpack.gz"
_HEADER = {"format": "cB", "version": 1}
_BANDS_PER_TENFOLD = 100


@cache
def listed_languages() -> list[str]:
    names = (name for name in os.listdir(_directory()) if name.startswith(f"{_SMALL}_"))
    return sorted(name.removeprefix(f"{_SMALL}_").removesuffix(_SUFFIX) for name in names)


def commonest(code: str, count: int) -> list[str]:
    return list(islice(chain.from_iterable(_bands(code)), count))


@cache
def frequencies(code: str) -> dict[str, float]:
    """Each word's share of running text."""
    found: dict[str, float] = {}
    for number, band in enumerate(_bands(code)):
        found.update(dict.fromkeys(band, 10 ** (-number / _BANDS_PER_TENFOLD)))
    return found


def _bands(code: str) -> Iterator[list[str]]:
    """A header, then a list of words for each step down in frequency, as `wordfreq.read_cBpack` says."""
    path = os.path.join(_directory(), f"{_SMALL}_{code}{_SUFFIX}")
    with gzip.open(path) as file:
        unpacker = msgpack.Unpacker(file, read_size=1 << 14)
        unpacker.read_array_header()
        if unpacker.unpack() != _HEADER:
            raise KbcheckError(f"{path} is in a format that kbcheck does not know; install wordfreq 3")
        yield from unpacker


@cache
def _directory() -> str:
    spec = find_spec("wordfreq")
    if spec is None or spec.origin is None:
        raise KbcheckError("suggestions need the wordfreq package; install kbcheck with its dependencies")
    return os.path.join(os.path.dirname(spec.origin), "data")
