"""Which parts of a note are code, comments and what site generators add to Markdown."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Collection
from functools import cached_property
from itertools import accumulate
from typing import NamedTuple

from kbcheck.note.model import Span


class Positions:
    """Positions in `"\\n".join(lines)`, whose first line has the number `first_line`."""

    def __init__(self, lines: list[str], first_line: int = 1) -> None:
        self._starts = [0, *accumulate([len(line) + 1 for line in lines])]
        self._first_line = first_line

    def span(self, start: int, end: int) -> Span:
        """Return the part of `text[start:end]` that lies on its first line."""
        index = min(bisect_right(self._starts, start), len(self._starts) - 1) - 1
        line_start, line_end = self._starts[index], self._starts[index + 1] - 1
        start, end = min(start, line_end), min(end, line_end)
        return Span(index + self._first_line, start - line_start + 1, end - line_start + 1)

    def line(self, offset: int) -> int:
        return self.span(offset, offset).line

    def offset(self, index: int, column: int) -> int:
        """Return the offset of a line and a column that both count from 0."""
        return self._starts[min(index, len(self._starts) - 1)] + column


def next_filled(lines: list[str], index: int) -> int:
    """Return the index of the first line from this one on that is not blank, or else the number of lines."""
    return next((at for at in range(index, len(lines)) if lines[at].strip()), len(lines))


_CODE_INDENT = 4
_AFTER_BLOCK_MARKS = re.compile(r"(?m)^([ \t>*+\-0-9.)`~#=_]{0,200}+(?:<!--)?+)(.+)")
_DEEP_FENCE = re.compile(r"([ \t>]*(?:    |\t))(`{3,}(?=[^`]*$)|~{3,})")


class CodeLines(NamedTuple):
    """The indexes, from 0, of the lines of code. Fenced code includes its fences."""

    fenced: set[int]
    indented: set[int]


def fenced_lines(lines: list[str]) -> set[int]:
    if not any("```" in line or "~~~" in line for line in lines):
        return set()
    return code_lines(lines).fenced


def code_lines(lines: list[str], start: int = 0) -> CodeLines:
    """Return the code in `lines[start:]`."""
    import pyromark

    outline = _AFTER_BLOCK_MARKS.sub(_outline, "\n".join(lines[start:]))
    positions, code = Positions(outline.split("\n"), start), CodeLines(set(), set())
    for event, place in pyromark.events_with_range(outline + "\n"):
        if isinstance(event, dict) and isinstance(block := event.get("Start"), dict) and "CodeBlock" in block:
            indexes = range(positions.line(place["start"]), positions.line(place["end"] - 1) + 1)
            (code.indented if block["CodeBlock"] == "Indented" else code.fenced).update(indexes)
    # CommonMark sees no fence that is indented by four, but MkDocs does under an admonition, and so does MDX.
    for index, line in enumerate(lines[start:], start):
        may_open = index not in code.fenced and ("```" in line or "~~~" in line)
        if may_open and (fence := _DEEP_FENCE.match(line)):
            code.fenced.update(range(index, _end_of_deep_fence(lines, index, *fence.groups())))
    return CodeLines(code.fenced, code.indented - code.fenced)


def _outline(line: re.Match[str]) -> str:
    """Return what decides the line's block, in ASCII. Its tags go, since sites read Markdown inside them."""
    marks, text = line.groups()
    return marks + "x" + ("`" if "`" in text else "") + ("-->" if "-->" in text else "")


def _end_of_deep_fence(lines: list[str], start: int, margin: str, fence: str) -> int:
    """Return the index after the closing fence, or of the first line that is too shallow to belong."""
    for index in range(start + 1, len(lines)):
        line = lines[index].expandtabs(_CODE_INDENT)
        text = line.lstrip(" >" if ">" in margin else " ")
        indent = len(line) - len(text)
        if text and indent < _CODE_INDENT:
            return index
        is_bare_fence = text.startswith(fence) and not text.strip(fence[0] + " ")
        if is_bare_fence and indent < len(margin.expandtabs(_CODE_INDENT)) + _CODE_INDENT:
            return index + 1
    return len(lines)


# A note is parsed without its file name, so these are known by their shape alone.
_STATEMENT = (
    r"""import +(?:["'{*]|[\w$]+(?: *, *[{*]| +from +["'])|type +\{)"""
    r"|export +(?:[{*]|(?:const|let|var) +(?:[{\[]|[\w$]+ *=)|(?:default|async|function|class) )"
)
_ATTRIBUTE = r"""\s+(?:[\w:.@-]+(?:\s*=\s*(?:"[^"]*"|'[^']*'|(?P<brace>\{)|[^\s"'<>]+))?|(?P<spread>\{))"""
_ADMONITION = r"(?:!!!|\?\?\?|===)[+!]? "
_COMPONENT = r"</?[A-Z][\w.]*(?:[\s>]|$)"
_CODE_IN_ADMONITION = " " * 8


def _script_lines(lines: list[str], start: int, fenced: Collection[int]) -> set[int]:
    """Return the indexes of MDX's `import` and `export` blocks, which end at a blank line."""
    scripts: set[int] = set()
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
            scripts.update(block[:-1])
            block, depth, backticks = [], 0, 0
    return scripts


def _indented_prose(lines: list[str], indented: set[int]) -> set[int]:
    """Return the indented lines that are the content of a component or an admonition, and so no code."""
    prose, opener = set(), ""
    for index, line in enumerate(lines[: max(indented, default=-1) + 1]):
        if index not in indented:
            opener = line if line[:1].strip() else opener
        elif re.match(_COMPONENT, opener) or (
            re.match(_ADMONITION, opener) and not line.expandtabs(4).startswith(_CODE_IN_ADMONITION)
        ):
            prose.add(index)
    return prose


# What may open a part that is not prose. Each opens with a literal, which lets `re` skip ahead.
_OPENERS = (
    r"`[^`\n]+`(?:, `[^`\n]+`){0,200}(?!`)(?P<code>)",  # a whole line of keys is passed in one step
    r"``*(?P<backticks>)",
    r"\\[\\`\[<$%](?P<escape>)",
    r"%%(?P<obsidian_comment>)",
    r"\[\[(?:[^\[\]\n]|\[[^\[\]\n]{0,200}\]){1,1000}\]\](?P<wikilink>)",
    r"\[(?://|comment)\]: (?=#|<>)(?P<comment_line>)",
    r"<(?:!--|(?:pre|code|kbd|script|style)(?=[\s>]))(?P<html>)",
    r"<[A-Za-z][\w.:-]*(?=\s)(?P<tag>)",
    r"\{(?: ?/\*|# )(?P<template_comment>)",
    r"\{(?:\{[<%]|%-?)\s{0,4}(?P<verbatim>highlight|comment|mermaid|raw)\b",
    r"\{(?:\{[<%]|%)(?P<shortcode>)",
    r"""\{(?=["'\[]|[\w.]+[(\[])(?P<expression>)""",
    r"\$(?:\$|(?=[^\s$](?:[^$`\n]{0,200}[^\s$`\\])?\$(?!\w)))(?P<maths>)",
)
_PARAGRAPH_END = r"\n[ \t>]*(?:\n|[-*+] |[0-9]{1,9}[.)] |#{1,6} |\||<!--)"
_ONE_LINE_BLOCK = r"[ \t>]*(?:#{1,6} |\|)"  # a heading or a table row
_CLOSERS = {
    "<!--": "-->",
    "{/*": "*/",
    "{ /*": "*/",
    "{# ": "#}",
    "$$": "$$",
    "$": "$",
    "{{<": ">}}",
    "{{%": "%}}",
    "{%": "%}",
    **{f"<{tag}": f"</{tag}>" for tag in ("pre", "code", "kbd", "script", "style")},
}
_COMMENTS = ("<!--", "{/*", "{ /*")


class Inline(NamedTuple):
    """Start and end offsets in the note's text."""

    links: list[tuple[int, int]]
    comments: list[tuple[int, int]]
    hidden: list[tuple[int, int]]  # all that is not prose, comments included


class MarkdownSpans:
    """A note's text. Each kind of markup is looked for when it is first needed."""

    def __init__(self, lines: list[str], front_matter_end: int) -> None:
        self.lines = lines
        self.text = "\n".join(lines)
        self.front_matter_end = front_matter_end

    @cached_property
    def positions(self) -> Positions:
        return Positions(self.lines)

    @cached_property
    def code(self) -> CodeLines:
        if any(sign in self.text for sign in ("```", "~~~", "    ", "\t")):
            code = code_lines(self.lines, self.front_matter_end)
            return CodeLines(code.fenced, code.indented - _indented_prose(self.lines, code.indented))
        return CodeLines(set(), set())

    @cached_property
    def scripts(self) -> set[int]:
        if "\nimport " in self.text or "\nexport " in self.text or self.text.startswith(("import", "export")):
            return _script_lines(self.lines, self.front_matter_end, self.code.fenced)
        return set()

    @cached_property
    def _outside_blocks(self) -> str:
        prose = self.lines.copy()
        for index in (*range(self.front_matter_end), *self.code.fenced, *self.code.indented, *self.scripts):
            prose[index] = " " * len(prose[index])
        return "\n".join(prose)

    @cached_property
    def inline(self) -> Inline:
        return _InlineScanner(self._outside_blocks).scan()

    @cached_property
    def prose(self) -> str:
        """The text, with spaces in place of front matter, code, comments and the attributes of tags."""
        return _blanked(self._outside_blocks, self.inline.hidden)

    @cached_property
    def uncommented_lines(self) -> list[str]:
        """The lines, with spaces in place of HTML and MDX comments."""
        if "<!--" not in self.text and "/*" not in self.text:
            return self.lines
        return _blanked(self.text, self.inline.comments).split("\n")

    def is_code(self, index: int) -> bool:
        return index in self.code.fenced or index in self.code.indented or index in self.scripts


def _blanked(text: str, parts: list[tuple[int, int]]) -> str:
    pieces, done = [], 0
    for start, end in parts:
        pieces += [text[done:start], "\n".join([" " * len(part) for part in text[start:end].split("\n")])]
        done = end
    return "".join([*pieces, text[done:]])


class _InlineScanner:
    """One pass from left to right. What opens and never closes is plain text, so it hides nothing."""

    def __init__(self, text: str) -> None:
        self._text = text
        self._next_closers: dict[str, int] = {}  # remembered, so that no text is searched twice
        self._paragraph_end = -1

    def scan(self) -> Inline:
        inline = Inline([], [], [])
        comment_start = -1  # of the Obsidian `%%` comment that is open
        search, at = re.compile("|".join(_OPENERS)).search, 0
        while opener := search(self._text, at):
            kind, at = opener.lastgroup, self._end_of(opener)
            if kind == "wikilink":
                inline.links.append(opener.span())
            elif kind == "obsidian_comment" and comment_start < 0:
                comment_start = opener.start()
            elif kind == "obsidian_comment":
                for parts in inline:
                    del parts[bisect_left(parts, (comment_start,)) :]
                inline.hidden.append((comment_start, at))
                comment_start = -1
            elif kind == "code" or at > opener.end():
                inline.hidden.append((opener.start(), at))
                if opener[0] in _COMMENTS:
                    inline.comments.append((opener.start(), at))
        return inline

    def _end_of(self, opener: re.Match[str]) -> int:
        """Return where the part that opens here is closed, or else where its opener ends."""
        token, start = opener[0], opener.end()
        match opener.lastgroup:
            case "backticks":
                return self._skip_code_span(len(token), start)
            case "maths" | "shortcode":
                return self._skip_to(_CLOSERS[token], start, is_in_paragraph=True)
            case "html" | "template_comment":
                end = self._skip_to(_CLOSERS[token], start)
                brace = re.compile(r"\s*\}").match(self._text, end)
                return brace.end() if brace and token.endswith("*") and end > start else end
            case "comment_line":
                return self._skip_to("\n", start)
            case "tag":
                return self._skip_attributes(start)
            case "expression":
                end = self._closing_braces.get(start, start)
                return end if end <= self._end_of_paragraph(start) else start
            case "verbatim":  # a Hugo shortcode, a Liquid tag or Zola's `{% mermaid() %}`
                name = opener["verbatim"]
                tag_closer = "{% end" if name == "mermaid" else f"end{name}"
                return self._skip_to(f"/{name}" if token.startswith("{{") else tag_closer, start)
        return start

    def _skip_to(self, closer: str, start: int, is_in_paragraph: bool = False) -> int:
        at = self._next_closers.get(closer, 0)
        if 0 <= at < start:
            at = self._next_closers[closer] = self._text.find(closer, start)
        if at < 0 or (is_in_paragraph and at > self._end_of_paragraph(start)):
            return start
        return at + len(closer)

    def _skip_attributes(self, after_name: int) -> int:
        at = after_name
        while attribute := re.compile(_ATTRIBUTE).match(self._text, at):
            at = attribute.end()
            if attribute["brace"] or attribute["spread"]:
                at = self._closing_braces.get(at, at)
        end = re.compile(r"\s*/?>").match(self._text, at)
        # A tag with no value hides nothing, and may be a link's destination: `<my note.md>`.
        has_value = end and re.compile("[={]").search(self._text, after_name, at)
        return end.end() if end and has_value else after_name

    def _skip_code_span(self, length: int, start: int) -> int:
        runs = self._backtick_runs.get(length, [])
        closer = bisect_left(runs, start)
        if closer < len(runs) and runs[closer] < self._end_of_paragraph(start):
            return runs[closer] + length
        return start

    def _end_of_paragraph(self, start: int) -> int:
        if start > self._paragraph_end:
            line_start = self._text.rfind("\n", 0, start) + 1
            is_one_line = re.compile(_ONE_LINE_BLOCK).match(self._text, line_start)
            end = re.compile("\n" if is_one_line else _PARAGRAPH_END).search(self._text, start)
            self._paragraph_end = end.start() if end else len(self._text)
        return self._paragraph_end

    @cached_property
    def _backtick_runs(self) -> dict[int, list[int]]:
        """The offsets of the runs of backticks, by their length."""
        runs: dict[int, list[int]] = {}
        for run in re.finditer("``*", self._text):
            runs.setdefault(len(run[0]), []).append(run.start())
        return runs

    @cached_property
    def _closing_braces(self) -> dict[int, int]:
        """The offset after each `}`, by the offset after its `{`."""
        ends, opened = {}, []
        for brace in re.finditer("[{}]", self._text):
            if brace[0] == "{":
                opened.append(brace.end())
            elif opened:
                ends[opened.pop()] = brace.end()
        return ends
