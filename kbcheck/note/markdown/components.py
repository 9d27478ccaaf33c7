"""What site generators add to Markdown: MDX's imports, tags and expressions, and MkDocs's admonitions.

A note is parsed without its file name, so these are known by their shape alone.
"""

from __future__ import annotations

import re
from collections.abc import Collection
from functools import cached_property

_STATEMENT = (
    r"""import +(?:["'{*]|[\w$]+(?: *, *[{*]| +from +["'])|type +\{)"""
    r"|export +(?:[{*]|(?:const|let|var) +(?:[{\[]|[\w$]+ *=)|(?:default|async|function|class) )"
)
_ATTRIBUTE = r"""\s+(?:[\w:.@-]+(?:\s*=\s*(?:"[^"]*"|'[^']*'|(?P<value>\{)|[^\s"'<>]+))?|(?P<spread>\{))"""
_ADMONITION = r"(?:!!!|\?\?\?|===)[+!]? "
_COMPONENT = r"</?[A-Z][\w.]*(?:[\s>]|$)"
_CODE_IN_ADMONITION = " " * 8


def script_lines(lines: list[str], start: int, fenced: Collection[int]) -> set[int]:
    """The indexes of MDX's `import` and `export` blocks. One ends at a blank line outside any bracket."""
    found: set[int] = set()
    block: list[int] = []
    depth = backticks = 0
    for index, line in enumerate([*lines[start:], ""], start):
        if not block:
            follows_text = index > start and lines[index - 1].strip()
            if follows_text or index in fenced or not re.match(_STATEMENT, line):
                continue
        block.append(index)
        depth += sum(map(line.count, "([{")) - sum(map(line.count, ")]}"))
        backticks += line.count("`")
        if not line.strip() and depth <= 0 and backticks % 2 == 0:
            found.update(block[:-1])
            block, depth, backticks = [], 0, 0
    return found


def indented_prose(lines: list[str], indented: set[int]) -> set[int]:
    """Those of the indented lines that are the content of a component or an admonition, and so no code."""
    found, opener = set(), ""
    for index, line in enumerate(lines[: max(indented) + 1]):
        if index not in indented:
            opener = line if line[:1].strip() else opener
        elif re.match(_COMPONENT, opener) or (
            re.match(_ADMONITION, opener) and not line.expandtabs(4).startswith(_CODE_IN_ADMONITION)
        ):
            found.add(index)
    return found


class JsxEnds:
    """Where a tag or an expression ends. Each method returns the offset it was given if there is no end."""

    def __init__(self, text: str) -> None:
        self._text = text

    def of_tag(self, after_name: int) -> int:
        at, attribute = after_name, re.compile(_ATTRIBUTE)
        while found := attribute.match(self._text, at):
            at = self.of_expression(found.end()) if found["value"] or found["spread"] else found.end()
        end = re.compile(r"\s*/?>").match(self._text, at)
        # With no value it hides nothing, and may be a link's destination: `<my note.md>`.
        has_value = end and re.compile("[={]").search(self._text, after_name, at)
        return end.end() if end and has_value else after_name

    def of_expression(self, after_brace: int) -> int:
        return self._closing_braces.get(after_brace, after_brace)

    @cached_property
    def _closing_braces(self) -> dict[int, int]:
        ends, opened = {}, []
        for brace in re.finditer("[{}]", self._text):
            if brace[0] == "{":
                opened.append(brace.end())
            elif opened:
                ends[opened.pop()] = brace.end()
        return ends
