"""The top-level fields of a YAML text, as written and with their offsets."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import NamedTuple

from kbcheck.files.yaml_events import MAPPING, SEQUENCE, YamlNode, read_documents
from kbcheck.files.yaml_events import YamlError as YamlError
from kbcheck.files.yaml_events import YamlLimitError as YamlLimitError
from kbcheck.limits import MAX_YAML_NODES

_PLAIN_FIELD = r"([A-Za-z][A-Za-z0-9_ -]{0,99})(?<! ):(?: +([^\W_].*))?"


class Scalar(NamedTuple):
    value: str
    style: str  # empty if plain, else one of ' " | >
    start: int  # before any anchor, tag or quote
    end: int


class YamlField(NamedTuple):
    name: Scalar
    scalar: Scalar | None  # None for a list, a mapping or nothing at all
    items: tuple[Scalar, ...] = ()  # of a list, and of the lists in it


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
    roots = read_documents(text)
    if not roots:
        return []
    if len(roots) > 1 or roots[0].kind != MAPPING:
        raise YamlError("expected `name: value` lines", roots[roots[0].kind == MAPPING].start)
    pairs = ((_scalar(key), value) for key, value in roots[0].pairs)
    return [YamlField(name, _scalar(value), tuple(_items(value))) for name, value in pairs if name]


def _scalar(node: YamlNode) -> Scalar | None:
    value = re.sub("[\0\ud800-\udfff]", "\ufffd", node.value) if node.style == '"' else node.value
    return Scalar(value, node.style, node.start, node.end) if value else None


def _items(node: YamlNode) -> Iterator[Scalar]:
    for child in node.children if node.kind == SEQUENCE else ():
        if scalar := _scalar(child):
            yield scalar
        yield from _items(child)
