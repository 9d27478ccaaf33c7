"""Add the agent hook and the MCP server to a project's settings for coding agents."""

import json
import re
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

from kbcheck.files.paths import join, relative_to
from kbcheck.files.writing import LockedFile, changing
from kbcheck.fleet.fleet import Fleet
from kbcheck.fleet.workspace import Workspace
from kbcheck.integrations.init.steps import InitStep, Outcome
from kbcheck.limits import MAX_SETTINGS_BYTES

# Each agent's settings, with the tools that it edits files by.
_HOOK_FILES = {".claude/settings.json": "Edit|MultiEdit|Write", ".codex/hooks.json": "apply_patch"}
_MCP_FILE = ".mcp.json"
_COMMAND = "kbcheck"

_Json = dict[str, Any]


class _NotEditableError(Exception):
    pass


def add_agent_settings(workspace: Workspace, fleets: list[Fleet]) -> Iterator[InitStep]:
    project = "" if workspace.repository or not fleets else fleets[0].settings.directory
    for path, tools in _HOOK_FILES.items():
        about = "the hook that checks an agent's edits"
        yield _edit(workspace, join(project, path), partial(_add_hooks, tools), about)
    roots = [relative_to(fleet.root, project) for fleet in fleets]
    about = "the MCP server, which needs the extra `mcp`"
    yield _edit(workspace, join(project, _MCP_FILE), partial(_add_servers, roots), about)


def _add_hooks(tools: str, settings: _Json) -> None:
    hook = {"hooks": [{"type": "command", "command": f"{_COMMAND} agent-hook"}]}
    for event, group in (("PostToolUse", {"matcher": tools, **hook}), ("Stop", hook)):
        groups = _member(_member(settings, "hooks", {}), event, [])
        if not _runs(groups, "agent-hook"):
            groups.append(group)


def _add_servers(roots: list[str], settings: _Json) -> None:
    servers = _member(settings, "mcpServers", {})
    if any(_runs([*server.values()], "serve") for server in servers.values() if isinstance(server, dict)):
        return
    for root in roots:
        name = _COMMAND if len(roots) == 1 else re.sub(r"[^A-Za-z0-9]+", "-", f"{_COMMAND} {root}").strip("-")
        while name in servers:
            name += "-notes"
        # With one fleet the server finds it from wherever in the project the agent was started.
        arguments = ["serve", f"./{root}"] if len(roots) > 1 else ["serve"]
        servers[name] = {"command": _COMMAND, "args": arguments}


def _runs(settings: object, subcommand: str) -> bool:
    """Tell whether the settings run that command: by kbcheck's path, through `uvx`, or as a module."""
    text = json.dumps(settings)
    return _COMMAND in text and re.search(rf'[" ]{subcommand}[" ]', text) is not None


def _member(holder: _Json, name: str, empty: Any) -> Any:
    if not isinstance(holder.setdefault(name, empty), type(empty)):
        raise _NotEditableError(f"`{name}` is not {'a list' if empty == [] else 'an object'}")
    return holder[name]


def _edit(workspace: Workspace, path: str, add: Callable[[_Json], None], about: str) -> InitStep:
    shown = workspace.shown(path)
    with changing(workspace.absolute(path), shown, follows_link=True) as file:
        return _edit_locked(file, shown, add, about)


def _edit_locked(file: LockedFile, shown: str, add: Callable[[_Json], None], about: str) -> InitStep:
    existed, old = file.exists, file.read()
    try:
        settings = _parsed(old)
        add(settings)
    except _NotEditableError as error:
        wanted: _Json = {}
        add(wanted)
        by_hand = tuple(json.dumps(wanted, indent=2).splitlines())
        return InitStep(Outcome.SKIPPED, shown, f"{error}. Add this yourself:", by_hand)
    if settings == _parsed(old):
        return InitStep(Outcome.KEPT, shown, "it already runs kbcheck")
    indent = re.search(rb'\n([ \t]+)"', old)
    text = json.dumps(settings, indent=indent[1].decode() if indent else 2, ensure_ascii=False) + "\n"
    data = text.encode("utf-8", "backslashreplace")
    file.write(data.replace(b"\n", b"\r\n") if b"\r\n" in old else data)
    return InitStep(Outcome.UPDATED if existed else Outcome.WROTE, shown, about)


def _parsed(data: bytes) -> _Json:
    if len(data) > MAX_SETTINGS_BYTES:
        raise _NotEditableError(f"the file is over the limit of {MAX_SETTINGS_BYTES >> 20} MiB")
    try:
        settings = json.loads(data, object_pairs_hook=_without_repeats) if data.strip() else {}
    except json.JSONDecodeError as error:
        raise _NotEditableError(f"line {error.lineno}: this is not plain JSON ({error.msg})") from None
    except (ValueError, RecursionError):
        raise _NotEditableError("the file cannot be read as JSON") from None
    if not isinstance(settings, dict):
        raise _NotEditableError("the file holds no JSON object")
    return settings


def _without_repeats(pairs: list[tuple[str, Any]]) -> _Json:
    """Return an object's members. A repeated name is refused, since a rewrite would drop one."""
    members: _Json = {}
    for name, value in pairs:
        if name in members:
            raise _NotEditableError(f"`{name}` stands twice in one object")
        members[name] = value
    return members
