"""Bases that `kb` would read and this run does not, so that a part is never taken for the whole."""

from __future__ import annotations

import os
from contextlib import suppress

from kbcheck.files.paths import composed, is_within, join
from kbcheck.fleet.fleet import Fleet
from kbcheck.fleet.layout import (
    AGENT_CARD,
    AGENTS_FOLDER,
    MANIFEST,
    MAP_NAMES,
    PRIVATE_BASE,
    children,
    is_base,
    is_deliberate,
    notes_beside,
    own_bases,
)

_LINK = "it is a symbolic link, which is never followed; `attach` its real path in fleet.txt"
_NESTED = "it is a submodule or another repository; add --all"
_ABSENT = "it is attached, but is missing or is not held by this repository"


def bases_left_out(fleet: Fleet) -> dict[str, str]:
    """Why, by the base's name."""
    is_all = fleet.workspace.include_private
    reasons = dict.fromkeys(fleet.layout.absent, _ABSENT + ("" if is_all else "; see --all"))
    if not is_base(fleet.snapshot, fleet.root):
        with suppress(OSError):
            reasons.update(_unentered(fleet))
    return {
        name: reason
        for name, reason in sorted(reasons.items())
        if name not in fleet.bases
        and name.lower() not in fleet.layout.disabled
        and (is_all or name.lower() != PRIVATE_BASE)
    }


def notice_left_out(fleet: Fleet) -> None:
    workspace = fleet.workspace
    for name, reason in bases_left_out(fleet).items():
        workspace.notice(f"the base `{name}` is left out: {reason}")
    for directory in _unmarked_bases(fleet):
        workspace.notice(
            f"{workspace.shown(directory)} has a knowledge folder but no {AGENT_CARD}, so it is not read"
        )
    _notice_notes_beside(fleet)
    for name in fleet.layout.disabled_in_vain:
        manifest = workspace.shown(join(fleet.root, MANIFEST))
        workspace.notice(f"{manifest}: `disable = {name}` names no base here; write one name alone on a line")


def _notice_notes_beside(fleet: Fleet) -> None:
    """A stray `INDEX.md` makes its folder a base, and so takes every other note out of the fleet."""
    snapshot, shown = fleet.snapshot, fleet.workspace.shown
    bases = [base.directory for base in fleet.bases.values()]
    if not bases or fleet.settings.roots or is_deliberate(snapshot, fleet.root, bases):
        return
    top = fleet.settings.directory
    if is_within(fleet.root, top) and (beside := list(notes_beside(snapshot, top, bases))):
        base = next(iter(fleet.bases.values()))
        marker = join(base.directory, base.map_name) if base.map_name else join(fleet.root, AGENTS_FOLDER)
        others = f" and {len(beside) - 1:,} more" if len(beside) > 1 else ""
        fleet.workspace.notice(
            f"{shown(marker)} makes {shown(base.directory)} a base, so Markdown outside the bases is not "
            f"checked: {shown(beside[0])}{others}. To check it too, rename {shown(marker)}. "
            f"If this is meant, add an empty {shown(join(fleet.root, MANIFEST))}"
        )


def _unmarked_bases(fleet: Fleet) -> list[str]:
    if fleet.layout.is_whole_root:
        return []
    return [
        child
        for child in children(fleet.snapshot, fleet.root)
        if fleet.snapshot.has_directory(join(child, "knowledge"))
        and fleet.base_holding(child) is None
        and not is_base(fleet.snapshot, child)
        and not own_bases(fleet.snapshot, child)
    ]


def _unentered(fleet: Fleet) -> dict[str, str]:
    root = fleet.workspace.absolute(fleet.root)
    has_agents_folder = fleet.snapshot.has_directory(join(fleet.root, AGENTS_FOLDER))
    holder = os.path.join(root, AGENTS_FOLDER) if has_agents_folder else root
    reasons = {}
    for name in os.listdir(holder):
        full = os.path.join(holder, name)
        is_link = os.path.islink(full)
        if name.startswith(".") or not (is_link or os.path.lexists(os.path.join(full, ".git"))):
            continue
        if os.path.isdir(full) and (has_agents_folder or {AGENT_CARD, *MAP_NAMES} & {*os.listdir(full)}):
            reasons[composed(name)] = _LINK if is_link else _NESTED
    return reasons
