"""Hold a document to `schema.json`. Importing jsonschema would cost more than a whole hook run."""

from __future__ import annotations

import json
import os
import re
from functools import cache
from typing import Any

from kbcheck.config.yaml_document import Place, YamlDocument, plain_value, shown
from kbcheck.spelling import nearest

Schema = dict[str, Any]

_TYPES = {
    bool: "boolean",
    int: "number",
    float: "number",
    str: "string",
    list: "array",
    dict: "object",
    type(None): "null",
}
_TYPE_NAMES = {
    "boolean": "true or false",
    "integer": "a whole number",
    "number": "a number",
    "string": "text",
    "array": "a list",
    "object": "`key: value` lines",
    "null": "empty",
}


@cache
def load_schema() -> Schema:
    with open(os.path.join(os.path.dirname(__file__), "schema.json"), encoding="utf-8") as file:
        schema: Schema = json.load(file)
    return schema


def validate(document: YamlDocument) -> dict[str, Any]:
    """The data, less its keys with no value, and with text as it was typed. Raises ConfigError."""
    data = {} if document.data is None else document.data
    checked: dict[str, Any] = _check(data, load_schema(), (), document)
    return checked


def label(place: Place) -> str:
    keys = [step for step in place if isinstance(step, str)]
    if not keys:
        return "the file"
    return ("an item of " if isinstance(place[-1], int) else "") + shown(".".join(keys))


def _check(value: Any, schema: Schema, place: Place, document: YamlDocument) -> Any:
    forms = _forms(schema)
    form = next((form for form in forms if _has_type(value, form)), None)
    if form is None:
        wanted = " or ".join(dict.fromkeys(_wanted(form) for form in forms))
        raise document.error(place, f"{label(place)} must be {wanted}, not {_found(value, place, document)}")
    if isinstance(value, dict):
        return _check_object(value, form, place, document)
    if isinstance(value, list):
        if len(value) < form.get("minItems", 0):
            raise document.error(place, f"{label(place)} must not be empty")
        return [_check(item, form["items"], (*place, index), document) for index, item in enumerate(value)]
    if "string" in _types(form) and "enum" not in form:
        value = document.written[place]
    reason = _scalar_fault(value, form, _found(value, place, document))
    if reason:
        raise document.error(place, f"{label(place)} {reason}")
    return int(value) if form.get("type") == "integer" else value


def _check_object(
    value: dict[str, Any], schema: Schema, place: Place, document: YamlDocument
) -> dict[str, Any]:
    checked = {}
    for key, item in value.items():
        inner = (*place, key)
        item_schema = schema.get("properties", {}).get(key, schema["additionalProperties"])
        if item_schema is False:
            raise document.error(inner, _unknown_key(key, schema, place))
        reason = _scalar_fault(key, _resolve(schema.get("propertyNames", {})), shown(key))
        if reason:
            raise document.error(inner, f"a key of {label(place)} {reason}")
        if document.written.get(inner) == "" and item is None:  # its items may all be commented out
            continue
        checked[key] = _check(item, item_schema, inner, document)
    for key in schema.get("required", ()):
        if key not in checked:
            raise document.error(place, f"{label(place)} needs `{key}`")
    return checked


def _scalar_fault(value: Any, schema: Schema, found: str) -> str | None:
    if "enum" in schema and value not in schema["enum"]:
        choices = [_spelt(choice) for choice in schema["enum"]]
        return f"must be {_wanted(schema)}, not {found}{_suggestion(str(value), choices)}"
    if "pattern" in schema and not re.fullmatch(schema["pattern"], value):
        typed = re.search(r"[1-9][0-9]{0,3}", value)
        examples = [re.sub(r"\d+", typed[0], name) if typed else name for name in schema["examples"]]
        return f"must be {_wanted(schema)}, not {found}{_suggestion(value, examples)}"
    if isinstance(value, str):
        if len(value) < schema.get("minLength", 0):
            return "must not be empty"
        if len(value) > schema.get("maxLength", len(value)):
            return f"must be at most {schema['maxLength']} characters long"
    elif value < schema.get("minimum", value):
        return f"must be at least {schema['minimum']}, not {found}"
    elif value > schema.get("maximum", value):
        return f"must be at most {schema['maximum']}, not {found}"
    return None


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


def _resolve(schema: Schema) -> Schema:
    return load_schema()["$defs"][schema["$ref"].rpartition("/")[2]] if "$ref" in schema else schema


def _forms(schema: Schema) -> list[Schema]:
    """The shapes that a value may take. The schema gives each a type of its own."""
    schema = _resolve(schema)
    return [_resolve(form) for form in schema.get("anyOf", [schema])]


def _types(schema: Schema) -> list[str]:
    if "enum" in schema:
        return [_TYPES[type(choice)] for choice in schema["enum"]]
    return [schema["type"]] if isinstance(schema["type"], str) else list(schema["type"])


def _has_type(value: Any, schema: Schema) -> bool:
    found, types = _TYPES[type(value)], _types(schema)
    return found in types or (found == "number" and "integer" in types and value == int(value))


def _wanted(schema: Schema) -> str:
    if "enum" in schema:
        *others, last = map(_spelt, schema["enum"])
        return f"{', '.join(others)} or {last}" if others else last
    return _TYPE_NAMES[_types(schema)[0]] if "pattern" not in schema else str(schema["title"])


def _spelt(choice: Any) -> str:
    return str(choice).lower()


def _found(value: Any, place: Place, document: YamlDocument) -> str:
    written = document.written.get(place)
    if written is None:
        return _TYPE_NAMES[_TYPES[type(value)]]
    if not written:
        return "empty"
    is_quoted = isinstance(value, str) and not isinstance(plain_value(value), str)
    return shown(written) + " in quotes" * is_quoted
