"""Add an entry to `.pre-commit-config.yaml` by inserting lines, so that every other byte stays."""

from __future__ import annotations

import json
import re
from collections.abc import Iterator
from typing import Any, NamedTuple

from kbcheck.config.yaml_document import YamlDocument, load_yaml
from kbcheck.errors import ConfigError
from kbcheck.files.decoding import decode
from kbcheck.init.config_text import scalar

PRE_COMMIT_CONFIG = ".pre-commit-config.yaml"

_LINE = r"[^\r\n]*(?:\r\n|\r|\n)|[^\r\n]+"
_DASH = r" *- +"


class _Style(NamedTuple):
    """What stands before the first key of a repository, and of a hook."""

    repo: str = "  - "
    hook: str = "      - "


def with_entry(data: bytes, entry: dict[str, Any], path: str) -> bytes | None:
    """None if one of its hooks is there already. Raises ConfigError if there is no safe place for it."""
    document = load_yaml(data, path)
    config = {} if document.data is None else document.data
    repos = (config.get("repos") or []) if isinstance(config, dict) else None
    if not isinstance(repos, list):
        raise document.error(("repos",), "`repos` must be a list")
    wanted = [hook["id"] for hook in entry["hooks"]]
    if any(hook.get("id") in wanted for repo in repos for hook in _hooks_of(repo)):
        return None
    decoded = decode(data)
    lines = re.findall(_LINE, decoded.text)
    line_end = "\r\n" if "\r\n" in decoded.text else "\n"
    edited = decoded.encode("".join(_inserted(lines, document, entry, line_end)))
    try:
        result = load_yaml(edited, path).data
    except ConfigError:
        result = None
    if result not in ({**config, "repos": [*repos, entry]}, {**config, "repos": [entry, *repos]}):
        raise document.error(("repos",), "the hooks cannot be added without rewriting this list")
    return edited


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
    elif flow := re.match(r"""(.*?repos["']?\s*:)[ \t]*\[([ \t]*\])?""", lines[start - 1]):
        rest = lines[start - 1][flow.end() :]
        if not flow[2]:
            return [*lines[: start - 1], f"{flow[0]}{json.dumps(entry)},{rest}", *lines[start:]]
        lines[start - 1] = flow[1] + rest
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
