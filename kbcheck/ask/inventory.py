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
from kbcheck.search.fusion import FUSED, KEYWORD
from kbcheck.search.methods import TEXT, Methods
from kbcheck.search.models import Models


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
    """What a listed note must have. None lets every value through."""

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


def roster_of(session: Session) -> Roster:
    fleet = session.fleet
    manifest = read_pairs(fleet.snapshot, join(fleet.root, MANIFEST))
    name, role = (next(iter(values_of(manifest, key)), None) for key in ("name", "role"))
    notes = Counter(map(base_of, fleet.paths))
    entries = Counter(map(base_of, filter(session.index.postings.is_entry, fleet.paths)))
    members = [
        Member(base.name, base.agent, notes[base.name], entries[base.name]) for base in fleet.served_bases
    ]
    return Roster(name, role, members)


def notes_with(fleet: Fleet, facets: Facets) -> list[Listed]:
    base = base_named(fleet, facets.base) if facets.base else None
    folder = composed(resolve("", facets.folder or "")).strip("/")
    wanted = (facets.kind, facets.stage, facets.provenance)
    listed = []
    for note_id in sorted(fleet.paths):
        if base in (None, base_of(note_id)) and is_within(path_in_base(note_id), folder):
            note = fleet.note(note_id)
            kind = species_of(note_id)
            stage, provenance = front_matter_value(note, "stage"), front_matter_value(note, "provenance")
            pairs = zip(wanted, (kind, stage, provenance), strict=True)
            if all(not want or want.lower() == (value or "").lower() for want, value in pairs):
                listed.append(
                    Listed(note_id, note.title, note.purpose, kind, stage, provenance, len(note.keys))
                )
    return listed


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


def count_index(fleet: Fleet, models: Models) -> IndexCounts:
    """Bring the cache up to date for the fleet's search, and return what it holds."""
    methods = Methods(fleet, models)
    if shortfall := methods.open(fleet.settings.search).shortfall:
        fleet.workspace.notice(shortfall)
    text = methods.text if fleet.settings.search in (KEYWORD, TEXT, FUSED) else methods.bm25
    index = methods.keywords.index
    without_keys = sorted(note_id for note_id in fleet.paths if not index.postings.is_entry(note_id))
    exempt = {
        note_id for note_id in without_keys if not fleet.settings.reads_keys or fleet.is_exempt(note_id)
    }
    return IndexCounts(
        root=fleet.workspace.shown(fleet.root),
        bases=len(fleet.served_bases),
        agents=len(fleet.agents),
        entries=index.size,
        keyless=[note_id for note_id in without_keys if note_id not in exempt],
        exempt=sorted(exempt),
        aliases=len(fleet.aliases),
        chunks=text.index.table().size,
        floor=index.floor,
    )
