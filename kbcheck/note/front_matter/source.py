"""The text between the fences, and where in the note each of its values and keys stands."""

from __future__ import annotations

import re
from collections.abc import Iterator

from kbcheck.limits import MAX_HEADER_LINE_CHARS
from kbcheck.note.front_matter.block import Block
from kbcheck.note.front_matter.tree import Scalar, WrittenField
from kbcheck.note.model import Span
from kbcheck.note.positions import Positions

_NULLS = ("~", "null", "Null", "NULL")
# An anchor, a tag, and then a quote or the line that opens a block.
_BEFORE_CONTENT = r"""(?:[&!]\S*\s+(?:#.*\s+)*)*(?:["']|[|>].*\s*)?"""
_ESCAPE = r"\\(?:u[dD][89abAB]\w\w\\u\w{4}|x\w\w|u\w{4}|U\w{8}|[\s\S])"
_WRITTEN_CHARACTER = {'"': rf"{_ESCAPE}|\S", "'": r"''|\S"}
_ESCAPED_SPACES = "tnvfr \t\nN_LP"
# Docusaurus lets a tag be `{label: ..., permalink: ...}`.
LABEL_FIELD = "label"


class FrontMatterText:
    def __init__(self, lines: list[str], block: Block) -> None:
        inside = block.inside
        self.syntax = block.syntax
        self.lines = lines[inside.start : inside.stop] or [""]
        self.first_line = inside.start + 1
        self.text = "\n".join(self.lines)
        self.positions = Positions(self.lines, self.first_line)
        self.overlong_lines: set[int] = set()  # those that `entries` has had to pass over

    def span(self, scalar: Scalar) -> Span:
        """Of its content, without quotes."""
        return self.positions.span(*self._content(scalar))

    def line(self, number: int) -> str:
        return self.lines[number - self.first_line]

    def entries(self, field: WrittenField, at_spaces: bool = False) -> Iterator[tuple[str, Span]]:
        """The items of a list, or the parts of a text between its commas or its spaces."""
        if field.scalar and not field.scalar.style and field.scalar.value in _NULLS:
            return
        labels = [one.scalar for one in field.listed if one.name.value == LABEL_FIELD and one.scalar]
        items = sorted([*field.items, *labels], key=lambda item: item.start) if labels else field.items
        for scalar in (field.scalar,) if field.scalar else items:
            line = self.span(scalar).line
            if len(self.line(line)) > MAX_HEADER_LINE_CHARS:
                self.overlong_lines.add(line)
                continue
            written = self._written_characters(scalar)
            for piece, start, end in _split(scalar.value, not field.scalar, at_spaces):
                if place := written[start:end]:
                    text = " ".join(piece.split()) if "\n" in piece else piece.strip()
                    yield text, self._span_on_first_line(place)

    def _written_characters(self, scalar: Scalar) -> list[tuple[int, int]]:
        """Where each character of the value is written, white space aside: YAML folds that."""
        pattern = re.compile(_WRITTEN_CHARACTER.get(scalar.style, r"\S"))
        characters = pattern.finditer(self.text, *self._content(scalar))
        if scalar.style == '"':
            return [character.span() for character in characters if not _is_escaped_space(character[0])]
        return [character.span() for character in characters]

    def _span_on_first_line(self, written: list[tuple[int, int]]) -> Span:
        start, end = written[0][0], written[-1][1]
        line_end = self.text.find("\n", start, end)
        if line_end >= 0:
            end = max(after for _, after in written if after <= line_end)
        return self.positions.span(start, end)

    def _content(self, scalar: Scalar) -> tuple[int, int]:
        end = scalar.end - (scalar.style[:1] in ("'", '"'))
        if not scalar.style and scalar.end - scalar.start == len(scalar.value):
            return scalar.start, end
        before = re.compile(_BEFORE_CONTENT).match(self.text, scalar.start, end)
        return (before.end() if before else scalar.start), end


def _split(value: str, is_list_item: bool, at_spaces: bool) -> Iterator[tuple[str, int, int]]:
    """Each key, with where it starts and ends among the characters that are not white space."""
    if is_list_item:
        pieces, gap = [value], 0
    elif at_spaces:
        pieces, gap = value.split(), 0
    elif "," in value or ";" in value:
        pieces, gap = value.replace(";", ",").split(","), 1
    else:
        pieces, gap = value.split("\n"), 0
    start = 0
    for piece in pieces:
        end = start + len("".join(piece.split()))
        yield piece, start, end
        start = end + gap


def _is_escaped_space(written: str) -> bool:
    if len(written) > 2:
        return chr(int(written[2:].partition("\\")[0], 16)).isspace()
    return len(written) == 2 and written[1] in _ESCAPED_SPACES
