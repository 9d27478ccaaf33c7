"""Paths inside a snapshot, and the patterns that match them as `.gitignore` does.

A path is relative to the snapshot's root, has `/` between its parts, and is "" for the root itself.
"""

import posixpath
import unicodedata
from collections.abc import Callable, Iterator, Sequence
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple


def join(directory: str, name: str) -> str:
    return f"{directory}/{name}" if directory and name else directory or name


def parent(path: str) -> str:
    return path.rpartition("/")[0]


def bare_name(path: str) -> str:
    """Return a file's or a folder's name in lower case, without any of its suffixes."""
    return name_of(path.rstrip("/")).partition(".")[0].lower()


def name_of(path: str) -> str:
    return path.rpartition("/")[2]


def resolve(directory: str, written: str) -> str:
    """Return a path that was written relative to `directory`. It starts with `..` if it leaves the root."""
    path = posixpath.normpath(posixpath.join(directory, written.replace("\\", "/")))
    return "" if path == "." else path


def is_within(path: str, directory: str) -> bool:
    return not directory or path == directory or path.startswith(directory + "/")


def relative_to(path: str, directory: str) -> str:
    return path[len(directory) + 1 :] if directory else path


def upwards(directory: str) -> Iterator[str]:
    """Yield the directory, then each one above it, up to the root."""
    while directory:
        yield directory
        directory = parent(directory)
    yield ""


def composed(path: str) -> str:
    """Return one spelling for a name that macOS decomposes, with stray bytes made printable."""
    if path.isascii():
        return path
    return unicodedata.normalize("NFC", path.encode("utf-8", "backslashreplace").decode())


def tidy_path(typed: str) -> str:
    """Return the path composed (NFC), with `/` between its parts, and without `./` or a closing `/`."""
    return posixpath.normpath(unicodedata.normalize("NFC", typed).replace("\\", "/"))


def shipped_path(in_package: str, in_checkout: str) -> str:
    """Return where a file that ships with kbcheck is: in the installed package, or else in a checkout."""
    package = Path(__file__).absolute().parents[1]
    return str(package / in_package if (package / in_package).exists() else package.parent / in_checkout)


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
