"""Which lines are code, by CommonMark's rules for fences, indentation, lists and block quotes.

One step past CommonMark: a fence indented by four or more, as under an MkDocs admonition, is still a fence.
"""

from __future__ import annotations

import re
from typing import NamedTuple

_CODE_INDENT = 4
_DEEPEST = 32  # containers; markers past that are text, so that no line costs more than this many steps
_QUOTE = 0  # on the stack of containers; a list item is there as the width that its content is indented by
_BLOCK_START = re.compile(
    r"(?P<fence>`{3,}(?=[^`]*$)|~{3,})|(?P<heading>#{1,6}(?: |$))|(?P<comment><!--)"
    r"|(?P<item>(?:[-*+]|[0-9]{1,9}[.)])(?= |$))"
)


class CodeLines(NamedTuple):
    """Indexes from 0."""

    fenced: set[int]
    indented: set[int]


def fenced_lines(lines: list[str]) -> set[int]:
    """The indexes, from 0, of the lines in fenced code, the fences themselves included."""
    if not any("```" in line or "~~~" in line for line in lines):
        return set()
    return code_lines(lines).fenced


def code_lines(lines: list[str], start: int = 0) -> CodeLines:
    """The code in `lines[start:]`."""
    blocks = _Blocks()
    for index in range(start, len(lines)):
        line = lines[index]
        blocks.read(index, (line.expandtabs(_CODE_INDENT) if "\t" in line else line).rstrip(" "))
    return blocks.code


def _is_rule(text: str) -> bool:
    return text[0] in "-*_" and text.count(text[0]) >= 3 and not text.strip(text[0] + " ")


class _Blocks:
    """The blocks that are open after the lines read so far."""

    def __init__(self) -> None:
        self.code = CodeLines(set(), set())
        self.containers: list[int] = []
        self.fence = ""
        self.fence_margin = 0  # the indentation of a fence that CommonMark would find too deep
        self.in_paragraph = self.in_comment = self.in_empty_item = False

    def read(self, index: int, line: str) -> None:
        if not (self.containers or self.fence or self.in_comment) and (not line or line[0].isalpha()):
            self.in_paragraph = bool(line)  # most lines need no more than this
            return
        depth, line = self._enter_containers(line) if self.containers else (0, line)
        self.in_empty_item = False
        if depth == len(self.containers):
            if self.fence and self._continue_fence(line):
                self.code.fenced.add(index)
                return
            if self.in_comment:
                self.in_comment = "-->" not in line
                return
        self.fence, self.in_comment = "", False
        rest: str | None = line
        while rest is not None:
            rest = self._open_block(index, rest, depth)
            depth += 1

    def _enter_containers(self, line: str) -> tuple[int, str]:
        """How many open containers the line stays in, and the line without their margins."""
        for depth, width in enumerate(self.containers):
            text = line.lstrip(" ")
            indent = len(line) - len(text)
            if width == _QUOTE:
                if indent >= _CODE_INDENT or not text.startswith(">"):
                    return depth, line
                line = text[1:].removeprefix(" ")
            elif indent >= width:
                line = line[width:]
            elif text or (self.in_empty_item and depth == len(self.containers) - 1):
                return depth, line
        return len(self.containers), line

    def _continue_fence(self, line: str) -> bool:
        text = line.lstrip(" ")
        indent = len(line) - len(text)
        if text and self.fence_margin and indent < _CODE_INDENT:
            return False
        is_bare_fence = text.startswith(self.fence) and not text.strip(self.fence[0])
        if is_bare_fence and indent < self.fence_margin + _CODE_INDENT:
            self.fence = ""
        return True

    def _open_block(self, index: int, line: str, depth: int) -> str | None:
        """Start what the line starts. If that is a container, return the text inside it."""
        text = line.lstrip(" ")
        indent = len(line) - len(text)
        start = _BLOCK_START.match(text)
        interrupts = self.in_paragraph and depth == len(self.containers)
        if not text:
            self._close(depth)
        elif start and start["fence"]:
            self._close(depth)
            self.fence, self.fence_margin = start["fence"], indent if indent >= _CODE_INDENT else 0
            self.code.fenced.add(index)
        elif indent >= _CODE_INDENT:
            if not self.in_paragraph:
                self._close(depth)
                self.code.indented.add(index)
        elif _is_rule(text) or (interrupts and text[0] in "=-" and not text.strip(text[0])):
            self._close(depth)
        elif start and not start["item"]:
            self._close(depth)
            self.in_comment = bool(start["comment"]) and "-->" not in text
        elif text[0] == ">" and depth < _DEEPEST:
            self._close(depth)
            self.containers.append(_QUOTE)
            return text[1:].removeprefix(" ")
        elif start and depth < _DEEPEST and (not interrupts or _may_interrupt(start["item"], text)):
            self._close(depth)
            return self._open_item(line, indent + start.end())
        elif not self.in_paragraph:
            self._close(depth)
            self.in_paragraph = True
        return None

    def _open_item(self, line: str, marker_end: int) -> str:
        gap = len(line) - marker_end - len(line[marker_end:].lstrip(" "))
        width = marker_end + (gap if 0 < gap <= _CODE_INDENT else 1)
        self.containers.append(width)
        self.in_empty_item = not gap
        return line[width:]

    def _close(self, depth: int) -> None:
        del self.containers[depth:]
        self.in_paragraph = False


def _may_interrupt(marker: str, text: str) -> bool:
    """Only an item with content, bulleted or numbered 1, starts a list in the middle of a paragraph."""
    return text != marker and (len(marker) == 1 or int(marker[:-1]) == 1)
