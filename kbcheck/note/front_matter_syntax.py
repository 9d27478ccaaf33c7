"""The fields of front matter in YAML, JSON and TOML, as written and with their offsets."""

from __future__ import annotations

import json
import re
from bisect import bisect_left
from collections.abc import Iterable, Iterator
from itertools import pairwise
from typing import TYPE_CHECKING, NamedTuple

from kbcheck.files.yaml import MAPPING, SEQUENCE, YamlError, YamlLimitError, YamlNode, read_documents
from kbcheck.limits import MAX_HEADER_LINE_CHARS, MAX_YAML_DEPTH
from kbcheck.note.markdown import Positions

if TYPE_CHECKING:
    from tomlkit.container import Container
    from tomlkit.items import Item


class Scalar(NamedTuple):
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


def list_field(name: Scalar, members: list[WrittenField]) -> WrittenField:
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


_SCALAR = re.compile(r'"(?:\\.|[^"\\])*"|[^\s,:\[\]{}]+')
_TOO_DEEP = f"it nests past the limit of {MAX_YAML_DEPTH} levels"


def read_json_fields(text: str) -> list[WrittenField]:
    # Objects become tuples of pairs, which keeps a name that is set twice; numbers stay as written.
    decoder = json.JSONDecoder(object_pairs_hook=tuple, parse_int=str, parse_float=str)
    start = len(text) - len(text.lstrip())
    try:
        pairs = decoder.raw_decode(text, start)[0] if text.strip() else ()
    except json.JSONDecodeError as error:
        raise FrontMatterError(error.msg[0].lower() + error.msg[1:].removesuffix(" at"), error.pos) from None
    except RecursionError:
        raise FrontMatterError(_TOO_DEEP, 0, is_past_limit=True) from None
    if not isinstance(pairs, tuple):
        raise FrontMatterError("expected an object in braces", start)
    return list(_json_field(Scalar("", "", 0, 0), pairs, _SCALAR.finditer(text), 0).children)


def _json_field(name: Scalar, value: object, written: Iterator[re.Match[str]], depth: int) -> WrittenField:
    if depth > MAX_YAML_DEPTH:
        raise FrontMatterError(_TOO_DEEP, name.start, is_past_limit=True)
    if isinstance(value, tuple):
        children = [
            _json_field(_json_scalar(key, next(written)), child, written, depth + 1) for key, child in value
        ]
        return WrittenField(name, children=tuple(children))
    if isinstance(value, list):
        return list_field(name, [_json_field(name, member, written, depth + 1) for member in value])
    scalar = _json_scalar(value, next(written))
    return WrittenField(name, None if value in (None, "") else scalar)


def _json_scalar(value: object, written: re.Match[str]) -> Scalar:
    if written[0][0] != '"':
        return Scalar(written[0], "", *written.span())
    return Scalar(re.sub("[\0\ud800-\udfff]", "\ufffd", str(value)), '"', *written.span())


_KB_FIELD = r"""(?m)^([^\s:#-][^:\n]*):[ \t]*(?:"(.*)"|'(.*)'|(\S.*))?"""
_MOST_LINES_TO_SALVAGE = 500


def read_yaml_fields(text: str, offset: int = 0) -> list[WrittenField]:
    """`offset` is where the text starts in the front matter."""
    try:
        roots = read_documents(text)
    except YamlError as error:
        raise FrontMatterError(error.reason, error.offset, isinstance(error, YamlLimitError)) from None
    if len(roots) > 1 or (roots and roots[0].kind != MAPPING):
        raise FrontMatterError("expected `name: value` lines", roots[roots[0].kind == MAPPING].start)
    return _fields(roots[0], offset) if roots else []


def salvage_fields(text: str) -> list[WrittenField]:
    """Return the fields that parse on their own, so that one bad line does not cost the note its keys."""
    if text.count("\n") >= _MOST_LINES_TO_SALVAGE or len(text) > MAX_HEADER_LINE_CHARS:
        return []
    fields = []
    starts = [match.start() for match in re.finditer(r"(?m)^[^\s#\]}-]", text)]
    for start, end in pairwise([*starts, len(text)]):
        try:
            fields += read_yaml_fields(text[start:end], start)
        except FrontMatterError:
            continue
    return fields


def read_kb_fields(text: str) -> list[WrittenField]:
    """Return the fields as `kb` reads them: any line with a colon, such as `source: Rust: the book`."""
    fields = {field.name.start: field for field in salvage_fields(text)}
    for line in re.finditer(_KB_FIELD, text):
        group = line.lastindex or 1
        value = line[group].rstrip() if group > 1 else ""
        scalar = Scalar(value, "", line.start(group), line.start(group) + len(value)) if value else None
        fields.setdefault(line.start(), WrittenField(Scalar(line[1], "", *line.span(1)), scalar))
    return [fields[start] for start in sorted(fields)]


def _fields(mapping: YamlNode, offset: int) -> list[WrittenField]:
    pairs = ((_yaml_scalar(key, offset), value) for key, value in mapping.pairs)
    return [_yaml_field(name, value, offset) for name, value in pairs if name]


def _yaml_field(name: Scalar, value: YamlNode, offset: int) -> WrittenField:
    if value.kind == MAPPING:
        return WrittenField(name, children=tuple(_fields(value, offset)))
    if value.kind == SEQUENCE:
        return list_field(name, [_yaml_field(name, member, offset) for member in value.children])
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


def read_toml_fields(text: str) -> list[WrittenField]:
    import tomlkit
    from tomlkit.exceptions import ParseError, TOMLKitError

    if len(text) > _MOST_TOML_CHARS:
        raise FrontMatterError(
            f"it is over the limit of {_MOST_TOML_CHARS:,} characters", 0, is_past_limit=True
        )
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
    except RecursionError:
        raise FrontMatterError(_TOO_DEEP, 0, is_past_limit=True) from None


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
            return list_field(name, [self._field(name, items.item(member), depth + 1) for member in item])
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
