"""Add to `.pre-commit-config.yaml` by inserting lines, so that every other byte stays."""

from __future__ import annotations

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from typing import Any, NamedTuple

from kbcheck.config.yaml_document import YamlDocument, load_yaml
from kbcheck.errors import ConfigError
from kbcheck.files.decoding import decode
from kbcheck.init.config_text import flow, scalar
from kbcheck.init.hook_types import DEFAULT_STAGES, INSTALLED_TYPES

PRE_COMMIT_CONFIG = ".pre-commit-config.yaml"

_LINE = r"[^\r\n]*(?:\r\n|\r|\n)|[^\r\n]+"
_DASH = r" *- +"
_ABOUT = {
    INSTALLED_TYPES: "`pre-commit install` sets these up, so that kbcheck guards merges and pushes too.",
    DEFAULT_STAGES: "A hook that names no stages of its own runs only at these.",
}


class _Style(NamedTuple):
    """What stands before the first key of a repository, and of a hook."""

    repo: str = "  - "
    hook: str = "      - "


def read_config(data: bytes, path: str) -> dict[str, Any]:
    """Raises ConfigError."""
    document = load_yaml(data, path)
    config = {} if document.data is None else document.data
    if not isinstance(config, dict) or not isinstance(config.get("repos") or [], list):
        raise document.error(("repos",), "`repos` must be a list")
    return config


def hook_ids(config: dict[str, Any]) -> set[str]:
    return {str(hook.get("id")) for repo in config.get("repos") or [] for hook in _hooks_of(repo)}


def with_entry(data: bytes, entry: dict[str, Any], path: str) -> bytes:
    """Raises ConfigError if there is no safe place for it."""
    config, document = read_config(data, path), load_yaml(data, path)
    repos = config.get("repos") or []
    lines, line_end = _lines(data)
    expected = [{**config, "repos": [*repos, entry]}, {**config, "repos": [entry, *repos]}]
    return _checked(data, _inserted(lines, document, entry, line_end), expected, document, "repos")


def with_items(data: bytes, name: str, items: list[str], path: str) -> bytes:
    """Put the items first in a top-level list, or add that list above `repos`. Raises ConfigError."""
    config, document = read_config(data, path), load_yaml(data, path)
    lines, line_end = _lines(data)
    at = document.lines[(name if name in config else "repos",)] - 1
    line, listed = lines[at], flow(items)
    if name not in config and (key := re.match(r"""(.*?)["']?repos["']?\s*:""", line)):
        if "".join([*lines[:at], key[1]]).lstrip("- \r\n").startswith("{"):
            lines[at] = f"{key[1]}{json.dumps(name)}: {json.dumps(items)}, {line[key.end(1) :]}"
        else:
            lines[at] = f"{key[1]}# {_ABOUT[name]}{line_end}{key[1]}{name}: {listed}{line_end}{line}"
    elif opening := re.match(rf""".*?{name}["']?\s*:[ \t]*\[""", line):
        lines[at] = f"{opening[0]}{listed[1:-1]}{', ' * bool(config[name])}{line[opening.end() :]}"
    elif (first := document.lines.get((name, 0))) and (dash := re.match(_DASH, lines[first - 1])):
        lines[first - 1 : first - 1] = [f"{dash[0]}{item}{line_end}" for item in items]
    others = config.get(name)
    expected = {**config, name: [*items, *(others if isinstance(others, list) else [])]}
    return _checked(data, lines, [expected], document, name)


def _lines(data: bytes) -> tuple[list[str], str]:
    """With their ends, and the end to give a new line."""
    text = decode(data).text
    return re.findall(_LINE, text), "\r\n" if "\r\n" in text else "\n"


def _checked(
    data: bytes, lines: list[str], expected: list[dict[str, Any]], document: YamlDocument, name: str
) -> bytes:
    edited = decode(data).encode("".join(lines))
    with suppress(ConfigError):
        if load_yaml(edited, document.path).data in expected:
            return edited
    raise document.error((name,), f"`{name}` cannot be added to without rewriting it")


def entry_lines(entry: dict[str, Any], style: _Style | None = None) -> Iterator[str]:
    style = style or _Style()
    yield from _mapping({key: value for key, value in entry.items() if key != "hooks"}, style.repo)
    yield " " * len(style.repo) + "hooks:"
    for hook in entry["hooks"]:
        yield from _mapping(hook, style.hook)


def _hooks_of(repo: Any) -> list[dict[str, Any]]:
    hooks = repo.get("hooks") if isinstance(repo, dict) else None
    return [hook for hook in hooks if isinstance(hook, dict)] if isinstance(hooks, list) else []


def _inserted(lines: list[str], document: YamlDocument, entry: dict[str, Any], line_end: str) -> list[str]:
    start = document.lines.get(("repos",))
    block = [line + line_end for line in entry_lines(entry, _style_of(lines, document))]
    if start is None:
        start, block = len(lines), [f"repos:{line_end}", *block]
    elif opening := re.match(r"""(.*?repos["']?\s*:)[ \t]*\[([ \t]*\])?""", lines[start - 1]):
        rest = lines[start - 1][opening.end() :]
        if not opening[2]:
            return [*lines[: start - 1], f"{opening[0]}{json.dumps(entry)},{rest}", *lines[start:]]
        lines[start - 1] = opening[1] + rest
    later = [line - 1 for place, line in document.lines.items() if len(place) == 1 and line > start]
    end = min(later, default=len(lines))
    # Blank lines and comments at the margin belong to what follows.
    while end > start and (not lines[end - 1].strip() or lines[end - 1].startswith(("#", "..."))):
        end -= 1
    if end and not lines[end - 1].endswith(("\n", "\r")):
        lines[end - 1] += line_end
    return [*lines[:end], *block, *lines[end:]]


def _style_of(lines: list[str], document: YamlDocument) -> _Style:
    def dash_at(*place: str | int) -> str | None:
        number = document.lines.get(place)
        if number and (dash := re.match(_DASH, lines[number - 1])):
            return dash[0]
        # The dash may stand alone, on the line above.
        return lines[number - 2].rstrip() + " " if number and lines[number - 2].strip() == "-" else None

    repo, hook = dash_at("repos", 0) or _Style().repo, dash_at("repos", 0, "hooks", 0)
    return _Style(repo, hook if hook and hook.index("-") >= len(repo) else " " * len(repo) + repo)


def _mapping(fields: dict[str, Any], dash: str) -> Iterator[str]:
    for at, (key, value) in enumerate(fields.items()):
        yield f"{' ' * len(dash) if at else dash}{key}: {_value(value)}"


def _value(value: Any) -> str:
    if isinstance(value, list):
        return f"[{', '.join(value)}]"
    if isinstance(value, bool):
        return str(value).lower()
    return f"'{value}'" if "\\" in value and "'" not in value else scalar(value)
