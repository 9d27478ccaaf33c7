"""Bring a fleet's cache up to date, and count what is in it."""

from __future__ import annotations

from typing import NamedTuple

from kbcheck.fleet.fleet import Fleet
from kbcheck.index.build import open_index
from kbcheck.index.text import TextIndex


class IndexCounts(NamedTuple):
    root: str
    bases: int
    agents: int
    entries: int
    keyless: list[str]  # notes that should have keys and have none
    exempt: list[str]  # notes that have none and need none
    aliases: int
    chunks: int
    floor: float


def count_index(fleet: Fleet) -> IndexCounts:
    index = open_index(fleet, overlay_limit=0)
    without_keys = sorted(note_id for note_id in fleet.paths if not index.postings.is_entry(note_id))
    return IndexCounts(
        root=fleet.workspace.shown(fleet.root),
        bases=len(fleet.served_bases),
        agents=len(fleet.agents),
        entries=index.size,
        keyless=[note_id for note_id in without_keys if not fleet.is_exempt(note_id)],
        exempt=[note_id for note_id in without_keys if fleet.is_exempt(note_id)],
        aliases=len(fleet.aliases),
        chunks=TextIndex(fleet).chunk_count,
        floor=index.floor,
    )
