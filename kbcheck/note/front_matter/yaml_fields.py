"""The fields of a YAML text, as written and with their offsets."""

from __future__ import annotations

import re
from itertools import pairwise

from kbcheck.files.yaml_events import MAPPING, SEQUENCE, YamlError, YamlLimitError, YamlNode, read_documents
from kbcheck.limits import MAX_HEADER_LINE_CHARS
from kbcheck.note.front_matter.tree import FrontMatterError, Scalar, WrittenField, list_field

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
    """The fields that parse on their own, so that one bad line does not cost the note its keys."""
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
    """For a text that is not YAML. To `kb`, any line with a colon is a field: `source: Rust: the book`."""
    fields = {field.name.start: field for field in salvage_fields(text)}
    for line in re.finditer(_KB_FIELD, text):
        group = line.lastindex or 1
        value = line[group].rstrip() if group > 1 else ""
        scalar = Scalar(value, "", line.start(group), line.start(group) + len(value)) if value else None
        fields.setdefault(line.start(), WrittenField(Scalar(line[1], "", *line.span(1)), scalar))
    return [fields[start] for start in sorted(fields)]


def _fields(mapping: YamlNode, offset: int) -> list[WrittenField]:
    pairs = ((_scalar(key, offset), value) for key, value in mapping.pairs)
    return [_field(name, value, offset) for name, value in pairs if name]


def _field(name: Scalar, value: YamlNode, offset: int) -> WrittenField:
    if value.kind == MAPPING:
        return WrittenField(name, children=tuple(_fields(value, offset)))
    if value.kind == SEQUENCE:
        return list_field(name, [_field(name, member, offset) for member in value.children])
    return WrittenField(name, _scalar(value, offset))


def _scalar(node: YamlNode, offset: int) -> Scalar | None:
    value = re.sub("[\0\ud800-\udfff]", "\ufffd", node.value) if node.style == '"' else node.value
    return Scalar(value, node.style, node.start + offset, node.end + offset) if value else None
