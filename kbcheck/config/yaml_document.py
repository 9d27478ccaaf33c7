"""Read a YAML settings file as plain data, with the line of every key and item."""

from __future__ import annotations

import re
from typing import Any, NamedTuple

from kbcheck.errors import ConfigError
from kbcheck.files.decoding import EncodingCache, UndecodableError, decode, split_lines
from kbcheck.files.yaml_events import (
    MAPPING,
    SCALAR,
    SEQUENCE,
    YamlError,
    YamlLimitError,
    YamlNode,
    read_documents,
)
from kbcheck.limits import MAX_SETTINGS_BYTES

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


def load_yaml(data: bytes, path: str, cache: EncodingCache | None = None) -> YamlDocument:
    """Raises only ConfigError."""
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
        raise ConfigError(path, *_explain(error, lines)) from None
    if len(roots) > 1:
        raise ConfigError(path, roots[1].line, "a second document starts here; remove the `---` above it")
    document = YamlDocument(path, None, {(): 1}, {})
    return document._replace(data=_expand(roots[0], (), document)) if roots else document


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
    """Each value has its key's line."""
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
    """What the text means when it has no quotes."""
    if re.fullmatch(_INTEGER, text):
        return int(text)
    if re.fullmatch(_DECIMAL, text):
        return float(text)
    return _CONSTANTS.get(text.lower(), text)


def _explain(error: YamlError, lines: list[str]) -> tuple[int, str]:
    """The line of a syntax error, and its cause in terms of what was typed."""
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
