"""Keep Prettier from wrapping a `Search for` line again. Its config is read as text, and never run."""

from __future__ import annotations

import re

from kbcheck.files.paths import join, parent, upwards
from kbcheck.files.snapshot import Snapshot
from kbcheck.limits import MAX_SETTINGS_BYTES
from kbcheck.note.model import SEARCH_FOR, Note
from kbcheck.suggest.document import Document, Splice

IGNORE = "<!-- prettier-ignore -->"

_WRAPS = rb"""(?m)^(?![ \t]*(?:#|//)).*?proseWrap["']?[ \t]*[:=]\s*["']?always"""
_HAS_SETTINGS = rb"""(?m)"prettier"\s*:\s*\{|^prettier:"""


def wraps_prose(snapshot: Snapshot, path: str) -> bool:
    """By the nearest config, as Prettier goes."""
    for directory in upwards(parent(path)):
        for name in sorted(snapshot.listing(directory).files):
            is_package = name in ("package.json", "package.yaml")
            if is_package or name.startswith((".prettierrc", "prettier.config.")):
                data = snapshot.read(join(directory, name), MAX_SETTINGS_BYTES)
                if not is_package or re.search(_HAS_SETTINGS, data):
                    return bool(re.search(_WRAPS, data))
    return False


def shield(document: Document, note: Note) -> list[Splice]:
    """The comment above the note's `Search for` line, unless it is there."""
    if not note.keys or note.keys[0].source != SEARCH_FOR or note.keys[0].line < note.front_matter_end:
        return []
    line = note.keys[0].line
    above = [text.strip() for text in document.lines[: line - 1] if text.strip()]
    if above and re.fullmatch(r"<!--\s*prettier-ignore(?:-start)?\s*-->", above[-1]):
        return []
    start = document.offset(line)
    return [Splice(start, start, IGNORE + document.newline)]
