"""The places in a fleet that must stay out of git, and the rule that they do."""

from __future__ import annotations

import os
from collections.abc import Iterator

from kbcheck.files.git import GITIGNORE, split_records
from kbcheck.files.paths import is_within, join, name_of, upwards
from kbcheck.fleet.aliases import values_of
from kbcheck.fleet.fleet import Fleet
from kbcheck.fleet.layout import AGENT_CARD, Base, is_note_name, read_pairs
from kbcheck.fleet.misses import LOG_NAME, log_path
from kbcheck.linting.rule import FileView, LintContext, Options, Problem
from kbcheck.note.model import FILE_START

# `kb` writes these beside `fleet.txt`, or in a base that it was asked about alone.
LOG_NAMES = (
    LOG_NAME,
    "kb-misroutes.txt",
    "kb-abstentions.txt",
    "kb-alias-rejections.txt",
    "kb-rejections.txt",
    "kb-rounds.txt",
)

# Files that are committed on purpose, to keep a private folder in every clone.
_PLACEHOLDERS = frozenset({".gitignore", ".gitkeep", ".keep", "readme.md", "what-goes-here.md"})
_ANY_NOTE = "any-note.md"


def private_places(fleet: Fleet) -> list[str]:
    """The private folders and the logs, whether or not they exist."""
    places = [join(base.directory, folder) for base in fleet.bases.values() for folder in base.private]
    places += log_places(fleet)
    return [
        place
        for place in dict.fromkeys(places)
        if place and place.partition("/")[0] != ".." and not os.path.isabs(place)
    ]


def log_places(fleet: Fleet) -> list[str]:
    folders = (fleet.root, *(base.directory for base in fleet.bases.values()))
    return [
        *(join(folder, name) for folder in folders for name in LOG_NAMES),
        fleet.workspace.relative(log_path(fleet)),
    ]


def is_folder(fleet: Fleet, place: str) -> bool:
    """A private place that does not exist yet is taken for a folder, unless it has a note's name."""
    full = fleet.workspace.absolute(place)
    return os.path.isdir(full) if os.path.lexists(full) else not is_note_name(place)


def is_private_by_name_alone(fleet: Fleet, place: str) -> bool:
    base = fleet.base_holding(place)
    return base is not None and fleet.settings.private is None and not _declares_private(fleet, base)


def exposed_places(fleet: Fleet) -> dict[str, bool]:
    """Each private place that git would commit, with whether git already tracks it."""
    workspace = fleet.workspace
    # A base that keeps its own .gitignore must cover what it declares, before any file is written there.
    declared = {
        join(base.directory, folder)
        for base in fleet.bases.values()
        if fleet.snapshot.has(join(base.directory, GITIGNORE)) and _declares_private(fleet, base)
        for folder in base.private
    }
    places = [
        place
        for place in private_places(fleet)
        if (place in declared or os.path.exists(workspace.absolute(place)))
        and _is_in_this_repository(fleet, place)
    ]
    if workspace.repository is None or not places:
        return {}
    probes = {join(place, _ANY_NOTE) if is_folder(fleet, place) else place: place for place in places}
    asked = "".join(f"./{probe}\0" for probe in probes).encode("utf-8", "surrogateescape")
    answer = workspace.repository.run(
        "check-ignore", "--no-index", "-z", "--stdin", stdin=asked, allow=(0, 1)
    )
    ignored = {probe.removeprefix("./") for probe in split_records(answer)}
    exposed = {place: False for probe, place in probes.items() if probe not in ignored}
    listed = ("ls-files", "-z", "-t", "--cached", "--others", "--exclude-standard", "--")
    for record in split_records(
        workspace.repository.run(*listed, *(f":(literal){place}" for place in places))
    ):
        tag, path = record[0], record[2:]
        if name_of(path).lower() not in _PLACEHOLDERS:
            for place in places:
                if is_within(path, place):
                    exposed[place] = exposed.get(place) or tag != "?"
    return exposed


def _declares_private(fleet: Fleet, base: Base) -> bool:
    return bool(values_of(read_pairs(fleet.snapshot, join(base.directory, AGENT_CARD)), "private"))


def _is_in_this_repository(fleet: Fleet, place: str) -> bool:
    full = fleet.workspace.absolute(place)
    if os.path.realpath(full) != full:
        return False
    return not any(
        os.path.lexists(fleet.workspace.absolute(f"{above}/.git")) for above in upwards(place) if above
    )


def private_not_ignored(view: FileView, options: Options) -> Iterator[Problem]:
    """W08: a private folder, or a log of people's questions, that git would commit."""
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


def _is_site(fleet_view: LintContext) -> bool:
    return not fleet_view.fleet.is_read_by_kb or not fleet_view.index.size


def _exposed(fleet_view: LintContext) -> dict[str, bool]:
    return exposed_places(fleet_view.fleet)
