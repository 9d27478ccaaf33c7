"""Where a note's front matter is, and what it is written in."""

from __future__ import annotations

import re
from typing import NamedTuple

YAML, TOML, JSON = "YAML", "TOML", "JSON"

# Each opening line, with its syntax and the lines that close it.
_FENCES = {
    "---": (YAML, ("---", "...")),
    "---yaml": (YAML, ("---", "...")),
    "+++": (TOML, ("+++",)),
    "---toml": (TOML, ("---",)),
    ";;;": (JSON, (";;;",)),
    "---json": (JSON, ("---",)),
}
_FIELD = r"""["']?[\w.-]+["']?(?::(?: |$)| *=)|\[[\w.]+\]$"""
_JSON_OBJECT = r'\{\s*(?:"[^"\n]*"\s*:|\}[ \t]*(?:\n|$))'


class Block(NamedTuple):
    """Line numbers, from 1. All are 0 for a note with no front matter."""

    syntax: str = YAML
    start: int = 0  # of the opening fence or brace
    end: int = 0  # of the closing one; 0 if it is never closed
    is_fenced: bool = True  # JSON may stand bare

    @property
    def inside(self) -> range:
        """The indexes, from 0, of the lines to parse."""
        return range(self.start, self.end - 1) if self.is_fenced else range(self.start - 1, self.end)


def find_kb_block(lines: list[str]) -> Block:
    """`kb` knows only `---` on the first line, closed by another `---`."""
    if lines[0].rstrip() == "---":
        for number, line in enumerate(lines[1:], 2):
            if line.rstrip() == "---":
                return Block(YAML, 1, number)
    return Block()


def find_block(lines: list[str], skip: int = 0) -> Block:
    """The front matter as site generators find it, at the top of `lines[skip:]`."""
    start = _next_filled(lines, skip)
    opening = lines[start].rstrip() if start < len(lines) else ""
    if opening.startswith("{"):
        return _bare_json(lines, start)
    if opening not in _FENCES:
        return Block()
    syntax, closings = _FENCES[opening]
    end = next((at + 1 for at in range(start + 1, len(lines)) if lines[at].rstrip() in closings), 0)
    # `---` is also a horizontal rule, so anywhere but around the first lines it needs a field to count.
    if not end or (start and opening == "---"):
        inside = [line for line in lines[start + 1 : end or start + 2] if line.strip() and line[0] != "#"]
        if not inside or not (re.match(_FIELD, inside[0]) or inside[0].rstrip() in closings):
            return Block()
    return Block(syntax, start + 1, end)


def _next_filled(lines: list[str], index: int) -> int:
    while index < len(lines) and not lines[index].strip():
        index += 1
    return index


def _bare_json(lines: list[str], start: int) -> Block:
    text = "\n".join(lines[start:])
    if not re.match(_JSON_OBJECT, text):
        return Block()  # a shortcode, a template tag or an MDX comment
    import json

    try:
        end = start + 1 + text.count("\n", 0, json.JSONDecoder().raw_decode(text)[1])
    except (ValueError, RecursionError):
        closings = (at + 1 for at in range(start, len(lines)) if lines[at].rstrip() == "}")
        end = start + 1 if lines[start].rstrip().endswith("}") else next(closings, 0)
    return Block(JSON, start + 1, end, is_fenced=False)
