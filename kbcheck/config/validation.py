"""Hold a document to `schema.json` with jsonschema, and put its first complaint in the user's terms."""

from __future__ import annotations

import json
import os
import re
from collections.abc import Iterable, Iterator
from functools import cache
from typing import Any

from jsonschema import Draft202012Validator, ValidationError  # type: ignore[import-untyped,unused-ignore]

from kbcheck.config.yaml_document import Place, YamlDocument, plain_value, shown
from kbcheck.errors import ConfigError
from kbcheck.spelling import nearest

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
    with open(os.path.join(os.path.dirname(__file__), "schema.json"), encoding="utf-8") as file:
        schema: Schema = json.load(file)
    return schema


def validate(document: YamlDocument) -> None:
    """A key with no value passes, since its items may all be commented out. Raises ConfigError."""
    errors = Draft202012Validator(load_schema()).iter_errors({} if document.data is None else document.data)
    faults = [_explain(error, document) for error in _causes(errors) if not _is_unset(error, document)]
    if faults:
        raise min(faults, key=lambda fault: fault.line or 0)


def label(place: Place) -> str:
    keys = [step for step in place if isinstance(step, str)]
    if not keys:
        return "the file"
    return ("an item of " if isinstance(place[-1], int) else "") + shown(".".join(keys))


def _causes(errors: Iterable[ValidationError]) -> Iterator[ValidationError]:
    """Where a value may take several forms, the faults of the form that has its type."""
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


def _explain(error: ValidationError, document: YamlDocument) -> ConfigError:
    place, schema = tuple(error.absolute_path), _resolve(error.schema)
    value: Any = error.instance
    if error.validator == "additionalProperties":
        key = next(key for key in value if key not in schema["properties"])
        return document.error((*place, key), _unknown_key(key, schema, place))
    if "propertyNames" in error.absolute_schema_path:
        reason = _reason(error, schema, shown(value))
        return document.error((*place, value), f"a key of {label(place)} {reason}")
    found = _found(value, document.written.get(place))
    return document.error(place, f"{label(place)} {_reason(error, schema, found)}")


def _reason(error: ValidationError, schema: Schema, found: str) -> str:
    value: Any = error.instance
    match error.validator:
        case "required":
            return f"needs `{schema['required'][0]}`"
        case "minItems" | "minLength":
            return "must not be empty"
        case "maxLength":
            return f"must be at most {schema['maxLength']} characters long"
        case "minimum":
            return f"must be at least {schema['minimum']}, not {found}"
        case "maximum":
            return f"must be at most {schema['maximum']}, not {found}"
    choices = [str(choice).lower() for choice in schema.get("enum", ())]
    if error.validator == "pattern":
        number = re.search(r"[1-9][0-9]{0,3}", value)
        choices = [re.sub(r"\d+", number[0], name) if number else name for name in schema["examples"]]
    hint = _suggestion(value, choices) if isinstance(value, str) else ""
    return f"must be {_wanted(schema)}, not {found}{hint}"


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
    found: Schema = load_schema()["$defs"][schema["$ref"].rpartition("/")[2]] if "$ref" in schema else schema
    return found


def _wanted(schema: Schema) -> str:
    if "anyOf" in schema:
        return " or ".join(dict.fromkeys(_wanted(_resolve(form)) for form in schema["anyOf"]))
    if "enum" in schema:
        *others, last = (str(choice).lower() for choice in schema["enum"])
        return f"{', '.join(others)} or {last}" if others else last
    first = schema["type"] if isinstance(schema["type"], str) else schema["type"][0]
    return str(schema["title"]) if "pattern" in schema else _TYPE_NAMES[first]


def _found(value: Any, written: str | None) -> str:
    if written is None:
        return _TYPE_NAMES["array" if isinstance(value, list) else "object"]
    is_quoted = isinstance(value, str) and not isinstance(plain_value(value), str)
    return shown(written) + " in quotes" * is_quoted if written else "empty"
