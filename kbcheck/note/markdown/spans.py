"""Where the code, comments and `[[links]]` of a note are. Each is worked out when first asked for."""

from __future__ import annotations

import re
from bisect import bisect_left
from functools import cached_property
from typing import NamedTuple

from kbcheck.note.markdown.components import JsxEnds, indented_prose, script_lines
from kbcheck.note.markdown.fences import CodeLines, code_lines
from kbcheck.note.positions import Positions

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
