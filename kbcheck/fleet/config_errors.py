"""Read a YAML settings file with the line of each value, and word what its schema refuses."""

from __future__ import annotations

import json
import re
from collections.abc import Iterable, Iterator
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from kbcheck.errors import ConfigError
from kbcheck.files.decoding import UndecodableError, decode, split_lines
from kbcheck.files.disk import Memo
from kbcheck.files.yaml import MAPPING, SCALAR, SEQUENCE, YamlError, YamlLimitError, YamlNode, read_documents
from kbcheck.limits import MAX_SETTINGS_BYTES
from kbcheck.spelling import nearest

if TYPE_CHECKING:
    from jsonschema import ValidationError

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


Schema = dict[str, Any]

_TYPE_NAMES = {
    "boolean": "true or false",
    "integer": "a whole number",
    "number": "a number",
    "string": "text",
    "array": "a list",
    "object": "`key: value` lines",
}


@cache
def load_schema() -> Schema:
    schema: Schema = json.loads(Path(__file__).with_name("schema.json").read_bytes())
    return schema


def validate(document: YamlDocument) -> None:
    """Raise ConfigError for the first fault. An empty key passes, as its items may be commented out."""
    from jsonschema import Draft202012Validator

    errors = Draft202012Validator(load_schema()).iter_errors({} if document.data is None else document.data)
    faults = [
        _explain_schema_error(error, document) for error in _causes(errors) if not _is_unset(error, document)
    ]
    if faults:
        raise min(faults, key=lambda fault: fault.line or 0)


def label(place: Place) -> str:
    keys = [step for step in place if isinstance(step, str)]
    if not keys:
        return "the file"
    return ("an item of " if isinstance(place[-1], int) else "") + shown(".".join(keys))


def _causes(errors: Iterable[ValidationError]) -> Iterator[ValidationError]:
    """Yield the faults. Where a value may take several forms, only the form of its type counts."""
    for error in errors:
        inner = error.context or []
        ruled_out = {fault.schema_path[0] for fault in inner if _is_of_another_type(fault)}
        fitting = [fault for fault in inner if fault.schema_path[0] not in ruled_out]
        yield from _causes(fitting) if fitting else [error]


def _is_of_another_type(fault: ValidationError) -> bool:
    is_collection = isinstance(fault.instance, dict | list)
    return not fault.path and (fault.validator == "type" or (fault.validator == "enum" and is_collection))


def _is_unset(error: ValidationError, document: YamlDocument) -> bool:
    place = tuple(error.absolute_path)
    is_optional = bool(place) and isinstance(place[-1], str) and place[::2] != ("overrides", "paths")
    return is_optional and error.instance is None and document.written[place] == ""


def _explain_schema_error(error: ValidationError, document: YamlDocument) -> ConfigError:
    place, schema = tuple(error.absolute_path), _resolve(error.schema)
    value: Any = error.instance
    if error.validator == "additionalProperties":
        key = next(key for key in value if key not in schema["properties"])
        return document.error((*place, key), _unknown_key(key, schema, place))
    if "propertyNames" in error.absolute_schema_path:
        reason = _reason(error, schema, shown(value))
        return document.error((*place, value), f"a key of {label(place)} {reason}")
    given = _describe(value, document.written.get(place))
    return document.error(place, f"{label(place)} {_reason(error, schema, given)}")


def _reason(error: ValidationError, schema: Schema, given: str) -> str:
    value: Any = error.instance
    match error.validator:
        case "required":
            return f"needs `{schema['required'][0]}`"
        case "minItems" | "minLength":
            return "must not be empty"
        case "maxLength":
            return f"must be at most {schema['maxLength']} characters long"
        case "minimum":
            return f"must be at least {schema['minimum']}, not {given}"
        case "maximum":
            return f"must be at most {schema['maximum']}, not {given}"
    choices = [str(choice).lower() for choice in schema.get("enum", ())]
    if error.validator == "pattern":
        number = re.search(r"[1-9][0-9]{0,3}", value)
        choices = [re.sub(r"\d+", number[0], name) if number else name for name in schema["examples"]]
    hint = _suggestion(value, choices) if isinstance(value, str) else ""
    return f"must be {_wanted(schema)}, not {given}{hint}"


def _unknown_key(key: str, schema: Schema, place: Place) -> str:
    known = schema["properties"]
    reason = f"unknown key {shown(key)}" + (f" in {label(place)}" if place else "")
    sections = {"the top level": load_schema()}
    sections |= {f"`{name}`": section for name, section in load_schema()["properties"].items()}
    for name, section in sections.items():
        if key in section.get("properties", ()):
            return f"{reason}; it belongs under {name}"
    return reason + (_suggestion(key, list(known)) or f"; the keys are {', '.join(known)}")


def _suggestion(word: str, choices: list[str]) -> str:
    choice = nearest(word, choices)
    return f"; did you mean `{choice}`?" if choice else ""


def _resolve(schema: Any) -> Schema:
    resolved: Schema = (
        load_schema()["$defs"][schema["$ref"].rpartition("/")[2]] if "$ref" in schema else schema
    )
    return resolved


def _wanted(schema: Schema) -> str:
    if "anyOf" in schema:
        return " or ".join(dict.fromkeys(_wanted(_resolve(form)) for form in schema["anyOf"]))
    if "enum" in schema:
        *others, last = (str(choice).lower() for choice in schema["enum"])
        return f"{', '.join(others)} or {last}" if others else last
    first = schema["type"] if isinstance(schema["type"], str) else schema["type"][0]
    return str(schema["title"]) if "pattern" in schema else _TYPE_NAMES[first]


def _describe(value: Any, written: str | None) -> str:
    if written is None:
        return _TYPE_NAMES["array" if isinstance(value, list) else "object"]
    is_quoted = isinstance(value, str) and not isinstance(plain_value(value), str)
    if not written:
        return "empty"
    return f"{shown(written)} in quotes" if is_quoted else shown(written)
