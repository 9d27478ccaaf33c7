"""Paths as people type them into a settings or gold file."""

from __future__ import annotations

import posixpath
import unicodedata


def tidy_path(typed: str) -> str:
    """Composed (NFC), with `/` between its parts, and without `./` or a closing `/`."""
    return posixpath.normpath(unicodedata.normalize("NFC", typed).replace("\\", "/"))
