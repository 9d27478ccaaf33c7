"""The front matter: its fields, and the keys in those that are named as a source of keys."""

from __future__ import annotations

import re
from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

from kbcheck.limits import MAX_HEADER_LINE_CHARS, MAX_SETTINGS_BYTES
from kbcheck.note.faults import BAD_FRONT_MATTER, line_too_long
from kbcheck.note.front_matter.yaml_fields import Scalar, YamlError, YamlField, YamlLimitError, read_fields
from kbcheck.note.keys import make_key
from kbcheck.note.model import SEARCH_FOR, Field, Key, ParseIssue, ParseOptions, Span
from kbcheck.note.positions import Positions

_FIRST_LINE = 2
_NULLS = ("~", "null", "Null", "NULL")
_MOST_LINES_TO_SALVAGE = 500
# An anchor, a tag, and then a quote or the line that opens a block.
_BEFORE_CONTENT = r"""(?:[&!]\S*\s+(?:#.*\s+)*)*(?:["']|[|>].*\s*)?"""
_WRITTEN_CHARACTER = {'"': r"\\(?:x\w\w|u\w{4}|U\w{8}|[\s\S])|\S", "'": r"''|\S"}
_ESCAPED_SPACES = "tnvfr \t\nN_LP"


class FrontMatter(NamedTuple):
    fields: tuple[Field, ...] = ()
    keys: tuple[Key, ...] = ()
    label: Span | None = None  # the name of the first field with keys, or else of one that could hold them
    faults: tuple[ParseIssue, ...] = ()
    aliases: tuple[str, ...] = ()

    def find(self, name: str) -> Field | None:
        return next((field for field in self.fields if field.name.lower() == name and field.value), None)


def read_front_matter(lines: list[str], end: int, reading: ParseOptions) -> FrontMatter:
    """`end` is the number of the closing line, or 0."""
    if end:
        return _Source(lines[1 : end - 1]).read(reading)
    if lines[0].rstrip() == "---" and len(lines) > 1 and re.match(r"[\w-]+:(?: |$)", lines[1]):
        return FrontMatter(faults=(_fault("no `---` line closes it", Span(1, 1, 4)),))
    return FrontMatter()


def _fault(reason: str, span: Span) -> ParseIssue:
    return ParseIssue(BAD_FRONT_MATTER, f"the front matter does not parse: {reason}", *span)


class _Source:
    def __init__(self, lines: list[str]) -> None:
        self._lines = lines or [""]
        self._text = "\n".join(lines)
        self._positions = Positions(self._lines, _FIRST_LINE)
        self._faults: list[ParseIssue] = []

    def read(self, reading: ParseOptions) -> FrontMatter:
        sources = {name.lower(): name for name in reading.keys_from if name != SEARCH_FOR}
        fields: dict[str, Field] = {}
        keys: list[Key] = []
        label = None
        aliases: list[str] = []
        for field in self._parse():
            name, name_span = field.name.value, self._span(field.name)
            value, span = (field.scalar.value, self._span(field.scalar)) if field.scalar else ("", name_span)
            # A field set twice has its last value, as in Hugo, and the keys of both.
            fields[name] = Field(name, value.strip(), *span)
            if name.lower() in ("aliases", "alias"):
                aliases += [key.text for key in self._keys(field, name, frozenset())]
            if source := sources.get(name.lower()):
                found = list(self._keys(field, source, reading.stopwords))
                if label is None or (found and not keys):
                    label = name_span
                keys += found
        faults = tuple(dict.fromkeys(self._faults))
        return FrontMatter(tuple(fields.values()), tuple(keys), label, faults, tuple(aliases))

    def _parse(self) -> list[YamlField]:
        try:
            if len(self._text) > MAX_SETTINGS_BYTES:
                raise YamlLimitError(f"it is over the limit of {MAX_SETTINGS_BYTES >> 20} MiB", 0)
            return read_fields(self._text)
        except YamlError as error:
            self._faults.append(_fault(error.reason, self._positions.span(error.offset, len(self._text))))
            is_large = len(self._lines) > _MOST_LINES_TO_SALVAGE or len(self._text) > MAX_HEADER_LINE_CHARS
            return [] if is_large or isinstance(error, YamlLimitError) else list(self._salvage())

    def _salvage(self) -> Iterator[YamlField]:
        """The fields that parse on their own, so that one bad line does not cost the note its keys."""
        starts = [match.start() for match in re.finditer(r"(?m)^[^\s#\]}-]", self._text)]
        for start, end in pairwise([*starts, len(self._text)]):
            try:
                fields = read_fields(self._text[start:end])
            except YamlError:
                continue
            for name, scalar, items in fields:
                moved_items = tuple([_moved(item, start) for item in items])
                yield YamlField(_moved(name, start), _moved(scalar, start) if scalar else None, moved_items)

    def _keys(self, field: YamlField, source: str, stopwords: frozenset[str]) -> Iterator[Key]:
        if field.scalar and not field.scalar.style and field.scalar.value in _NULLS:
            return
        for scalar in (field.scalar,) if field.scalar else field.items:
            line = self._span(scalar).line
            if len(self._lines[line - _FIRST_LINE]) > MAX_HEADER_LINE_CHARS:
                self._faults.append(line_too_long(line))
                continue
            written = self._written_characters(scalar)
            for piece, start, end in _split(scalar.value, is_list_item=not field.scalar):
                if place := written[start:end]:
                    text = " ".join(piece.split()) if "\n" in piece else piece.strip()
                    yield make_key(text, stopwords, *self._span_on_first_line(place), source)

    def _written_characters(self, scalar: Scalar) -> list[tuple[int, int]]:
        """Where each character of the value is written, white space aside: YAML folds that."""
        pattern = re.compile(_WRITTEN_CHARACTER.get(scalar.style, r"\S"))
        characters = pattern.finditer(self._text, *self._content(scalar))
        if scalar.style == '"':
            return [character.span() for character in characters if not _is_escaped_space(character[0])]
        return [character.span() for character in characters]

    def _span_on_first_line(self, written: list[tuple[int, int]]) -> Span:
        start, end = written[0][0], written[-1][1]
        line_end = self._text.find("\n", start, end)
        if line_end >= 0:
            end = max(after for _, after in written if after <= line_end)
        return self._positions.span(start, end)

    def _span(self, scalar: Scalar) -> Span:
        return self._positions.span(*self._content(scalar))

    def _content(self, scalar: Scalar) -> tuple[int, int]:
        end = scalar.end - (scalar.style in ("'", '"'))
        if not scalar.style and scalar.end - scalar.start == len(scalar.value):
            return scalar.start, end
        before = re.compile(_BEFORE_CONTENT).match(self._text, scalar.start, end)
        return (before.end() if before else scalar.start), end


def _split(value: str, is_list_item: bool) -> Iterator[tuple[str, int, int]]:
    """Each key, with where it starts and ends among the characters that are not white space."""
    if is_list_item:
        pieces, gap = [value], 0
    elif "," in value or ";" in value:
        pieces, gap = value.replace(";", ",").split(","), 1
    else:
        pieces, gap = value.split("\n"), 0
    start = 0
    for piece in pieces:
        end = start + len("".join(piece.split()))
        yield piece, start, end
        start = end + gap


def _moved(scalar: Scalar, by: int) -> Scalar:
    return scalar._replace(start=scalar.start + by, end=scalar.end + by)


def _is_escaped_space(written: str) -> bool:
    if len(written) > 2:
        return chr(int(written[2:], 16)).isspace()
    return len(written) == 2 and written[1] in _ESCAPED_SPACES
