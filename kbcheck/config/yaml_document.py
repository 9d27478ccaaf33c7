"""Read a YAML settings file as plain data, with the line of every key and item.

The document is built from the parser's events: ruamel's C composer crashes the process on deep
nesting, and neither of its composers bounds what aliases expand to.
"""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import Any, NamedTuple

from kbcheck.errors import ConfigError
from kbcheck.files.decoding import UndecodableError, decode, split_lines
from kbcheck.limits import MAX_SETTINGS_BYTES, MAX_YAML_DEPTH, MAX_YAML_NODES

Place = tuple[str | int, ...]  # the keys and indexes that lead to a value

_CONSTANTS = {"": None, "~": None, "null": None, "true": True, "false": False}
_INTEGER = r"[-+]?[0-9]{1,18}"
_DECIMAL = r"[-+]?(?:[0-9]{1,18}(?:\.[0-9]*)?|\.[0-9]+)(?:[eE][-+]?[0-9]{1,2})?"
_BEFORE_VALUE = r"[ \xa0-]*(?:[\w@-]+:[ \xa0]+)?"
_MERGE_KEY = "<<"
_SHOWN_CHARS = 60


class YamlDocument(NamedTuple):
    """Keys are always text. `off`, `no` and dates are text too, as in YAML 1.2."""

    path: str
    data: Any  # None for an empty file
    lines: dict[Place, int]
    written: dict[Place, str]  # each scalar as typed, for where `1.10` or `true` is meant as text

    def error(self, place: Place, reason: str) -> ConfigError:
        while place and place not in self.lines:
            place = place[:-1]
        return ConfigError(self.path, self.lines.get(place, 1), reason)


def load_yaml(data: bytes, path: str) -> YamlDocument:
    """Raises only ConfigError."""
    if len(data) > MAX_SETTINGS_BYTES:
        raise ConfigError(path, None, f"the file is over the limit of {MAX_SETTINGS_BYTES >> 20} MiB")
    try:
        text = decode(data).text
    except UndecodableError as error:
        raise ConfigError(path, error.line, error.reason) from None
    lines = [_mend_spaces(line) for line in split_lines(text)]
    root = _Composer(path, _events(lines, path)).compose_file()
    document = YamlDocument(path, None, {(): root.line}, {})
    return document._replace(data=_expand(root, (), document))


def shown(text: str) -> str:
    """Text from the file, cut short and made safe for a message."""
    cut = text if len(text) <= _SHOWN_CHARS else text[:_SHOWN_CHARS] + "..."
    return "`" + "".join(c if c.isprintable() else ascii(c)[1:-1] for c in cut) + "`"


def _mend_spaces(line: str) -> str:
    """YAML refuses a tab on an empty line, and misreads the no-break spaces that a web page indents with."""
    if not line.strip():
        return ""
    if "\xa0" not in line:
        return line
    return re.sub(_BEFORE_VALUE, lambda found: found[0].replace("\xa0", " "), line, count=1)


class _ConfigNode(NamedTuple):
    line: int
    text: str = ""
    is_plain: bool = False
    items: list[_ConfigNode] | None = None
    pairs: dict[str, _ConfigNode] | None = None  # each value has its key's line


class _Extent(NamedTuple):
    nodes: int
    characters: int
    depth: int


class _Composer:
    def __init__(self, path: str, events: Iterator[tuple[str, Any]]) -> None:
        self._path = path
        self._events = events
        self._anchors: dict[str, tuple[_ConfigNode, _Extent]] = {}
        self._nodes = self._characters = self._deepest = 0

    def compose_file(self) -> _ConfigNode:
        root = None
        for kind, _ in self._events:
            if kind == "DocumentStartEvent":
                node = self._compose(*next(self._events), 0)
                if node.is_plain and not node.text:
                    continue
                if root is not None:
                    raise self._error(node.line, "a second document starts here; remove the `---` above it")
                root = node
        return root or _ConfigNode(1, is_plain=True)

    def _compose(self, kind: str, event: Any, depth: int) -> _ConfigNode:
        line = event.start_mark.line + 1
        if kind == "AliasEvent":
            return self._follow(event.anchor, line, depth)
        if event.tag is not None:
            raise self._error(line, "`!` starts a YAML tag, and tags are not read; put the value in quotes")
        nodes, characters, deepest = self._nodes, self._characters, self._deepest
        self._deepest = depth
        self._count(line, 1, len(event.value) if kind == "ScalarEvent" else 0, depth)
        if kind == "ScalarEvent":
            node = _ConfigNode(line, event.value, is_plain=not event.style)
        elif kind == "SequenceStartEvent":
            node = _ConfigNode(line, items=list(self._children(depth)))
        else:
            node = _ConfigNode(line, pairs=self._pairs(depth))
        if event.anchor:
            extent = _Extent(self._nodes - nodes, self._characters - characters, self._deepest - depth)
            self._anchors[event.anchor] = node, extent
        self._deepest = max(deepest, self._deepest)
        return node

    def _children(self, depth: int) -> Iterator[_ConfigNode]:
        for kind, event in self._events:
            if kind.endswith("EndEvent"):
                return
            yield self._compose(kind, event, depth + 1)

    def _pairs(self, depth: int) -> dict[str, _ConfigNode]:
        pairs: dict[str, _ConfigNode] = {}
        merged: dict[str, _ConfigNode] = {}
        children = self._children(depth)
        for key in children:
            if key.items is not None or key.pairs is not None:
                raise self._error(key.line, "a key must be text; put a value that starts with `{` in quotes")
            if key.text in pairs:
                first = pairs[key.text].line
                raise self._error(key.line, f"duplicate key {shown(key.text)}, already set on line {first}")
            value = next(children)
            if key.is_plain and key.text == _MERGE_KEY:
                for source in reversed(value.items or [value]):
                    if source.pairs is None:
                        raise self._error(key.line, f"`{_MERGE_KEY}` can only merge keys and values")
                    merged.update(source.pairs)
            else:
                pairs[key.text] = value._replace(line=key.line)
        return merged | pairs

    def _follow(self, anchor: str, line: int, depth: int) -> _ConfigNode:
        if anchor not in self._anchors:
            reason = f"{shown('*' + anchor)} names no anchor above it; put a pattern in quotes"
            raise self._error(line, reason)
        node, extent = self._anchors[anchor]
        self._count(line, extent.nodes, extent.characters, depth + extent.depth)
        return node._replace(line=line)

    def _count(self, line: int, nodes: int, characters: int, depth: int) -> None:
        self._nodes += nodes
        self._characters += characters
        self._deepest = max(self._deepest, depth)
        if depth > MAX_YAML_DEPTH:
            raise self._error(line, f"the nesting is over the limit of {MAX_YAML_DEPTH} levels")
        if self._nodes > MAX_YAML_NODES or self._characters > MAX_SETTINGS_BYTES:
            limit = f"{MAX_YAML_NODES:,} values or {MAX_SETTINGS_BYTES >> 20} MiB"
            raise self._error(line, f"with its aliases expanded, the file is over the limit of {limit}")

    def _error(self, line: int, reason: str) -> ConfigError:
        return ConfigError(self._path, line, reason)


def _expand(node: _ConfigNode, place: Place, document: YamlDocument) -> Any:
    document.lines[place] = node.line
    if node.items is not None:
        return [_expand(item, (*place, index), document) for index, item in enumerate(node.items)]
    if node.pairs is not None:
        return {key: _expand(value, (*place, key), document) for key, value in node.pairs.items()}
    document.written[place] = node.text
    return plain_value(node.text) if node.is_plain else node.text


def plain_value(text: str) -> Any:
    """What the text means when it has no quotes."""
    if re.fullmatch(_INTEGER, text):
        return int(text)
    if re.fullmatch(_DECIMAL, text):
        return float(text)
    return _CONSTANTS.get(text.lower(), text)


def _events(lines: list[str], path: str) -> Iterator[tuple[str, Any]]:
    from ruamel.yaml import YAML
    from ruamel.yaml.error import YAMLError

    try:
        for event in YAML(typ="safe").parse("\n".join(lines)):
            yield type(event).__name__, event
    # Without its C parser, ruamel lets a bad escape or `%YAML` line raise the last three.
    except (YAMLError, ValueError, OverflowError, AssertionError) as error:
        raise ConfigError(path, *_explain(error, lines)) from None


def _explain(error: Exception, lines: list[str]) -> tuple[int, str]:
    """The line of a syntax error, and its cause in terms of what was typed."""
    for number, line in enumerate(lines, 1):
        if line.startswith("<<<<<<< "):
            return number, "the file has merge conflict markers; resolve the conflict"
    code = getattr(error, "character", None)
    if isinstance(code, int) and code > 0:
        number = next((number for number, line in enumerate(lines, 1) if chr(code) in line), 1)
        return number, f"the control character U+{code:04X} is not allowed; remove it"
    problem = getattr(error, "problem", None) or "it cannot be parsed"
    context = getattr(error, "context", None) or ""
    mark = getattr(error, "problem_mark", None)
    at_start = "simple key" in context or (mark and not "".join(lines[mark.line :]).strip())
    if at_start or "end of stream" in problem:  # noticed only later, but it began there
        mark = getattr(error, "context_mark", None) or mark
    number = min(mark.line + 1, len(lines)) if mark else 1
    line = lines[number - 1]
    if "\t" in line[: len(line) - len(line.lstrip(" \t-"))]:
        return number, "the line is indented with a tab; YAML takes only spaces"
    if line.startswith("```"):
        return number, "the line is a Markdown code fence; remove it"
    if "alias" in context:
        return number, "`*` starts a YAML alias; put the pattern in quotes"
    if "escape" in problem or "hexdecimal" in problem:
        return number, "`\\` starts an escape inside double quotes; write `/`, or use single quotes"
    return number, f"not valid YAML: {problem}" + (f" ({context})" if context else "")
