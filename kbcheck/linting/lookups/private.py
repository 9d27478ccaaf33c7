"""The places in a fleet that must stay out of git, and whether they do."""

from __future__ import annotations

import os

from kbcheck.files.git import split_records
from kbcheck.files.paths import is_within, join, name_of, upwards
from kbcheck.fleet.fleet import Fleet
from kbcheck.misses.log import LOG_NAME, log_path

# Files that are committed on purpose, to keep a private folder in every clone.
_PLACEHOLDERS = frozenset({".gitignore", ".gitkeep", ".keep", "readme.md", "what-goes-here.md"})
_ANY_NOTE = "any-note.md"


def private_places(fleet: Fleet) -> list[str]:
    """The private folders and the miss log, whether or not they exist."""
    places = [join(base.directory, folder) for base in fleet.bases.values() for folder in base.private]
    places += [join(fleet.root, LOG_NAME), fleet.workspace.relative(log_path(fleet))]
    return [
        place
        for place in dict.fromkeys(places)
        if place and place.partition("/")[0] != ".." and not os.path.isabs(place)
    ]


def exposed_places(fleet: Fleet) -> dict[str, bool]:
    """Each private place that exists and that git would commit, with whether git already tracks it."""
    workspace = fleet.workspace
    places = [place for place in private_places(fleet) if _is_in_this_repository(fleet, place)]
    if workspace.repository is None or not places:
        return {}
    probes = {
        join(place, _ANY_NOTE) if os.path.isdir(workspace.absolute(place)) else place: place
        for place in places
    }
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


def _is_in_this_repository(fleet: Fleet, place: str) -> bool:
    full = fleet.workspace.absolute(place)
    if not os.path.exists(full) or os.path.realpath(full) != full:
        return False
    return not any(
        os.path.lexists(fleet.workspace.absolute(f"{above}/.git")) for above in upwards(place) if above
    )
