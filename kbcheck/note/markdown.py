"""Which parts of a note are code, comments and what site generators add to Markdown."""

from __future__ import annotations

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
        """The part of `text[start:end]` that lies on its first line."""
        index = min(bisect_right(self._starts, start), len(self._starts) - 1) - 1
        line_start, line_end = self._starts[index], self._starts[index + 1] - 1
        start, end = min(start, line_end), min(end, line_end)
        return Span(index + self._first_line, start - line_start + 1, end - line_start + 1)

    def line(self, offset: int) -> int:
        return self.span(offset, offset).line

    def offset(self, index: int, column: int) -> int:
        """Of a line and a column that both count from 0."""
        return self._starts[min(index, len(self._starts) - 1)] + column


# One step past CommonMark: a fence indented by four or more, as under an MkDocs admonition, is still a fence.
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


# A note is parsed without its file name, so these are known by their shape alone.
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


# Every branch opens with a literal, which lets `re` skip ahead. No link holds `[[`, so none is scanned twice.
_TOKEN = (
    r"`[^`\n]+`(?:, `[^`\n]+`){0,200}(?!`)"  # a whole line of keys is passed in one step
    r"|``*|\\[\\`\[<$%]|<!--|%%|\$\$|<(?:pre|code|kbd|script|style)(?=[\s>])|<[A-Za-z][\w.:-]*(?=\s)"
    r"|\{ ?/\*|\{# |\{(?:\{[<%]|%-?)\s{0,4}(?:highlight|comment|mermaid|raw)\b|\{\{[<%]|\{%"
    r"|\$(?=[^\s$](?:[^$`\n]{0,200}[^\s$`\\])?\$(?!\w))|\[(?://|comment)\]: (?=#|<>)"
    r"""|\{(?=["'\[]|[\w.]+[(\[])"""  # an MDX expression
    r"|\[\[(?:[^\[\]\n]|\[[^\[\]\n]{0,200}\]){1,1000}\]\]"
)
_PARAGRAPH_END = r"\n[ \t>]*(?:\n|[-*+] |[0-9]{1,9}[.)] |#{1,6} |\||<!--)"
_ONE_LINE_BLOCK = r"[ \t>]*(?:#{1,6} |\|)"  # a heading or a table row
_CLOSERS = {
    "<!--": "-->",
    "{/*": "*/",
    "{ /*": "*/",
    "{# ": "#}",
    "<pre": "</pre>",
    "<code": "</code>",
    "<kbd": "</kbd>",
    "<script": "</script>",
    "<style": "</style>",
}
_CLOSERS_IN_PARAGRAPH = {"$$": "$$", "$": "$", "{{<": ">}}", "{{%": "%}}", "{%": "%}"}
_COMMENTS = ("<!--", "{/*", "{ /*")


class Inline(NamedTuple):
    """Start and end offsets in the note's text."""

    links: list[tuple[int, int]]
    comments: list[tuple[int, int]]
    hidden: list[tuple[int, int]]  # all that is not prose, comments included


class MarkdownSpans:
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
            if code.indented:
                code.indented.difference_update(indented_prose(self.lines, code.indented))
            return code
        return CodeLines(set(), set())

    @cached_property
    def scripts(self) -> set[int]:
        if "\nimport " in self.text or "\nexport " in self.text or self.text.startswith(("import", "export")):
            return script_lines(self.lines, self.front_matter_end, self.code.fenced)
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
        self._jsx = JsxEnds(text)
        self._next_closers: dict[str, int] = {}  # remembered, so that no text is searched twice
        self._paragraph_end = -1

    def scan(self) -> Inline:
        found = Inline([], [], [])
        comment_start = -1  # of the Obsidian `%%` comment that is open
        search, at = re.compile(_TOKEN).search, 0
        while match := search(self._text, at):
            token, at = match[0], match.end()
            if token[0] == "`":
                at = at if token.strip("`") else self._skip_code_span(len(token), at)
            elif token[:2] == "[[":
                found.links.append(match.span())
            elif token == "%%" and comment_start < 0:
                comment_start = match.start()
            elif token == "%%":
                for parts in found:
                    del parts[bisect_left(parts, (comment_start,)) :]
                found.hidden.append((comment_start, at))
                comment_start = -1
            elif token[0] != "\\":
                at = self._skip_markup(token, at)
                if token in _COMMENTS and at > match.end():
                    found.comments.append((match.start(), at))
            if at > match.end() or (token[0] == "`" and token.strip("`")):
                found.hidden.append((match.start(), at))
        return found

    def _skip_markup(self, token: str, start: int) -> int:
        if token in _CLOSERS_IN_PARAGRAPH:
            return self._skip_to(_CLOSERS_IN_PARAGRAPH[token], start, is_in_paragraph=True)
        if token in _CLOSERS:
            end = self._skip_to(_CLOSERS[token], start)
            brace = re.compile(r"\s*\}").match(self._text, end) if token[-1] == "*" and end > start else None
            return brace.end() if brace else end
        if token[0] == "[":  # a link definition that serves as a comment
            return self._skip_to("\n", start)
        if token[0] == "<":
            return self._jsx.of_tag(start)
        if token == "{":
            end = self._jsx.of_expression(start)
            return end if end <= self._end_of_paragraph(start) else start
        name = token.lstrip("{<%- \t\n")  # of a Hugo shortcode, a Liquid tag or Zola's `{% mermaid() %}`
        closer = f"/{name}" if token[1] == "{" else "{% end" if name == "mermaid" else f"end{name}"
        return self._skip_to(closer, start)

    def _skip_to(self, closer: str, start: int, is_in_paragraph: bool = False) -> int:
        found = self._next_closers.get(closer, 0)
        if 0 <= found < start:
            found = self._next_closers[closer] = self._text.find(closer, start)
        if found < 0 or (is_in_paragraph and found > self._end_of_paragraph(start)):
            return start
        return found + len(closer)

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
        """Where the runs of each length start."""
        runs: dict[int, list[int]] = {}
        for run in re.finditer("``*", self._text):
            runs.setdefault(len(run[0]), []).append(run.start())
        return runs
