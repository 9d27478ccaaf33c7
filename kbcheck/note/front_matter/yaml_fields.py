"""The top-level fields of a YAML text, as written and with their offsets.

This reads events and builds no values, so `no` and `1.10` stay text and deep nesting crashes nothing.
"""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import Any, NamedTuple

from kbcheck.limits import MAX_YAML_DEPTH, MAX_YAML_NODES
from kbcheck.note.positions import Positions

_PLAIN_FIELD = r"([A-Za-z][A-Za-z0-9_ -]{0,99})(?<! ):(?: +([^\W_].*))?"
_CONTROL = "[\x00-\x08\x0b-\x1f\x7f-\x9f]"
_NOT_MAPPING = "expected `name: value` lines"
_CHARS_PER_NODE = 32  # what a long text weighs when an alias repeats it
_MOST_CHARS_FOR_PURE_PARSER = 50_000


class Scalar(NamedTuple):
    value: str
    style: str  # empty if plain, else one of ' " | >
    start: int  # before any anchor, tag or quote
    end: int


class YamlField(NamedTuple):
    name: Scalar
    scalar: Scalar | None  # None for a list, a mapping or nothing at all
    items: tuple[Scalar, ...] = ()  # of a list, and of the lists in it


class YamlError(ValueError):
    def __init__(self, reason: str, offset: int) -> None:
        super().__init__(reason, offset)
        self.reason = reason
        self.offset = offset


class YamlLimitError(YamlError):
    """Valid, perhaps, but past a limit."""


def read_fields(text: str) -> list[YamlField]:
    fields = read_plain_fields(text)
    return parse_fields(text) if fields is None else fields


def read_plain_fields(text: str) -> list[YamlField] | None:
    """The fields of a text with only `name: plain words` lines, else None. It saves importing the parser."""
    lines = text.split("\n")
    if 2 * len(lines) >= MAX_YAML_NODES:
        return None
    fields, start = [], 0
    for line in lines:
        if not line.isprintable():
            return None
        if line.strip() and not line.startswith("#"):
            match = re.fullmatch(_PLAIN_FIELD, line.rstrip())
            value = (match and match[2]) or ""
            if not match or ": " in value or " #" in value or value.endswith(":"):
                return None
            name = Scalar(match[1], "", start, start + match.end(1))
            scalar = Scalar(value, "", start + match.start(2), start + match.end(2)) if value else None
            fields.append(YamlField(name, scalar))
        start += len(line) + 1
    return fields


def parse_fields(text: str) -> list[YamlField]:
    from ruamel.yaml import YAML

    # YAML breaks lines at some of these and editors do not; the others no parser takes.
    text = re.sub("[\x85\u2028\u2029\ufeff\ufffe\uffff\ud800-\udfff]", " ", text)
    if control := re.search(_CONTROL, text):
        raise YamlError(f"control character U+{ord(control[0]):04X} is not allowed", control.start())
    try:
        from _ruamel_yaml import CParser  # type: ignore[import-not-found,unused-ignore]
    except ImportError:
        pass
    else:
        try:
            return _FieldReader(text, iter(CParser(text).get_event, None)).read()
        except YamlError as error:
            # The C parser refuses some valid YAML 1.2, such as `[a:b]`, so the pure one has the last word.
            if isinstance(error, YamlLimitError) or len(text) > _MOST_CHARS_FOR_PURE_PARSER:
                raise
    return _FieldReader(text, YAML(typ="safe", pure=True).parse(text)).read()


class _Node(NamedTuple):
    scalar: Scalar | None
    items: tuple[Scalar, ...]


class _FieldReader:
    def __init__(self, text: str, events: Iterator[Any]) -> None:
        self._events = events
        self._positions = Positions(text.split("\n"))
        self._anchors: dict[str, tuple[_Node, int]] = {}  # each with its number of nodes
        self._nodes = 0
        self._offset = 0  # of the latest event

    def read(self) -> list[YamlField]:
        self._next()
        if self._next()[0] == "StreamEndEvent":
            return []
        if self._next()[0] != "MappingStartEvent":
            raise YamlError(_NOT_MAPPING, self._offset)
        children = self._read_children(1)
        self._next()
        if self._next()[0] != "StreamEndEvent":
            raise YamlError(_NOT_MAPPING, self._offset)
        pairs = zip(children[::2], children[1::2], strict=False)
        return [YamlField(name.scalar, *value) for name, value in pairs if name.scalar]

    def _read_children(self, depth: int) -> list[_Node]:
        if depth > MAX_YAML_DEPTH:
            raise YamlLimitError(f"it nests past the limit of {MAX_YAML_DEPTH} levels", self._offset)
        children: list[_Node] = []
        while True:
            kind, event = self._next()
            if kind.endswith("EndEvent"):
                return children
            children.append(
                self._follow(event.anchor) if kind == "AliasEvent" else self._read(kind, event, depth)
            )

    def _read(self, kind: str, event: Any, depth: int) -> _Node:
        nodes_before = self._nodes
        self._count(1)
        if kind == "ScalarEvent":
            value = re.sub("[\0\ud800-\udfff]", "\ufffd", event.value) if event.style == '"' else event.value
            scalar = Scalar(value, event.style or "", self._offset, self._offset_of(event.end_mark))
            node = _Node(scalar if value else None, ())
            self._nodes += len(value) // _CHARS_PER_NODE
        else:
            children = self._read_children(depth + 1)
            items = [item for child in children for item in (child.scalar, *child.items) if item]
            node = _Node(None, tuple(items) if kind == "SequenceStartEvent" else ())
        if event.anchor:
            self._anchors[event.anchor] = node, self._nodes - nodes_before
        return node

    def _follow(self, anchor: str) -> _Node:
        if anchor not in self._anchors:
            raise YamlError("a value that starts with `*` needs quotes, or an anchor before it", self._offset)
        node, size = self._anchors[anchor]
        self._count(size)
        return node

    def _count(self, nodes: int) -> None:
        self._nodes += nodes
        if self._nodes > MAX_YAML_NODES:
            raise YamlLimitError(f"it is over the limit of {MAX_YAML_NODES:,} values", self._offset)

    def _next(self) -> tuple[str, Any]:
        try:
            event = next(self._events)
        except Exception as error:  # on odd input the pure parser also fails assertions and conversions
            raise self._explain(error) from None
        self._offset = self._offset_of(event.start_mark)
        return type(event).__name__, event

    def _explain(self, error: Exception) -> YamlError:
        # A quote or bracket left open is noticed later than the line to mend.
        context = getattr(error, "context", None) or ""
        is_left_open = any(part in context for part in ("quoted", "flow seq", "flow map", "simple key"))
        mark = getattr(error, "context_mark" if is_left_open else "problem_mark", None)
        reason = getattr(error, "problem", None) or "it is not valid YAML"
        return YamlError(reason, self._offset_of(mark) if mark else self._offset)

    def _offset_of(self, mark: Any) -> int:
        return self._positions.offset(mark.line, mark.column)
