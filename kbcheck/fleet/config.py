"""Check `.kbcheck.yaml` against its schema, word what is wrong with it, and tidy its values."""

from __future__ import annotations

import json
import re
from collections.abc import Callable, Iterable, Iterator
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Any

from kbcheck.errors import ConfigError
from kbcheck.files.paths import is_glob, tidy_path
from kbcheck.files.yaml import Place, YamlDocument, load_yaml, plain_value, shown
from kbcheck.fleet.settings import DEFAULT_TOLERANCE
from kbcheck.note.words import tokens
from kbcheck.spelling import nearest

if TYPE_CHECKING:
    from jsonschema import ValidationError

Schema = dict[str, Any]

CONFIG_VERSION = 1

_TYPE_NAMES = {
    "boolean": "true or false",
    "integer": "a whole number",
    "number": "a number",
    "string": "text",
    "array": "a list",
    "object": "`key: value` lines",
}
_ABSOLUTE = r"[A-Za-z]:[/\\]|[/\\]{2}|~[/\\]"
_MISSPELT_SOURCE = 0.75  # any field may hold keys, so only a close likeness counts as a slip


def parse_config(data: bytes, path: str) -> dict[str, Any]:
    """Check the file and return it as plain JSON data, which can be cached. Raises ConfigError."""
    document = load_yaml(data, path)
    # Before the rest, since a newer file may have keys that are unknown here.
    version = document.data.get("version") if isinstance(document.data, dict) else None
    if isinstance(version, int | float) and version > CONFIG_VERSION:
        reason = f"the file is version {version}, and only {CONFIG_VERSION} can be read; upgrade kbcheck"
        raise document.error(("version",), reason)
    validate(document)
    return ConfigNormaliser(document).config()


class ConfigNormaliser:
    """Each method takes a value and its place, and returns the value tidied or raises ConfigError.

    Text is taken as it was typed, so a folder may be called `1.10` and a stopword `true`.
    """

    def __init__(self, document: YamlDocument) -> None:
        self._document = document
        self._lines: dict[Place, int] = {}

    def config(self) -> dict[str, Any]:
        tidied = self._section(self._document.data or {}, ())
        lines = self._document.lines | self._lines
        tidied["lines"] = {".".join(map(str, place)): line for place, line in lines.items() if place}
        return tidied

    def _section(self, section: dict[str, Any], place: Place) -> dict[str, Any]:
        return {key: self._setting(key, value, (*place, key)) for key, value in self._set(section, place)}

    def _set(self, section: dict[str, Any], place: Place) -> list[tuple[str, Any]]:
        """Return the keys that have a value."""
        written = self._document.written
        return [(key, value) for key, value in section.items() if value is not None or written[(*place, key)]]

    def _setting(self, key: str, value: Any, place: Place) -> Any:
        match key:
            case "name":
                return self._name(self._document.written[place], place)
            case "baseline":
                return self._file(self._document.written[place], place)
            case "roots" | "private":
                return self._each(value, place, lambda text, at: [self._path(text, at)])
            case "gold":
                return self._each(value, place, lambda text, at: [self._gold(text, at)])
            case "exclude" | "paths":
                return self._each(value, place, lambda text, at: [self._pattern(text, at)])
            case "select" | "extend-select" | "ignore":
                return self._each(value, place, self._names)
            case "keys-from":
                return list(dict.fromkeys(self._each(value, place, self._key_sources)))
            case "add" | "remove" | "replace":
                return self._each(value, place, self._words)
            case "rules":
                return {
                    rule: self._rule(setting, (*place, rule)) for rule, setting in self._set(value, place)
                }
            case "overrides":
                return [self._section(override, (*place, index)) for index, override in enumerate(value)]
            case "stopwords" | "gate":
                return self._section(value, place)
            case "allow":
                return {kind: int(count) for kind, count in self._set(value, place)}
            case "strict":
                return value in (True, "yes")
            case "metrics":
                return self._metrics(value, place)
        return value

    def _each(self, value: Any, place: Place, tidy: Callable[[str, Place], list[str]]) -> list[str]:
        tidied: list[str] = []
        for at in _item_places(value, place):
            for text in tidy(self._document.written[at].strip(), at):
                self._lines[(*place, len(tidied))] = self._document.lines[at]
                tidied.append(text)
        return tidied

    def _rule(self, setting: Any, place: Place) -> Any:
        if isinstance(setting, dict):
            return {name: self._option(value, (*place, name)) for name, value in self._set(setting, place)}
        self._lines[(*place, "severity")] = self._document.lines[place]
        return {"severity": setting}

    def _option(self, value: Any, place: Place) -> Any:
        is_list = isinstance(value, list)
        return [self._document.written[at] for at in _item_places(value, place)] if is_list else value

    def _metrics(self, value: Any, place: Place) -> dict[str, float]:
        if isinstance(value, dict):
            return dict.fromkeys(value, DEFAULT_TOLERANCE) | dict(self._set(value, place))
        return dict.fromkeys(self._each(value, place, self._names), DEFAULT_TOLERANCE)

    def _names(self, text: str, place: Place) -> list[str]:
        names = text.replace(",", " ").split()
        if not names:
            raise self._refusal(text, place, "names nothing")
        return names

    def _key_sources(self, text: str, place: Place) -> list[str]:
        usual = load_schema()["properties"]["keys-from"]["examples"][0]
        sources = [source.strip() for source in text.split(",")]
        for source in sources:
            if not all(source.split(".")):
                raise self._refusal(text, place, "has an empty name")
            meant = source not in usual and "." not in source and nearest(source, usual, _MISSPELT_SOURCE)
            if meant:
                raise self._refusal(source, place, f"looks misspelt; did you mean `{meant}`?")
        return sources

    def _words(self, text: str, place: Place) -> list[str]:
        words = tokens(text)
        if not words:
            raise self._refusal(text, place, "holds no word")
        return words

    def _name(self, text: str, place: Place) -> str:
        name = self._file(text, place)
        if "/" in name:
            raise self._refusal(text, place, "must be a name, without `/`")
        return name

    def _gold(self, text: str, place: Place) -> str:
        return self._pattern(text, place) if is_glob(text) else self._file(text, place)

    def _file(self, text: str, place: Place) -> str:
        path = self._path(text.strip(), place)
        if path == ".":
            raise self._refusal(text, place, "names no file")
        return path

    def _path(self, text: str, place: Place) -> str:
        if text.startswith(("/", "\\")) or re.match(_ABSOLUTE, text):
            raise self._refusal(text, place, "is absolute; write it relative to this file")
        if re.search(r"[\x00-\x1f\x85\u2028\u2029\ud800-\udfff]", text):
            reason = "holds a control character; inside double quotes, write `/` in place of `\\`"
            raise self._refusal(text, place, reason)
        if not text:
            raise self._document.error(place, f"{label(place)} must not be empty")
        path = tidy_path(text)
        if path.partition("/")[0] == "..":
            raise self._refusal(text, place, "leads out of this file's directory; move the file up instead")
        return path

    def _pattern(self, text: str, place: Place) -> str:
        negation = "!" if text.startswith("!") else ""
        body = text.removeprefix("!")
        has_root = body.startswith(("/", "\\")) and not re.match(_ABSOLUTE, body)
        path = self._path("." + body if has_root else body, place)
        if path == ".":
            return negation + "**"
        slashed = body.replace("\\", "/")
        # `./drafts` means that one directory, where a bare `drafts` matches at any depth.
        needs_anchor = "/" in slashed.rstrip("/") and ("/" not in path or path.startswith("!"))
        anchor, closing = "/" if needs_anchor else "", "/" if slashed.endswith("/") else ""
        return negation + anchor + path + closing

    def _refusal(self, text: str, place: Place, reason: str) -> Exception:
        setting = place[:-1] if isinstance(place[-1], int) else place
        return self._document.error(place, f"{shown(text)} in {label(setting)} {reason}")


def _item_places(value: Any, place: Place) -> list[Place]:
    return [(*place, index) for index in range(len(value))] if isinstance(value, list) else [place]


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
