"""Whether anyone has said that some Markdown is a fleet.

The command line checks whatever it is pointed at. An editor or an agent points at every file that it
touches, so there a marker must say that the file is ours.
"""

from __future__ import annotations

import os

from kbcheck.config.settings import CONFIG_NAME
from kbcheck.files.git import find_repository_root
from kbcheck.files.paths import is_within, join
from kbcheck.files.snapshot import Snapshot
from kbcheck.fleet.fleet import Fleet
from kbcheck.fleet.ids import is_note_name
from kbcheck.fleet.layout import AGENT_CARD, MANIFEST, MAP_NAMES
from kbcheck.fleet.locate import Locator
from kbcheck.fleet.workspace import Workspace

# A config with the other spelling is a marker too, so that its owner is told to rename it.
_MARKERS = frozenset({CONFIG_NAME, CONFIG_NAME.replace("yaml", "yml"), MANIFEST, AGENT_CARD, *MAP_NAMES})
_TABLE_SUFFIXES = (".tsv", ".csv", ".txt")


def may_be_ours(path: str) -> bool:
    """A quick test of an absolute path, before its repository is read."""
    directory, name = os.path.split(path)
    if is_note_name(name) or name == CONFIG_NAME:
        return is_marked(directory)
    return name.lower().endswith(_TABLE_SUFFIXES) and may_be_in_fleet(directory)


def fleets_of_file(workspace: Workspace, path: str) -> list[Fleet]:
    """The marked fleets that may read the file, the nearest first. It need not exist yet."""
    snapshot = workspace.working_tree()
    roots = Locator(workspace, snapshot).roots_meant(path, is_directory=False)
    innermost_first = sorted(roots, key=lambda root: (not is_within(path, root), -len(root)))
    return [*filter(has_marker, (Fleet.open(workspace, snapshot, root) for root in innermost_first))]


def is_marked(directory: str) -> bool:
    """Whether a marker is in this absolute directory or above it, within its repository."""
    top = find_repository_root(directory)
    while _MARKERS.isdisjoint(_names_in(directory)):
        if directory in (top, os.path.dirname(directory)):
            return False
        directory = os.path.dirname(directory)
    return True


def may_be_in_fleet(directory: str) -> bool:
    """Also true beside a base, where gold files are kept. It reads no deeper: this may be a home."""
    inside = (os.path.join(directory, name) for name in _names_in(directory))
    return is_marked(directory) or any(not _MARKERS.isdisjoint(_names_in(path)) for path in inside)


def has_marker(fleet: Fleet) -> bool:
    places = (fleet.root, *(base.directory for base in fleet.bases.values()))
    return any(is_marked(fleet.workspace.absolute(place)) for place in places)


def has_lost_marker(before: Snapshot, now: Snapshot) -> bool:
    """A fleet that is deleted takes its markers along, and is still ours to speak of."""
    return any(
        not now.has(join(directory, name))
        for directory, names in before.walk("", lambda _: True)
        for name in _MARKERS.intersection(names)
    )


def closest_existing(path: str) -> str:
    while not os.path.lexists(path) and path != os.path.dirname(path):
        path = os.path.dirname(path)
    return path


def _names_in(directory: str) -> list[str]:
    """A listing has the true letter case: on macOS `INDEX.md` exists wherever `index.md` does."""
    try:
        return os.listdir(directory)
    except (OSError, ValueError):
        return []
