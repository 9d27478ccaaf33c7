"""The fields of TOML front matter. tomlkit keeps how each value is written, which finds its offsets."""

from __future__ import annotations

import re
from bisect import bisect_left

import tomlkit
from tomlkit.container import Container
from tomlkit.exceptions import ParseError, TOMLKitError
from tomlkit.items import AoT, Array, InlineTable, Item, String, Table

from kbcheck.limits import MAX_HEADER_LINE_CHARS, MAX_YAML_DEPTH
from kbcheck.note.front_matter_syntax import FrontMatterError, Scalar, WrittenField, list_field
from kbcheck.note.markdown import Positions

# Comments and strings are tokens too, so that no name is looked for inside one.
_TOKEN = re.compile(
    r'#.*|"""(?:\\[\s\S]|[^\\])*?"{3,5}|"(?:\\.|[^"\\\n])*"'
    r"|'''[\s\S]*?'{3,5}|'[^'\n]*'|[\w+:-]+"
)
_MOST_CHARS = MAX_HEADER_LINE_CHARS  # tomlkit's time grows faster than its input


def read_toml_fields(text: str) -> list[WrittenField]:
    if len(text) > _MOST_CHARS:
        raise FrontMatterError(f"it is over the limit of {_MOST_CHARS:,} characters", 0, is_past_limit=True)
    try:
        return _Locator(text).fields(tomlkit.parse(text), 1)
    except ParseError as error:
        reason = re.sub(r"\.? at line \d+ col \d+$", "", str(error))
        offset = Positions(text.split("\n")).offset(error.line - 1, error.col)
        if "Control characters" in reason and text[offset : offset + 1] == "\n":
            reason = "a string is not closed on its line"
        raise FrontMatterError(reason[:1].lower() + reason[1:], offset) from None
    except TOMLKitError as error:
        raise FrontMatterError(str(error), 0) from None
    except RecursionError:
        raise _too_deep() from None


def _too_deep() -> FrontMatterError:
    return FrontMatterError(f"it nests past the limit of {MAX_YAML_DEPTH} levels", 0, is_past_limit=True)


class _Locator:
    """Goes through the document in order, finding each name and value after the one before."""

    def __init__(self, text: str) -> None:
        self._at = 0
        self._starts: dict[str, list[int]] = {}
        for token in _TOKEN.finditer(text):
            self._starts.setdefault(token[0], []).append(token.start())

    def fields(self, container: Container, depth: int) -> list[WrittenField]:
        return [
            self._field(self._scalar(key.key, key.as_string().strip()), item, depth)
            for key, item in container.body
            if key is not None
        ]

    def _field(self, name: Scalar, item: Item, depth: int) -> WrittenField:
        if depth > MAX_YAML_DEPTH:
            raise _too_deep()
        if isinstance(item, Table | InlineTable):
            return WrittenField(name, children=tuple(self.fields(item.value, depth + 1)))
        if isinstance(item, Array | AoT):
            return list_field(name, [self._field(name, tomlkit.item(member), depth + 1) for member in item])
        written = item.as_string()
        scalar = self._scalar(str(item) if isinstance(item, String) else written, written)
        return WrittenField(name, scalar if scalar.value else None)

    def _scalar(self, value: str, written: str) -> Scalar:
        token = _TOKEN.match(written)
        starts = self._starts.get(token[0] if token else "", [self._at])
        # tomlkit gathers the parts of an array of tables, so what stood between them is behind us.
        start = starts[bisect_left(starts, self._at) % len(starts)]
        self._at = start + len(written)
        # The outer two of three quotes count as punctuation.
        if written.startswith(('"""', "'''")):
            return Scalar(value, written[:3].replace('"""', '"'), start + 2, self._at - 2)
        return Scalar(value, written[0] if written[0] in "\"'" else "", start, self._at)
