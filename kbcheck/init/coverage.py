"""Say which of a tree's Markdown files the config has kbcheck read, and name the others."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Sequence

from kbcheck.files.paths import parent, upwards
from kbcheck.files.snapshot import Snapshot
from kbcheck.fleet.fleet import Fleet
from kbcheck.fleet.workspace import Workspace
from kbcheck.init.steps import FOUND, SKIPPED, InitStep
from kbcheck.init.survey import markdown_under
from kbcheck.progress import Track

_KEYLESS = "E02"
_SOURCE_NAMES = {"search-for": "Search for lines"}


def coverage_steps(
    workspace: Workspace, snapshot: Snapshot, top: str, fleets: Sequence[Fleet], track: Track
) -> Iterator[InitStep]:
    for fleet in fleets:
        keyed = sum(bool(fleet.note(note_id).keys) for note_id in track(fleet.paths, "Reading"))
        notes = "1 note" if len(fleet.paths) == 1 else f"{len(fleet.paths):,} notes"
        sources = (_SOURCE_NAMES.get(name, name) for name in fleet.settings.reading.keys_from)
        detail = f"{notes}, {keyed:,} with keys (from {', '.join(sources)})"
        if 0 < keyed < len(fleet.paths) and _KEYLESS in fleet.settings.choice.ignore:
            detail += f"; `kbcheck --fix-suggest --extend-select {_KEYLESS}` proposes keys for the others"
        yield InitStep(FOUND, f"{workspace.shown(fleet.root)}/", detail)
    read = {path for fleet in fleets for path in fleet.paths.values()}
    read_in = {folder for path in read for folder in upwards(parent(path))} | set(upwards(top))
    # Each file is named by the outermost folder above it in which nothing is read.
    places = Counter(
        next(place for place in upwards(path) if parent(place) in read_in)
        for path in markdown_under(snapshot, top)
        if path not in read
    )
    if places:
        names = [
            workspace.shown(place) + ("" if snapshot.has(place) else f"/ ({count:,})")
            for place, count in places.items()
        ]
        yield InitStep(SKIPPED, ", ".join(names), "this Markdown is not read as notes, so it is not checked")
