"""The files that `init` writes, one step each."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator
from typing import NamedTuple

from kbcheck.config.reader import parse_config
from kbcheck.config.settings import CONFIG_NAME
from kbcheck.errors import ConfigError, UsageError
from kbcheck.files.disk import read_file
from kbcheck.files.git import GITIGNORE
from kbcheck.files.paths import join, name_of
from kbcheck.files.shipped import shipped_path
from kbcheck.files.writing import write_atomically
from kbcheck.fleet.fleet import Fleet
from kbcheck.fleet.workspace import Workspace
from kbcheck.gold.rows import find_gold_paths
from kbcheck.init.config_text import config_text
from kbcheck.init.hooks import hooks_entry
from kbcheck.init.origin import Origin
from kbcheck.init.pre_commit_config import PRE_COMMIT_CONFIG, entry_lines, with_entry
from kbcheck.init.starter_gold import starter_gold
from kbcheck.init.survey import GOLD_NAME, Survey
from kbcheck.linting.lookups.private import exposed_places
from kbcheck.misses.log import LOG_NAME

WROTE, UPDATED, KEPT, SKIPPED = "wrote", "updated", "kept", "skipped"
WORKFLOW = ".github/workflows/kbcheck.yml"

_ACTION_PLACEHOLDER = "OWNER/kbcheck@REV"


class InitStep(NamedTuple):
    outcome: str
    path: str  # as the user would type it
    detail: str
    by_hand: tuple[str, ...] = ()  # lines for the user to add


def write_config(workspace: Workspace, survey: Survey, wants_gold: bool) -> InitStep:
    counts = f"keys from {', '.join(survey.keys_from)}, in {survey.entries:,} of {survey.notes:,} notes"
    if survey.config is not None:
        return InitStep(KEPT, workspace.shown(survey.config), counts)
    # Beside the config, a gold file is not published with the pages under the root.
    names_gold = bool(survey.roots) and (wants_gold or _exists(workspace, join(survey.directory, GOLD_NAME)))
    where = "".join(f" under {root}/" for root in survey.roots)
    text = config_text(survey, names_gold)
    try:
        parse_config(text.encode("utf-8", "backslashreplace"), CONFIG_NAME)
    except ConfigError as error:  # a misspelt --keys-from
        raise UsageError(error.reason) from None
    return _create(workspace, join(survey.directory, CONFIG_NAME), text, counts + where)


def add_hooks(workspace: Workspace, origin: Origin | None) -> InitStep:
    full, shown = workspace.absolute(PRE_COMMIT_CONFIG), workspace.shown(PRE_COMMIT_CONFIG)
    existed, entry = os.path.exists(full), hooks_entry(origin)
    try:
        edited = with_entry(read_file(full, shown=shown) if existed else b"", entry, shown)
    except ConfigError as error:
        detail = f"line {error.line or 1}: {error.reason}. Add this under `repos:` yourself:"
        return InitStep(SKIPPED, shown, detail, tuple(entry_lines(entry)))
    if edited is None:
        return InitStep(KEPT, shown, "it already runs kbcheck")
    write_atomically(full, edited, shown)
    source = f"from {origin.repo}" if origin else "running the kbcheck that is installed here"
    return InitStep(UPDATED if existed else WROTE, shown, f"the lint and gate hooks, {source}")


def write_gold(fleets: list[Fleet]) -> Iterator[InitStep]:
    for fleet in fleets:
        named = find_gold_paths(fleet)
        if not any(_exists(fleet.workspace, path) for path in named) and (text := starter_gold(fleet)):
            path = named[0] if named else join(fleet.root, GOLD_NAME)
            yield _create(
                fleet.workspace, path, text, "questions made from titles; replace them with real ones"
            )


def write_workflow(workspace: Workspace, action: str) -> InitStep:
    template = read_file(shipped_path("workflow.yml", "examples/workflow.yml")).decode()
    template = re.sub(r"\A# Save as .*\n", "", template)
    return _create(
        workspace, WORKFLOW, template.replace(_ACTION_PLACEHOLDER, action), "lints and gates pull requests"
    )


def missing_ignores(workspace: Workspace, fleets: list[Fleet]) -> list[str]:
    """The patterns that would keep the miss log and the private folders out of git."""
    patterns = [f"{LOG_NAME}*"]
    for fleet in fleets:
        for place, is_tracked in exposed_places(fleet).items():
            # A committed `projects/` may be ordinary pages, and ignoring it would hide new ones from git.
            if name_of(place) != LOG_NAME and not is_tracked:
                literal = re.sub(r"[\\*?\[]| $", r"\\\g<0>", place)
                patterns.append(f"/{literal}{'/' * os.path.isdir(workspace.absolute(place))}")
    present = _gitignore(workspace).decode("utf-8", "replace").splitlines()
    present += [f"{LOG_NAME}*"] if LOG_NAME in present else []
    return [pattern for pattern in patterns if pattern not in present]


def add_ignores(workspace: Workspace, patterns: list[str]) -> InitStep:
    old = _gitignore(workspace)
    line_end = b"\r\n" if b"\r\n" in old else b"\n"
    added = b"".join(os.fsencode(pattern) + line_end for pattern in patterns)
    gap = line_end if old and not old.endswith(b"\n") else b""
    write_atomically(workspace.absolute(GITIGNORE), old + gap + added, workspace.shown(GITIGNORE))
    return InitStep(UPDATED if old else WROTE, workspace.shown(GITIGNORE), ", ".join(patterns))


def _gitignore(workspace: Workspace) -> bytes:
    return read_file(workspace.absolute(GITIGNORE), shown=GITIGNORE) if _exists(workspace, GITIGNORE) else b""


def _exists(workspace: Workspace, path: str) -> bool:
    return os.path.lexists(workspace.absolute(path))


def _create(workspace: Workspace, path: str, text: str, detail: str) -> InitStep:
    if _exists(workspace, path):
        return InitStep(KEPT, workspace.shown(path), "it is already there")
    write_atomically(
        workspace.absolute(path), text.encode("utf-8", "backslashreplace"), workspace.shown(path)
    )
    return InitStep(WROTE, workspace.shown(path), detail)
