"""Path patterns, as `.gitignore` writes them."""

from __future__ import annotations

import unicodedata
from collections.abc import Callable, Sequence
from functools import lru_cache
from typing import NamedTuple

from kbcheck.files.paths import upwards


class _Pattern(NamedTuple):
    fits: Callable[[str], bool]
    is_negated: bool
    needs_directory: bool


def is_glob(pattern: str) -> bool:
    """Tell whether the pattern is more than the path of one file."""
    return pattern.startswith("!") or any(mark in pattern for mark in "*?[")


def matches(path: str, patterns: Sequence[str]) -> bool:
    """Tell whether git would ignore the path, given these patterns. A directory's path ends with `/`."""
    if not patterns:
        return False
    path, listed = unicodedata.normalize("NFC", path), tuple(patterns)
    # As in git, nothing under a directory that matched can be taken back.
    places = filter(None, upwards(path.rstrip("/")))
    return any(_matches_itself(place, place != path, listed) for place in places)


@lru_cache(maxsize=4096)  # notes share their directories
def _matches_itself(path: str, is_directory: bool, patterns: tuple[str, ...]) -> bool:
    for pattern in reversed(_compiled(patterns)):
        if (is_directory or not pattern.needs_directory) and pattern.fits(path):
            return not pattern.is_negated
    return False


@lru_cache(maxsize=256)
def _compiled(patterns: tuple[str, ...]) -> list[_Pattern]:
    # It is slow to load, and most configs have no pattern.
    from wcmatch import glob

    compiled = []
    for pattern in patterns:
        body = unicodedata.normalize("NFC", pattern).removeprefix("!").rstrip("/")
        if body:
            anchored = body.removeprefix("/") if "/" in body else f"**/{body}"
            matcher = glob.compile(anchored, flags=glob.GLOBSTAR | glob.DOTGLOB | glob.FORCEUNIX)
            compiled.append(_Pattern(matcher.match, pattern.startswith("!"), pattern.endswith("/")))
    return compiled
