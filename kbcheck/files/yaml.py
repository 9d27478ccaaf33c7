"""A YAML text as a tree of nodes, each as it was written and with its place. Notes and settings share it.

The tree is built from the parser's events. ruamel's C composer crashes the process on deep nesting,
neither composer bounds what aliases expand to, and both would turn `no` and `1.10` into other values.
"""

from __future__ import annotations

import json
import re
from collections.abc import Iterator
from itertools import accumulate
from typing import Any, NamedTuple

from kbcheck.limits import MAX_YAML_DEPTH, MAX_YAML_NODES

SCALAR, SEQUENCE, MAPPING = "ScalarEvent", "SequenceStartEvent", "MappingStartEvent"

_CONTROL = "[\x00-\x08\x0b-\x1f\x7f-\x9f]"
_BARE = r"(?:[^\W\d_]|/\w)(?:[\w '’./+@-]|:(?=//))*(?<! )"
_NOT_TEXT = frozenset({"true", "false", "yes", "no", "on", "off", "null", "y", "n"})
_CHARS_PER_NODE = 32  # what a long text weighs when an alias repeats it
_MOST_CHARS_FOR_PURE_PARSER = 50_000


class YamlNode(NamedTuple):
    """An alias is the node that it names, with the alias's own `line`."""

    kind: str
    line: int  # from 1
    start: int  # the offset in the text, before any anchor, tag or quote
    end: int  # of a scalar, or of what opens a collection
    value: str = ""
    style: str = ""  # of a scalar: empty if plain, else one of ' " | >
    tag: str | None = None
    children: tuple[YamlNode, ...] = ()  # a mapping's are key, value, key, value

    @property
    def pairs(self) -> Iterator[tuple[YamlNode, YamlNode]]:
        return zip(self.children[::2], self.children[1::2], strict=True)


class YamlError(ValueError):
    def __init__(self, reason: str, offset: int, context: str = "") -> None:
        super().__init__(reason, offset)
        self.reason = reason
        self.offset = offset
        self.context = context  # what the parser was reading, in its own words


class YamlLimitError(YamlError):
    """Valid, perhaps, but past a limit."""


def read_documents(text: str) -> list[YamlNode]:
    """Return the root of each document in a text with LF line ends. Raises only YamlError."""
    from ruamel.yaml import YAML

    # YAML breaks lines at some of these and editors do not; the others no parser takes.
    text = re.sub("[\x85\u2028\u2029\ufeff\ufffe\uffff\ud800-\udfff]", " ", text)
    if control := re.search(_CONTROL, text):
        raise YamlError(f"the control character U+{ord(control[0]):04X} is not allowed", control.start())
    try:
        from _ruamel_yaml import CParser  # type: ignore[import-not-found,unused-ignore]
    except ImportError:
        pass
    else:
        try:
            return _TreeBuilder(text, iter(CParser(text).get_event, None)).documents()
        except YamlError as error:
            # The C parser refuses some valid YAML 1.2, such as `[a:b]`, so the pure one has the last word.
            if isinstance(error, YamlLimitError) or len(text) > _MOST_CHARS_FOR_PURE_PARSER:
                raise
    return _TreeBuilder(text, YAML(typ="safe", pure=True).parse(text)).documents()


class _TreeBuilder:
    def __init__(self, text: str, events: Iterator[Any]) -> None:
        self._events = events
        self._length = len(text)
        self._line_starts = list(accumulate((len(line) + 1 for line in text.split("\n")), initial=0))
        self._anchors: dict[str, tuple[YamlNode, int, int]] = {}  # each with its weight and its height
        self._weight = 0  # of all that has been read, with aliases expanded
        self._offset = 0  # of the latest event

    def documents(self) -> list[YamlNode]:
        roots = []
        while (kind := self._next()[0]) != "StreamEndEvent":
            if kind == "DocumentStartEvent":
                roots.append(self._node(*self._next(), 0)[0])
        return roots

    def _node(self, kind: str, event: Any, depth: int) -> tuple[YamlNode, int]:
        """Return the node, and how many collections deep it is."""
        line, start, weight_before = event.start_mark.line + 1, self._offset, self._weight
        if kind == "AliasEvent":
            if event.anchor not in self._anchors:
                reason = "a value that starts with `*` needs quotes, or an anchor before it"
                raise YamlError(reason, start, "an alias")
            node, weight, height = self._anchors[event.anchor]
            self._count(weight, depth + height)
            return node._replace(line=line), height
        end, tag = self._offset_of(event.end_mark), event.tag and str(event.tag)
        if kind == SCALAR:
            self._count(1 + len(event.value) // _CHARS_PER_NODE, depth)
            node, height = YamlNode(SCALAR, line, start, end, event.value, event.style or "", tag), 0
        else:
            self._count(1, depth + 1)
            children, height = [], 1
            while not (inner := self._next())[0].endswith("EndEvent"):
                child, below = self._node(*inner, depth + 1)
                children.append(child)
                height = max(height, below + 1)
            node = YamlNode(kind, line, start, end, tag=tag, children=tuple(children))
        if event.anchor:
            self._anchors[event.anchor] = node, self._weight - weight_before, height
        return node, height

    def _count(self, weight: int, depth: int) -> None:
        self._weight += weight
        if depth > MAX_YAML_DEPTH:
            raise YamlLimitError(f"it nests past the limit of {MAX_YAML_DEPTH} levels", self._offset)
        if self._weight > MAX_YAML_NODES:
            reason = f"it is over the limit of {MAX_YAML_NODES:,} values, with its aliases expanded"
            raise YamlLimitError(reason, self._offset)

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
        return YamlError(reason, self._offset_of(mark) if mark else self._offset, context)

    def _offset_of(self, mark: Any) -> int:
        start = self._line_starts[min(mark.line, len(self._line_starts) - 1)]
        return min(start + int(mark.column), self._length)


def is_bare(text: str) -> bool:
    """Return whether every version of YAML reads the text as itself, in a block or between brackets."""
    return re.fullmatch(_BARE, text) is not None and text.lower() not in _NOT_TEXT


def scalar(text: str) -> str:
    """Return the text as one YAML value, in quotes only if it needs them."""
    return text if is_bare(text) else quoted(text)


def quoted(text: str) -> str:
    """Return the text in double quotes. JSON's string is YAML's, once what cannot be printed is escaped."""
    in_json = json.dumps(text.encode("utf-8", "backslashreplace").decode(), ensure_ascii=False)
    return "".join(char if char.isprintable() else f"\\U{ord(char):08x}" for char in in_json)
