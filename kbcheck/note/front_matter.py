"""Find a note's front matter, and read its fields and the keys in them."""

from __future__ import annotations

import json
import re
from collections.abc import Collection, Iterator
from itertools import islice, takewhile
from typing import NamedTuple

from kbcheck.limits import MAX_HEADER_LINE_CHARS, MAX_SETTINGS_BYTES
from kbcheck.note.front_matter_syntax import (
    FrontMatterError,
    Scalar,
    WrittenField,
    by_dotted_name,
    read_json_fields,
    read_kb_fields,
    read_toml_fields,
    read_yaml_fields,
    salvage_fields,
)
from kbcheck.note.header import BAD_FRONT_MATTER, NO_BREAK_SPACE, line_too_long, make_key
from kbcheck.note.key_lists import is_within_one_slip, separator_in_field
from kbcheck.note.markdown import MarkdownSpans, Positions
from kbcheck.note.model import (
    ALIAS_FIELDS,
    TAG_FIELDS,
    Field,
    FrontMatter,
    Key,
    ParseError,
    ParseOptions,
    Span,
    last_name,
)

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
_MOST_LOW_FENCES = 8  # each is read to its end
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
    """Return the front matter as site generators find it, at the top of `lines[skip:]`."""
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


def blocks_below_the_top(markup: MarkdownSpans) -> Iterator[Block]:
    """Yield what would be front matter if it stood first, down to the first `##` heading."""
    start = markup.front_matter_end
    header = takewhile(lambda line: not line.startswith("##"), markup.lines[start:])
    fences = (index for index, line in enumerate(header, start) if line.rstrip() in _FENCES)
    for index in islice(fences, _MOST_LOW_FENCES):
        offset = markup.positions.offset(index, 0)
        # In a note with no front matter, `---` below some text is a rule.
        is_fence = markup.prose[offset] != " " and (start or not markup.prose[:offset].strip())
        if is_fence and (block := find_block(markup.lines, index)).end:
            yield block


def _next_filled(lines: list[str], index: int) -> int:
    while index < len(lines) and not lines[index].strip():
        index += 1
    return index


def _bare_json(lines: list[str], start: int) -> Block:
    text = "\n".join(lines[start:])
    if not re.match(_JSON_OBJECT, text):
        return Block()  # a shortcode, a template tag or an MDX comment
    try:
        end = start + 1 + text.count("\n", 0, json.JSONDecoder().raw_decode(text)[1])
    except (ValueError, RecursionError):
        closings = (at + 1 for at in range(start, len(lines)) if lines[at].rstrip() == "}")
        end = start + 1 if lines[start].rstrip().endswith("}") else next(closings, 0)
    return Block(JSON, start + 1, end, is_fenced=False)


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
        """Return the place of its content, without quotes."""
        return self.positions.span(*self._content(scalar))

    def line(self, number: int) -> str:
        return self.lines[number - self.first_line]

    def entries(self, field: WrittenField, at_spaces: bool = False) -> Iterator[tuple[str, Span]]:
        """Yield the items of a list, or the parts of a text between its commas or its spaces."""
        if field.scalar and not field.scalar.style and field.scalar.value in _NULLS:
            return
        labels = [part.scalar for part in field.listed if part.name.value == LABEL_FIELD and part.scalar]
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
        """Return where each character of the value is written, white space aside: YAML folds that."""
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
    """Yield each key, with where it starts and ends among the characters that are not white space."""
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


HASH_COMMENT = "hash-comment"  # the span and detail are the comment
FIELD_SEPARATOR = "field-separator"  # detail: the separator; the span is the key that it makes
NOT_TEXT = "not-text"  # a mapping where a key should be; detail: its first name
OTHER_FIELD = "other-field"  # misspelt, or nested elsewhere; detail: the field that is read
NOT_AT_TOP = "not-at-top"  # the span is the opening fence
SECOND_BLOCK = "second-block"  # likewise

_COMMENT = r"(#[^\s#].*)"  # a remark has a space after its `#`, and a hashtag has none
_HASHTAGS = r"#[^\s#,]+(?:[ ,]+#[^\s#,]+)*"
_SHORTEST_NAME_TO_SPELL = 7  # `tabs` is no slip for `tags`


def find_unread_fields(
    source: FrontMatterText, written: list[WrittenField], keys: tuple[Key, ...], key_fields: Collection[str]
) -> tuple[ParseError, ...]:
    """`key_fields` names, in lower case, the fields whose keys are read."""
    fields = [(name.lower(), field) for name, field in by_dotted_name(written)]
    absent = sorted(set(key_fields) - {key.source.lower() for key in keys})
    issues: list[ParseError] = []
    for name, field in fields:
        if name in key_fields:
            issues += _run_together(source, name, field)
            if field.scalar and field.scalar.value.startswith(
                "-\u00a0"
            ):  # a list that YAML takes for one text
                issues.append(ParseError(NO_BREAK_SPACE, "-", *source.span(field.scalar)))
            if source.syntax == YAML and "#" in source.text:
                issues += _commented_out(source, name, field)
            if not any(other.startswith(f"{name}.") for other in key_fields):
                issues += _mappings(source, field)
        elif field.scalar or field.items:
            meant = [other for other in absent if _is_meant_as(name, field, other, has_keys=bool(keys))]
            if meant:
                issues.append(ParseError(OTHER_FIELD, meant[0], *source.span(field.name)))
    return tuple(issues)


def are_hashtags(text: str) -> bool:
    return bool(re.fullmatch(_HASHTAGS, text))


def _run_together(source: FrontMatterText, name: str, field: WrittenField) -> Iterator[ParseError]:
    # Someone who wrote several items knows how to part them, and an alias may be any title.
    is_item = not field.scalar
    if is_item and (len(field.items) != 1 or name in ALIAS_FIELDS):
        return
    entries = list(source.entries(field))
    for text, span in entries:
        is_whole = span.end_column - span.column == len(text)
        if is_whole and (mark := separator_in_field(text, len(entries) == 1, is_item)):
            yield ParseError(FIELD_SEPARATOR, mark, *span)


def _commented_out(source: FrontMatterText, name: str, field: WrittenField) -> Iterator[ParseError]:
    comments: list[re.Match[str] | None] = []
    for scalar in (field.scalar,) if field.scalar else field.items:
        after = None if scalar.style else re.compile(rf"[ \t]+{_COMMENT}").match(source.text, scalar.end)
        if after and (
            scalar.value.endswith(",")
            or after[1][1].isdigit()
            or (last_name(name) in TAG_FIELDS and field.scalar and are_hashtags(after[1].rstrip()))
        ):
            comments.append(after)
    if not field.scalar:
        # The lines of the list go on until one that is no item, comment or blank.
        at = field.name.end
        rest = re.compile(r".*(?:\n[ \t]*(?:[-#].*)?$)*", re.MULTILINE).match(source.text, at)
        item = re.compile(rf"(?m)^[ \t]*-[ \t]+{_COMMENT}")
        comments += item.finditer(source.text, at, rest.end() if rest else at)
        if not (comments or field.items or field.children or field.listed):
            comments.append(re.compile(rf"[ \t]*:[ \t]+{_COMMENT}").match(source.text, at))
    for comment in filter(None, comments):
        text, start = comment[1].rstrip(), comment.start(1)
        yield ParseError(HASH_COMMENT, text, *source.positions.span(start, start + len(text)))


def _mappings(source: FrontMatterText, field: WrittenField) -> Iterator[ParseError]:
    inner = field.children or field.listed
    if inner and not any(part.name.value == LABEL_FIELD for part in field.listed):
        yield ParseError(NOT_TEXT, inner[0].name.value, *source.span(inner[0].name))


def _is_meant_as(name: str, field: WrittenField, key_field: str, has_keys: bool) -> bool:
    written, meant = last_name(name), last_name(key_field)
    is_list = bool(field.items) or bool(field.scalar and "," in field.scalar.value)
    if name.removesuffix(written) != key_field.removesuffix(meant):
        is_a_themes_own = written in TAG_FIELDS and written != name  # such as `params.tags`
        return written == meant and is_list and not has_keys and not is_a_themes_own
    if meant in (f"{written}s", f"{written}es"):
        return is_list or (len(meant) >= _SHORTEST_NAME_TO_SPELL and not has_keys)
    return len(meant) >= _SHORTEST_NAME_TO_SPELL and is_within_one_slip(written, meant)


# The parser's own words for these name what it expected, and not what was written.
_USUAL_SLIPS = (
    (r"(?: *[\w-]+:| *-| *)(\u00a0)", "a no-break space stands where YAML needs a plain one"),
    (r"[^\[#]*\[(?:.*?[, ])??(#[^\s#][^\s,\]]*)", "a `#` starts a comment, unless its value is in quotes"),
    (r"\s*(-)[^\s-][^:]*$", "an item of a list needs a space after its `-`"),
    (r"\s*[\w-]+(:)[^\s/][^:]*$", "a field needs a space after its `:`"),
)


def read_front_matter(lines: list[str], block: Block, reading: ParseOptions) -> FrontMatter:
    """Where no keys come from it, front matter is never at fault: `kb` takes any `name: value` lines."""
    sources = reading.key_fields
    if not block.end:
        if not (block.start and sources):
            return FrontMatter()
        opening = lines[block.start - 1].rstrip()
        closing = "}" if not block.is_fenced else opening[:3]
        fault = _fault(block.syntax, f"no `{closing}` line closes it", Span(block.start, 1, len(opening) + 1))
        return FrontMatter(faults=(fault._replace(advice="add that line below the last field"),))
    source = FrontMatterText(lines, block)
    faults = []
    try:
        written = parse_fields(source)
    except FrontMatterError as error:
        faults.append(_fault(block.syntax, *_cause(source, error)))
        if not sources:
            written = read_kb_fields(source.text)
        else:
            written = salvage_fields(source.text) if block.syntax == YAML and not error.is_past_limit else []
    front_matter = _collected(source, written, reading)
    if not sources:
        return front_matter
    faults += map(line_too_long, sorted(source.overlong_lines))
    unread = () if faults else find_unread_fields(source, written, front_matter.keys, sources)
    return front_matter._replace(faults=tuple(faults), unread=unread)


def parse_fields(source: FrontMatterText) -> list[WrittenField]:
    """Raises FrontMatterError."""
    if len(source.text) > MAX_SETTINGS_BYTES:
        raise FrontMatterError(f"it is over the limit of {MAX_SETTINGS_BYTES >> 20} MiB", 0, True)
    if source.syntax == TOML:
        return read_toml_fields(source.text)
    if source.syntax == JSON:
        return read_json_fields(source.text)
    return read_yaml_fields(source.text)


def _collected(source: FrontMatterText, written: list[WrittenField], reading: ParseOptions) -> FrontMatter:
    sources = reading.key_fields
    fields: dict[str, Field] = {}
    keys: list[Key] = []
    aliases: list[str] = []
    label = None
    for name, field in by_dotted_name(written):
        # A field set twice has its last value, as in Hugo, and the keys of both.
        value = field.scalar.value.strip() if field.scalar else ""
        fields[name] = Field(name, value, *source.span(field.scalar or field.name))
        if name.lower() in ALIAS_FIELDS:
            aliases += [text for text, _ in source.entries(field)]
        if origin := sources.get(name.lower()):
            entries = source.entries(field, name.lower() in map(str.lower, reading.split_at_spaces))
            own = [make_key(text, reading.stopwords, *span, origin) for text, span in entries]
            if label is None or (own and not keys):
                label = source.span(field.name)
            keys += own
    return FrontMatter(tuple(fields.values()), tuple(keys), label, aliases=tuple(aliases))


def _cause(source: FrontMatterText, error: FrontMatterError) -> tuple[str, Span]:
    span = source.positions.span(error.offset, len(source.text))
    if source.syntax == YAML and not error.is_past_limit:
        line = source.line(span.line)
        for pattern, reason in _USUAL_SLIPS:
            if slip := re.match(pattern, line):
                return reason, Span(span.line, slip.start(1) + 1, slip.end(1) + 1)
    return error.reason, span


def _fault(syntax: str, reason: str, span: Span) -> ParseError:
    if syntax == YAML:
        name, advice = "front matter", "mend the YAML; quote a value that holds `: ` or starts with a symbol"
    else:
        name, advice = f"{syntax} front matter", "mend it at this place"
    return ParseError(BAD_FRONT_MATTER, f"the {name} does not parse: {reason}", *span, advice)
