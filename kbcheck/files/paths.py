"""Paths inside a snapshot: relative to its root, with `/` between parts, and "" for the root itself."""

from __future__ import annotations

import posixpath
import unicodedata
from collections.abc import Iterator
from pathlib import Path


def join(directory: str, name: str) -> str:
    return f"{directory}/{name}" if directory and name else directory or name


def parent(path: str) -> str:
    return path.rpartition("/")[0]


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
