"""A file's text, and edits to it that leave every other byte alone."""

from __future__ import annotations

import codecs
import re
from bisect import bisect_right
from collections.abc import Iterable
from typing import NamedTuple

from kbcheck.files.decoding import decode_utf8, split_lines


class Splice(NamedTuple):
    """Replace `text[start:end]`."""

    start: int
    end: int
    replacement: str


def comment(text: str, path: str) -> str:
    """A comment for the body of this note. An HTML one would stop an MDX page from building."""
    return f"{{/* {text} */}}" if path.lower().endswith(".mdx") else f"<!-- {text} -->"


class EditableText:
    """Raises UndecodableError. Lines and columns are the parser's: from 1, in characters."""

    def __init__(self, data: bytes) -> None:
        self.data = data
        self.text = decode_utf8(data)
        self._mark = codecs.BOM_UTF8 if data.startswith(codecs.BOM_UTF8) else b""
        readable = self.text.lstrip("\ufeff")
        self.lines = split_lines(readable)
        breaks = list(re.finditer(r"\r\n?|\n", self.text))
        self._starts = [len(self.text) - len(readable), *(found.end() for found in breaks)]
        self.newline = breaks[0][0] if breaks else "\n"

    def offset(self, line: int, column: int = 1) -> int:
        """A line past the last starts at the end of the text."""
        return self._starts[line - 1] + column - 1 if line <= len(self._starts) else len(self.text)

    def end_of(self, line: int) -> int:
        return self.offset(line) + len(self.lines[line - 1])

    def end_of_words(self, line: int) -> int:
        return self.offset(line) + len(self.lines[line - 1].rstrip())

    def position(self, offset: int) -> tuple[int, int]:
        line = max(bisect_right(self._starts, offset), 1)
        return line, offset - self._starts[line - 1] + 1

    def spliced(self, splices: Iterable[Splice]) -> bytes:
        """Splices must not overlap. Those that insert at one place keep their order."""
        pieces, done = [], 0
        for start, end, replacement in sorted(splices, key=lambda splice: splice[:2]):
            pieces += [self.text[done:start], replacement]
            done = max(done, end)
        return self._mark + "".join([*pieces, self.text[done:]]).encode()

    def splice_to(self, data: bytes) -> Splice:
        """The one splice that turns this text into that."""
        old, new = self.text, decode_utf8(data)
        most = min(len(old), len(new))
        start = next((at for at in range(most) if old[at] != new[at]), most)
        kept = next((at for at in range(most - start) if old[-1 - at] != new[-1 - at]), most - start)
        # No line and column lies between a CR and its LF.
        start -= old[start - 1 : start + 1] == "\r\n"
        kept -= old[len(old) - kept - 1 : len(old) - kept + 1] == "\r\n"
        return Splice(start, len(old) - kept, new[start : len(new) - kept])
