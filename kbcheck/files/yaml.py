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

from kbcheck.errors import ConfigError
from kbcheck.files.decoding import UndecodableError, decode, split_lines
from kbcheck.files.disk import Memo
from kbcheck.limits import MAX_SETTINGS_BYTES, MAX_YAML_DEPTH, MAX_YAML_NODES

SCALAR, SEQUENCE, MAPPING = "ScalarEvent", "SequenceStartEvent", "MappingStartEvent"

_CONTROL = "[\x00-\x08\x0b-\x1f\x7f-\x9f]"
_BARE = r"(?:[^\W\d_]|/\w)(?:[\w '’./+@-]|:(?=//))*(?<! )"
_NOT_TEXT = frozenset({"true", "false", "yes", "no", "on", "off", "null", "y", "n"})
_CHARS_PER_NODE = 32  # what a long text weighs when an alias repeats it
_MOST_CHARS_FOR_PURE_PARSER = 50_000
_CONSTANTS = {"": None, "~": None, "null": None, "true": True, "false": False}
_INTEGER = r"[-+]?[0-9]{1,18}"
_DECIMAL = r"[-+]?(?:[0-9]{1,18}(?:\.[0-9]*)?|\.[0-9]+)(?:[eE][-+]?[0-9]{1,2})?"
_BEFORE_VALUE = r"[ \xa0-]*(?:[\w@-]+:[ \xa0]+)?"
_MERGE_KEY = "<<"
_SHOWN_CHARS = 60

Place = tuple[str | int, ...]  # the keys and indexes that lead to a value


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


def load_yaml(data: bytes, path: str, cache: Memo | None = None) -> YamlDocument:
    """Read a settings file's one document. Raises only ConfigError."""
    if len(data) > MAX_SETTINGS_BYTES:
        raise ConfigError(path, None, f"the file is over the limit of {MAX_SETTINGS_BYTES >> 20} MiB")
    try:
        text = decode(data, cache).text.lstrip("\ufeff")
    except UndecodableError as error:
        raise ConfigError(path, error.line, error.reason) from None
    lines = [_mend_spaces(line) for line in split_lines(text)]
    try:
        roots = [root for root in read_documents("\n".join(lines)) if not _is_empty(root)]
    except YamlError as error:
        raise ConfigError(path, *_explain_yaml_error(error, lines)) from None
    if len(roots) > 1:
        raise ConfigError(path, roots[1].line, "a second document starts here; remove the `---` above it")
    document = YamlDocument(path, None, {(): 1}, {})
    return document._replace(data=_expand(roots[0], (), document)) if roots else document


def shown(text: str) -> str:
    """Return text from the file, cut short and made safe for a message."""
    cut = text if len(text) <= _SHOWN_CHARS else text[:_SHOWN_CHARS] + "..."
    return "`" + "".join(c if c.isprintable() else ascii(c)[1:-1] for c in cut) + "`"


def _mend_spaces(line: str) -> str:
    """Return the line without the odd spaces, pasted from a web page, that YAML refuses or misreads."""
    if not line.strip():
        return ""
    if "\xa0" not in line:
        return line
    return re.sub(_BEFORE_VALUE, lambda indent: indent[0].replace("\xa0", " "), line, count=1)


def _is_empty(node: YamlNode) -> bool:
    return node.kind == SCALAR and not (node.value or node.style or node.tag)


def _expand(node: YamlNode, place: Place, document: YamlDocument) -> Any:
    document.lines[place] = node.line
    _refuse_tag(node, document.path)
    if node.kind == SEQUENCE:
        return [_expand(item, (*place, index), document) for index, item in enumerate(node.children)]
    if node.kind == MAPPING:
        pairs = _pairs(node, document.path)
        return {key: _expand(value, (*place, key), document) for key, value in pairs.items()}
    document.written[place] = node.value
    return node.value if node.style else plain_value(node.value)


def _pairs(node: YamlNode, path: str) -> dict[str, YamlNode]:
    """Return a mapping's values by key, each with its key's line."""
    pairs: dict[str, YamlNode] = {}
    merged: dict[str, YamlNode] = {}
    for key, value in node.pairs:
        _refuse_tag(key, path)
        if key.kind != SCALAR:
            reason = "a key must be text; put a value that starts with `{` in quotes"
            raise ConfigError(path, key.line, reason)
        if key.value in pairs:
            reason = f"duplicate key {shown(key.value)}, already set on line {pairs[key.value].line}"
            raise ConfigError(path, key.line, reason)
        if key.value == _MERGE_KEY and not key.style:
            for source in reversed(value.children if value.kind == SEQUENCE else [value]):
                if source.kind != MAPPING:
                    raise ConfigError(path, key.line, f"`{_MERGE_KEY}` can only merge keys and values")
                merged.update(_pairs(source, path))
        else:
            _refuse_tag(value, path)
            pairs[key.value] = value._replace(line=key.line)
    return merged | pairs


def _refuse_tag(node: YamlNode, path: str) -> None:
    if node.tag:
        reason = "`!` starts a YAML tag, and tags are not read; put the value in quotes"
        raise ConfigError(path, node.line, reason)


def plain_value(text: str) -> Any:
    """Return what the text means when it has no quotes."""
    if re.fullmatch(_INTEGER, text):
        return int(text)
    if re.fullmatch(_DECIMAL, text):
        return float(text)
    return _CONSTANTS.get(text.lower(), text)


def _explain_yaml_error(error: YamlError, lines: list[str]) -> tuple[int, str]:
    """Return the line of a syntax error, and its cause in terms of what was typed."""
    for number, line in enumerate(lines, 1):
        if line.startswith("<<<<<<< "):
            return number, "the file has merge conflict markers; resolve the conflict"
    number = "\n".join(lines).rstrip().count("\n", 0, error.offset) + 1
    line = lines[number - 1]
    if isinstance(error, YamlLimitError):
        return number, error.reason
    if "\t" in line[: len(line) - len(line.lstrip(" \t-"))]:
        return number, "the line is indented with a tab; YAML takes only spaces"
    if line.startswith("```"):
        return number, "the line is a Markdown code fence; remove it"
    if "alias" in error.context:
        return number, "`*` starts a YAML alias; put the pattern in quotes"
    if "escape" in error.reason or "hexdecimal" in error.reason:
        return number, "`\\` starts an escape inside double quotes; write `/`, or use single quotes"
    return number, f"not valid YAML: {error.reason}" + (f" ({error.context})" if error.context else "")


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
