"""W08: a private folder, or a log of people's questions, that git would commit."""

from __future__ import annotations

from collections.abc import Iterator

from kbcheck.linting.lookups.private import exposed_places, is_folder, is_private_by_name_alone, log_places
from kbcheck.linting.rule import FileView, FleetView, Options, Problem
from kbcheck.note.model import FILE_START


def private_not_ignored(view: FileView, options: Options) -> Iterator[Problem]:
    is_tracked = view.fleet_view.shared(_exposed).get(view.path)
    if is_tracked is None:
        return
    fleet = view.fleet_view.fleet
    slash = "/" * is_folder(fleet, view.path)
    advice = f"add `/{view.path}{slash}` to the repository's .gitignore"
    if is_tracked:
        advice += ", and take it out of git with `git rm -r --cached`"
    if view.path in log_places(fleet):
        what = "this log holds people's questions"
    else:
        what = f"this {'folder' if slash else 'file'} is private"
        base = fleet.base_holding(view.path)
        if base and base.agent:
            advice += "; if it is not private, list what is with `private =` in agent.txt"
        elif is_tracked and is_private_by_name_alone(fleet, view.path) and _is_site(view.fleet_view):
            fleet.workspace.notice(
                f"{fleet.workspace.shown(view.path)} is not checked: a folder of that name is private "
                "by default; if it holds ordinary pages, put `private: []` in .kbcheck.yaml"
            )
            return
        else:
            advice += "; if it is not private, list what is under `private:` in .kbcheck.yaml"
    state = "tracks" if is_tracked else "does not ignore"
    yield Problem(FILE_START, f"{what}, and git {state} it", advice)


def _is_site(fleet_view: FleetView) -> bool:
    return not fleet_view.fleet.is_read_by_kb or not fleet_view.index.size


def _exposed(fleet_view: FleetView) -> dict[str, bool]:
    return exposed_places(fleet_view.fleet)
