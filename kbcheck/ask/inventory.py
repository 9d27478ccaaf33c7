"""What the fleet holds, looked up rather than searched for."""

from __future__ import annotations

from collections import Counter
from typing import NamedTuple

from kbcheck.ask.route import base_named, front_matter_value
from kbcheck.ask.session import Session
from kbcheck.files.paths import composed, is_within, join, resolve
from kbcheck.fleet.aliases import values_of
from kbcheck.fleet.fleet import Fleet
from kbcheck.fleet.layout import MANIFEST, Agent, base_of, path_in_base, read_pairs, species_of


class Member(NamedTuple):
    base: str
    agent: Agent | None
    notes: int
    entries: int


class Roster(NamedTuple):
    name: str | None
    role: str | None
    members: list[Member]


class Facets(NamedTuple):
    """None lets every value through."""

    base: str | None = None
    folder: str | None = None
    kind: str | None = None
    stage: str | None = None
    provenance: str | None = None


class Listed(NamedTuple):
    id: str
    title: str
    purpose: str
    kind: str
    stage: str | None
    provenance: str | None
    keys: int


def roster_of(view: Session) -> Roster:
    fleet = view.fleet
    manifest = read_pairs(fleet.snapshot, join(fleet.root, MANIFEST))
    name, role = (next(iter(values_of(manifest, key)), None) for key in ("name", "role"))
    notes = Counter(map(base_of, fleet.paths))
    entries = Counter(map(base_of, filter(view.index.postings.is_entry, fleet.paths)))
    members = [
        Member(base.name, base.agent, notes[base.name], entries[base.name]) for base in fleet.served_bases
    ]
    return Roster(name, role, members)


def notes_with(fleet: Fleet, facets: Facets) -> list[Listed]:
    base = base_named(fleet, facets.base) if facets.base else None
    folder = composed(resolve("", facets.folder or "")).strip("/")
    wanted = (facets.kind, facets.stage, facets.provenance)
    found = []
    for note_id in sorted(fleet.paths):
        if base in (None, base_of(note_id)) and is_within(path_in_base(note_id), folder):
            note = fleet.note(note_id)
            kind = species_of(note_id)
            stage, provenance = front_matter_value(note, "stage"), front_matter_value(note, "provenance")
            pairs = zip(wanted, (kind, stage, provenance), strict=True)
            if all(not want or want.lower() == (value or "").lower() for want, value in pairs):
                found.append(
                    Listed(note_id, note.title, note.purpose, kind, stage, provenance, len(note.keys))
                )
    return found
