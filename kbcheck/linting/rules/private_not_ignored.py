"""W08: a private folder, or the log of people's questions, that git would commit."""

from __future__ import annotations

import os
from collections.abc import Iterator

from kbcheck.linting.rule import FileView, FleetView, Options, Problem
from kbcheck.note.model import FILE_START


def check(view: FileView, options: Options) -> Iterator[Problem]:
    is_tracked = view.fleet_view.shared(_exposed).get(view.path)
    if is_tracked is None:
        return
    fleet = view.fleet_view.fleet
    is_folder = os.path.isdir(fleet.workspace.absolute(view.path))
    what = (
        "this is in the private layer"
        if fleet.base_holding(view.path) and is_folder
        else "this file is private"
    )
    advice = f"add `/{view.path}{'/' * is_folder}` to the repository's .gitignore"
    if is_tracked:
        advice += ", and take it out of git with `git rm -r --cached`"
        advice += "; if it is not private, list what is with `private =` in agent.txt" * is_folder
    yield Problem(FILE_START, f"{what}, and git {'tracks' if is_tracked else 'does not ignore'} it", advice)


def _exposed(fleet_view: FleetView) -> dict[str, bool]:
    from kbcheck.linting.lookups.private import exposed_places

    return exposed_places(fleet_view.fleet)
