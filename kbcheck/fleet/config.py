"""Read `.kbcheck.yaml` into settings."""

from __future__ import annotations

import re
from collections.abc import Callable
from typing import Any

from kbcheck.files.paths import is_glob, tidy_path
from kbcheck.fleet.config_errors import Place, YamlDocument, label, load_schema, load_yaml, shown, validate
from kbcheck.fleet.settings import DEFAULT_TOLERANCE, GateSettings, Override, RuleChoice, Settings
from kbcheck.note.model import ParseOptions
from kbcheck.note.words import tokens
from kbcheck.spelling import nearest

_ABSOLUTE = r"[A-Za-z]:[/\\]|[/\\]{2}|~[/\\]"
_MISSPELT_SOURCE = 0.75  # any field may hold keys, so only a close likeness counts as a slip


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


CONFIG_VERSION = 1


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


def build_settings(parsed: dict[str, Any], path: str, directory: str) -> Settings:
    """Return the settings for what `parse_config` returned. It never fails."""
    return Settings(
        path=path,
        directory=directory,
        reading=_reading(parsed),
        choice=_choice(parsed),
        overrides=tuple(
            Override(tuple(item["paths"]), _choice(item)) for item in parsed.get("overrides", ())
        ),
        gate=GateSettings(**_fields(parsed.get("gate", {}), GateSettings._fields)),
        **_fields(
            parsed, ("name", "roots", "gold", "exclude", "fail_on", "baseline", "lines", "private", "search")
        ),
    )


def _reading(parsed: dict[str, Any]) -> ParseOptions:
    reading = ParseOptions(**_fields(parsed, ("keys_from", "split_at_spaces")))
    changes = parsed.get("stopwords")
    if not changes:
        return reading
    stopwords = frozenset(changes.get("replace", reading.stopwords)).union(changes.get("add", ()))
    return reading._replace(stopwords=stopwords.difference(changes.get("remove", ())))


def _choice(section: dict[str, Any]) -> RuleChoice:
    return RuleChoice(**_fields(section, RuleChoice._fields))


def _fields(section: dict[str, Any], names: tuple[str, ...]) -> dict[str, Any]:
    """Return the named fields that the section sets, so that the others keep their defaults."""
    values = {key.replace("-", "_"): value for key, value in section.items()}
    return {
        name: tuple(value) if isinstance(value, list) else value
        for name, value in values.items()
        if name in names
    }
