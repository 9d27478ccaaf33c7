"""Find a note's front matter, and read its fields and the keys in them."""

from __future__ import annotations

import json
import re
from bisect import bisect_left
from collections.abc import Iterable, Iterator
from itertools import islice, pairwise, takewhile
from typing import TYPE_CHECKING, NamedTuple

from kbcheck.files.yaml import MAPPING, SEQUENCE, YamlError, YamlLimitError, YamlNode, read_documents
from kbcheck.limits import MAX_HEADER_LINE_CHARS, MAX_SETTINGS_BYTES, MAX_YAML_DEPTH
from kbcheck.note.header import BAD_FRONT_MATTER, line_too_long, make_key
from kbcheck.note.markdown import MarkdownSpans, Positions, next_filled
from kbcheck.note.model import ALIAS_FIELDS, Field, Key, ParseError, ParseOptions, Span

if TYPE_CHECKING:
    from tomlkit.container import Container
    from tomlkit.items import Item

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
_MOST_FENCES_TRIED = 8  # below the top of a note; each is read to its end
_FIELD = r"""["']?[\w.-]+["']?(?::(?: |$)| *=)|\[[\w.]+\]$"""
_JSON_OBJECT = r'\{\s*(?:"[^"\n]*"\s*:|\}[ \t]*(?:\n|$))'


class Block(NamedTuple):
    """Where front matter stands. Lines count from 1, and are 0 for a note that has none."""

    syntax: str = YAML
    start: int = 0  # of the opening fence or brace
    end: int = 0  # of the closing one; 0 if it is never closed
    is_fenced: bool = True  # JSON may stand bare

    @property
    def inside(self) -> range:
        """The indexes, from 0, of the lines to parse."""
        return range(self.start, self.end - 1) if self.is_fenced else range(self.start - 1, self.end)


def find_kb_block(lines: list[str]) -> Block:
    """Return the front matter as `kb` finds it: `---` on the first line, closed by another `---`."""
    if lines[0].rstrip() == "---":
        for number, line in enumerate(lines[1:], 2):
            if line.rstrip() == "---":
                return Block(YAML, 1, number)
    return Block()


def find_block(lines: list[str], skip: int = 0) -> Block:
    """Return the front matter as site generators find it, at the top of `lines[skip:]`."""
    start = next_filled(lines, skip)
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
    for index in islice(fences, _MOST_FENCES_TRIED):
        offset = markup.positions.offset(index, 0)
        # In a note with no front matter, `---` below some text is a rule.
        is_fence = markup.prose[offset] != " " and (start or not markup.prose[:offset].strip())
        if is_fence and (block := find_block(markup.lines, index)).end:
            yield block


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


class Scalar(NamedTuple):
    """A name or a single value, with its offsets in the text of the front matter."""

    value: str
    style: str  # empty if plain, else one of ' " | > or TOML's three single quotes
    start: int  # before any anchor, tag or quote
    end: int


class WrittenField(NamedTuple):
    name: Scalar
    scalar: Scalar | None = None  # None for a list, a mapping or nothing at all
    items: tuple[Scalar, ...] = ()  # of a list, and of the lists in it
    children: tuple[WrittenField, ...] = ()  # of a mapping
    listed: tuple[WrittenField, ...] = ()  # the fields of the mappings in a list


class FrontMatterError(ValueError):
    def __init__(self, reason: str, offset: int, is_past_limit: bool = False) -> None:
        super().__init__(reason, offset)
        self.reason = reason
        self.offset = offset
        self.is_past_limit = is_past_limit


def _list_field(name: Scalar, members: list[WrittenField]) -> WrittenField:
    """Return the field whose value is a list of these members' values."""
    items = [item for member in members for item in (member.scalar, *member.items) if item]
    listed = [child for member in members for child in member.children]
    return WrittenField(name, items=tuple(items), listed=tuple(listed))


def by_dotted_name(fields: Iterable[WrittenField], prefix: str = "") -> Iterator[tuple[str, WrittenField]]:
    """Yield every field, each before those nested in it."""
    for field in fields:
        yield prefix + field.name.value, field
        if field.children:
            yield from by_dotted_name(field.children, f"{prefix}{field.name.value}.")


_TOO_DEEP = f"it nests past the limit of {MAX_YAML_DEPTH} levels"
_NULLS = ("~", "null", "Null", "NULL")
# An anchor, a tag, and then a quote or the line that opens a block.
_BEFORE_CONTENT = r"""(?:[&!]\S*\s+(?:#.*\s+)*)*(?:["']|[|>].*\s*)?"""
_ESCAPE = r"\\(?:u[dD][89abAB]\w\w\\u\w{4}|x\w\w|u\w{4}|U\w{8}|[\s\S])"
_WRITTEN_CHARACTER = {'"': rf"{_ESCAPE}|\S", "'": r"''|\S"}
_ESCAPED_SPACES = "tnvfr \t\nN_LP"
# Docusaurus lets a tag be `{label: ..., permalink: ...}`.
LABEL_FIELD = "label"


class FrontMatterText:
    """The text between the fences. It turns offsets in that text into places in the note."""

    def __init__(self, lines: list[str], block: Block) -> None:
        inside = block.inside
        self.syntax = block.syntax
        self.lines = lines[inside.start : inside.stop] or [""]
        self.first_line = inside.start + 1
        self.text = "\n".join(self.lines)
        self.positions = Positions(self.lines, self.first_line)
        self.overlong_lines: set[int] = set()  # those that `entries` has had to pass over

    def parse(self) -> list[WrittenField]:
        """Return the top-level fields. Raises FrontMatterError."""
        if len(self.text) > MAX_SETTINGS_BYTES:
            raise FrontMatterError(f"it is over the limit of {MAX_SETTINGS_BYTES >> 20} MiB", 0, True)
        try:
            return {YAML: _read_yaml, TOML: _read_toml, JSON: _read_json}[self.syntax](self.text)
        except RecursionError:
            raise FrontMatterError(_TOO_DEEP, 0, is_past_limit=True) from None

    def span(self, scalar: Scalar) -> Span:
        """Return the place of the scalar's content, without its quotes."""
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
        return [character.span() for character in characters if not _is_escaped_space(character[0])]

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


# The parser's own words for these name what it expected, and not what was written.
_USUAL_SLIPS = (
    (r"(?: *[\w-]+:| *-| *)(\u00a0)", "a no-break space stands where YAML needs a plain one"),
    (r"[^\[#]*\[(?:.*?[, ])??(#[^\s#][^\s,\]]*)", "a `#` starts a comment, unless its value is in quotes"),
    (r"\s*(-)[^\s-][^:]*$", "an item of a list needs a space after its `-`"),
    (r"\s*[\w-]+(:)[^\s/][^:]*$", "a field needs a space after its `:`"),
)


class FrontMatter(NamedTuple):
    fields: tuple[Field, ...] = ()
    keys: tuple[Key, ...] = ()
    label: Span | None = None  # the name of the first field with keys, or else of one that could hold them
    faults: tuple[ParseError, ...] = ()
    aliases: tuple[str, ...] = ()
    source: FrontMatterText | None = None
    written: tuple[tuple[str, WrittenField], ...] = ()  # every field, with its dotted name

    def find(self, name: str) -> Field | None:
        return next((field for field in self.fields if field.name.lower() == name and field.value), None)


def read_front_matter(lines: list[str], block: Block, reading: ParseOptions) -> FrontMatter:
    """Read the block. It has faults only if keys come from it, since `kb` takes any `name: value` lines."""
    key_fields = reading.key_fields
    if not block.end:
        return FrontMatter(faults=(_unclosed(lines, block),) if block.start and key_fields else ())
    source = FrontMatterText(lines, block)
    faults = []
    try:
        top_level = source.parse()
    except FrontMatterError as error:
        faults.append(_fault(block.syntax, *_cause(source, error)))
        if not key_fields:
            top_level = _read_as_kb(source.text)
        else:
            top_level = _salvage_yaml(source.text) if block.syntax == YAML and not error.is_past_limit else []
    written = tuple(by_dotted_name(top_level))
    fields: dict[str, Field] = {}
    keys: list[Key] = []
    aliases: list[str] = []
    label = None
    for name, field in written:
        # A field set twice has its last value, as in Hugo, and the keys of both.
        value = field.scalar.value.strip() if field.scalar else ""
        fields[name] = Field(name, value, *source.span(field.scalar or field.name))
        if name.lower() in ALIAS_FIELDS:
            aliases += [text for text, _ in source.entries(field)]
        if origin := key_fields.get(name.lower()):
            entries = source.entries(field, name.lower() in map(str.lower, reading.split_at_spaces))
            own = [make_key(text, reading.stopwords, *span, origin) for text, span in entries]
            if label is None or (own and not keys):
                label = source.span(field.name)
            keys += own
    faults += map(line_too_long, sorted(source.overlong_lines))
    reported = tuple(faults) if key_fields else ()
    return FrontMatter(tuple(fields.values()), tuple(keys), label, reported, tuple(aliases), source, written)


def _unclosed(lines: list[str], block: Block) -> ParseError:
    opening = lines[block.start - 1].rstrip()
    closing = opening[:3] if block.is_fenced else "}"
    fault = _fault(block.syntax, f"no `{closing}` line closes it", Span(block.start, 1, len(opening) + 1))
    return fault._replace(advice="add that line below the last field")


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


_ROOT = Scalar("", "", 0, 0)  # the name of the mapping that holds all the fields
_JSON_SCALAR = re.compile(r'"(?:\\.|[^"\\])*"|[^\s,:\[\]{}]+')


def _read_json(text: str) -> list[WrittenField]:
    # Objects become tuples of pairs, which keeps a name that is set twice; numbers stay as written.
    decoder = json.JSONDecoder(object_pairs_hook=tuple, parse_int=str, parse_float=str)
    start = len(text) - len(text.lstrip())
    try:
        pairs = decoder.raw_decode(text, start)[0] if text.strip() else ()
    except json.JSONDecodeError as error:
        raise FrontMatterError(error.msg[0].lower() + error.msg[1:].removesuffix(" at"), error.pos) from None
    if not isinstance(pairs, tuple):
        raise FrontMatterError("expected an object in braces", start)
    return list(_json_field(_ROOT, pairs, _JSON_SCALAR.finditer(text), 0).children)


def _json_field(name: Scalar, value: object, written: Iterator[re.Match[str]], depth: int) -> WrittenField:
    if depth > MAX_YAML_DEPTH:
        raise FrontMatterError(_TOO_DEEP, name.start, is_past_limit=True)
    if isinstance(value, tuple):
        children = [
            _json_field(_json_scalar(key, next(written)), child, written, depth + 1) for key, child in value
        ]
        return WrittenField(name, children=tuple(children))
    if isinstance(value, list):
        return _list_field(name, [_json_field(name, member, written, depth + 1) for member in value])
    scalar = _json_scalar(value, next(written))
    return WrittenField(name, None if value in (None, "") else scalar)


def _json_scalar(value: object, written: re.Match[str]) -> Scalar:
    if written[0][0] != '"':
        return Scalar(written[0], "", *written.span())
    return Scalar(re.sub("[\0\ud800-\udfff]", "\ufffd", str(value)), '"', *written.span())


_KB_FIELD = r"""(?m)^([^\s:#-][^:\n]*):[ \t]*(?:"(.*)"|'(.*)'|(\S.*))?"""
_MOST_LINES_TO_SALVAGE = 500


def _read_yaml(text: str, offset: int = 0) -> list[WrittenField]:
    """Return the fields of a text that starts at `offset` in the front matter."""
    try:
        roots = read_documents(text)
    except YamlError as error:
        raise FrontMatterError(error.reason, error.offset, isinstance(error, YamlLimitError)) from None
    if len(roots) > 1 or (roots and roots[0].kind != MAPPING):
        raise FrontMatterError("expected `name: value` lines", roots[roots[0].kind == MAPPING].start)
    return list(_yaml_field(_ROOT, roots[0], offset).children) if roots else []


def _salvage_yaml(text: str) -> list[WrittenField]:
    """Return the fields that parse on their own, so that one bad line does not cost the note its keys."""
    if text.count("\n") >= _MOST_LINES_TO_SALVAGE or len(text) > MAX_HEADER_LINE_CHARS:
        return []
    fields = []
    starts = [match.start() for match in re.finditer(r"(?m)^[^\s#\]}-]", text)]
    for start, end in pairwise([*starts, len(text)]):
        try:
            fields += _read_yaml(text[start:end], start)
        except FrontMatterError:
            continue
    return fields


def _read_as_kb(text: str) -> list[WrittenField]:
    """Return the fields as `kb` reads them: any line with a colon, such as `source: Rust: the book`."""
    fields = {field.name.start: field for field in _salvage_yaml(text)}
    for line in re.finditer(_KB_FIELD, text):
        group = line.lastindex or 1
        value = line[group].rstrip() if group > 1 else ""
        scalar = Scalar(value, "", line.start(group), line.start(group) + len(value)) if value else None
        fields.setdefault(line.start(), WrittenField(Scalar(line[1], "", *line.span(1)), scalar))
    return [fields[start] for start in sorted(fields)]


def _yaml_field(name: Scalar, value: YamlNode, offset: int) -> WrittenField:
    if value.kind == MAPPING:
        pairs = ((_yaml_scalar(key, offset), child) for key, child in value.pairs)
        return WrittenField(
            name, children=tuple(_yaml_field(key, child, offset) for key, child in pairs if key)
        )
    if value.kind == SEQUENCE:
        return _list_field(name, [_yaml_field(name, member, offset) for member in value.children])
    return WrittenField(name, _yaml_scalar(value, offset))


def _yaml_scalar(node: YamlNode, offset: int) -> Scalar | None:
    value = re.sub("[\0\ud800-\udfff]", "\ufffd", node.value) if node.style == '"' else node.value
    return Scalar(value, node.style, node.start + offset, node.end + offset) if value else None


# Comments and strings are tokens too, so that no name is looked for inside one.
_TOML_TOKEN = re.compile(
    r'#.*|"""(?:\\[\s\S]|[^\\])*?"{3,5}|"(?:\\.|[^"\\\n])*"'
    r"|'''[\s\S]*?'{3,5}|'[^'\n]*'|[\w+:-]+"
)
_MOST_TOML_CHARS = MAX_HEADER_LINE_CHARS  # tomlkit's time grows faster than its input


def _read_toml(text: str) -> list[WrittenField]:
    import tomlkit
    from tomlkit.exceptions import ParseError, TOMLKitError

    if len(text) > _MOST_TOML_CHARS:
        raise FrontMatterError(f"it is over the limit of {_MOST_TOML_CHARS:,} characters", 0, True)
    try:
        return _TomlLocator(text).fields(tomlkit.parse(text), 1)
    except ParseError as error:
        reason = re.sub(r"\.? at line \d+ col \d+$", "", str(error))
        offset = Positions(text.split("\n")).offset(error.line - 1, error.col)
        if "Control characters" in reason and text[offset : offset + 1] == "\n":
            reason = "a string is not closed on its line"
        raise FrontMatterError(reason[:1].lower() + reason[1:], offset) from None
    except TOMLKitError as error:
        raise FrontMatterError(str(error), 0) from None


class _TomlLocator:
    """Finds each name and value after the one before, as tomlkit says that it is written."""

    def __init__(self, text: str) -> None:
        self._at = 0
        self._starts: dict[str, list[int]] = {}
        for token in _TOML_TOKEN.finditer(text):
            self._starts.setdefault(token[0], []).append(token.start())

    def fields(self, container: Container, depth: int) -> list[WrittenField]:
        return [
            self._field(self._scalar(key.key, key.as_string().strip()), item, depth)
            for key, item in container.body
            if key is not None
        ]

    def _field(self, name: Scalar, item: Item, depth: int) -> WrittenField:
        from tomlkit import items

        if depth > MAX_YAML_DEPTH:
            raise FrontMatterError(_TOO_DEEP, 0, is_past_limit=True)
        if isinstance(item, items.Table | items.InlineTable):
            return WrittenField(name, children=tuple(self.fields(item.value, depth + 1)))
        if isinstance(item, items.Array | items.AoT):
            return _list_field(name, [self._field(name, items.item(member), depth + 1) for member in item])
        written = item.as_string()
        scalar = self._scalar(str(item) if isinstance(item, items.String) else written, written)
        return WrittenField(name, scalar if scalar.value else None)

    def _scalar(self, value: str, written: str) -> Scalar:
        token = _TOML_TOKEN.match(written)
        starts = self._starts.get(token[0] if token else "", [self._at])
        # tomlkit gathers the parts of an array of tables, so what stood between them is behind us.
        start = starts[bisect_left(starts, self._at) % len(starts)]
        self._at = start + len(written)
        # The outer two of three quotes count as punctuation.
        if written.startswith(('"""', "'''")):
            return Scalar(value, written[:3].replace('"""', '"'), start + 2, self._at - 2)
        return Scalar(value, written[0] if written[0] in "\"'" else "", start, self._at)
