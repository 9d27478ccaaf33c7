"""Read the hook events of Claude Code and Codex."""

from __future__ import annotations

import json
import os
import re
from typing import NamedTuple

from kbcheck.errors import UsageError
from kbcheck.limits import MAX_FILE_BYTES

AFTER_EDIT, STOP = "PostToolUse", "Stop"

_PATCHED_FILE = r"(?m)^\*\*\* (?:Add File|Update File|Move to): (.+)$"
# These have a `file_path` too, and someone may have set the hook to follow every tool.
_READING_TOOLS = ("Read", "NotebookRead")


class HookEvent(NamedTuple):
    name: str
    directory: str  # where the agent stands
    paths: list[str]  # absolute: the files that an edit wrote
    is_repeat: bool  # the agent is already going on because of a hook


def read_event(data: bytes) -> HookEvent:
    """Raises UsageError."""
    if len(data) > MAX_FILE_BYTES:
        raise UsageError(f"the hook event is over the limit of {MAX_FILE_BYTES >> 20} MiB")
    try:
        event = json.loads(data)
    except (ValueError, RecursionError):
        event = None
    if not isinstance(event, dict) or not isinstance(name := event.get("hook_event_name"), str):
        raise UsageError("stdin must hold a coding agent's hook event: a JSON object with `hook_event_name`")
    directory = event.get("cwd", ".")
    if not isinstance(directory, str) or not os.path.isdir(directory):
        raise UsageError("the hook event's `cwd` is not a directory")
    directory = os.path.realpath(directory)
    written = [] if event.get("tool_name") in _READING_TOOLS else _written(event.get("tool_input"))
    paths = [os.path.join(directory, path) for path in dict.fromkeys(written)]
    return HookEvent(name, directory, paths, bool(event.get("stop_hook_active")))


def _written(tool_input: object) -> list[str]:
    if not isinstance(tool_input, dict):
        return []
    if isinstance(path := tool_input.get("file_path"), str):
        return [path]
    command = tool_input.get("command")
    parts = command if isinstance(command, list) else [command]
    return [
        path.strip() for part in parts if isinstance(part, str) for path in re.findall(_PATCHED_FILE, part)
    ]
