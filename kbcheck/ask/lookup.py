"""What is looked up and not searched for: a passage, note or base by its name, and lists of them."""

import hashlib
import os
import re
from collections import Counter
from typing import NamedTuple

from kbcheck.ask.results import Quote
from kbcheck.ask.session import Session
from kbcheck.errors import InputError, UsageError
from kbcheck.files.paths import composed, is_within, join, resolve
from kbcheck.fleet.aliases import values_of
from kbcheck.fleet.fleet import Fleet
from kbcheck.fleet.layout import MANIFEST, Agent, base_of, path_in_base, read_pairs, species_of
from kbcheck.note.passages import Chunk, chunk_lines
from kbcheck.search.base import FUSED, KEYWORD
from kbcheck.search.methods import TEXT, Methods
from kbcheck.search.models import Models
from kbcheck.search.text import front_matter_value
from kbcheck.spelling import nearest

# The last digits come from the note's id alone, so a whole handle is found without reading the fleet.
_PASSAGE_DIGITS, _NOTE_DIGITS = 8, 4
_HANDLE_DIGITS = _PASSAGE_DIGITS + _NOTE_DIGITS
_PREFIX = re.compile(f"[0-9a-f]{{1,{_HANDLE_DIGITS}}}")
_CHOICES_SHOWN = 5


def handle_of(note_id: str, chunk: Chunk) -> str:
    return _digest("\0".join((note_id, *chunk)))[:_PASSAGE_DIGITS] + _note_tag(note_id)


def quote(fleet: Fleet, reference: str) -> Quote:
    """Return a passage or a note. The reference is looked up and never opened, so nothing else can leak."""
    reference = reference.strip()
    prefix = reference.strip("[]").lower()
    if _PREFIX.fullmatch(prefix):
        return _passage(fleet, prefix)
    note_id = _note_named(fleet, reference)
    lines = fleet.lines(fleet.paths[note_id])
    if lines == [""] and (faults := fleet.note(note_id).faults):
        raise InputError(fleet.paths[note_id], None, faults[0].detail)
    return Quote(note_id=note_id, handle=None, heading_path="", text="\n".join(lines))


def _passage(fleet: Fleet, prefix: str) -> Quote:
    tag = prefix[_PASSAGE_DIGITS:]
    quotes = {
        handle: Quote(note_id=note_id, handle=handle, heading_path=chunk.heading_path, text=chunk.text)
        for note_id, path in fleet.paths.items()
        if _note_tag(note_id).startswith(tag)
        for chunk in chunk_lines(fleet.lines(path), fleet.settings.reading)
        if (handle := handle_of(note_id, chunk)).startswith(prefix)
    }
    if not quotes:
        raise UsageError(
            f"no passage has the handle `{prefix}`; a handle changes with its text, so ask again"
        )
    if len(quotes) > 1:
        choices = [f"{handle} ({quotes[handle].note_id})" for handle in sorted(quotes)[:_CHOICES_SHOWN]]
        listed = ", ".join(choices) + (", ..." if len(quotes) > _CHOICES_SHOWN else "")
        raise UsageError(f"`{prefix}` is ambiguous, as it begins {len(quotes)} handles: {listed}")
    return next(iter(quotes.values()))


def _note_named(fleet: Fleet, reference: str) -> str:
    """Return the note with this id, or at this path from the fleet's root."""
    if not reference or "\0" in reference:
        raise UsageError("give a passage's handle or a note's id")
    typed = composed(resolve("", reference))
    base_name, _, in_base = typed.partition("/")
    if os.path.isabs(reference):
        path = fleet.workspace.relative(reference)
    elif base_name in fleet.bases:
        path = join(fleet.bases[base_name].directory, in_base)
    else:
        path = resolve(fleet.root, reference)
    note_id = fleet.id_at(path)
    for candidate in (typed, f"{typed}.md", note_id):
        if candidate in fleet.paths:
            return candidate
    raise UsageError(f"{reference}: {_why_not(fleet, typed, path, note_id)}")


def _why_not(fleet: Fleet, typed: str, path: str, note_id: str | None) -> str:
    in_root = is_within(path, fleet.root) and not os.path.isabs(path) and not is_within(path, "..")
    if not in_root and not any(
        is_within(path, base.directory) for base in fleet.bases.values() if base.directory
    ):
        return "is outside the fleet"
    # The same words whether or not the note exists.
    if note_id is not None and fleet.is_private(note_id) and not fleet.workspace.include_private:
        return "would be in the private layer, which only --all opens"
    full = fleet.workspace.absolute(path)
    if os.path.realpath(full) != full:
        return "goes through a symbolic link, and links are never followed"
    by_name = {known.rpartition("/")[2]: known for known in fleet.paths}
    meant = by_name.get(typed.rpartition("/")[2]) or nearest(typed, fleet.paths, likeness=0.8)
    return "is no note of the fleet" + (f"; did you mean {meant}?" if meant else "")


def _note_tag(note_id: str) -> str:
    return _digest(note_id)[:_NOTE_DIGITS]


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode("utf-8", "backslashreplace")).hexdigest()


def base_named(fleet: Fleet, typed: str) -> str:
    """Return the name of the base that was meant, in its own letter case. Raises UsageError."""
    names = [base.name for base in fleet.served_bases]
    wanted = composed(typed).strip().rstrip("/\\")
    meant = [wanted] if wanted in names else [name for name in names if name.casefold() == wanted.casefold()]
    if len(meant) != 1:
        raise UsageError(f"the fleet serves no base `{typed}`; its bases are {', '.join(names) or 'private'}")
    return meant[0]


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
    if shortfall := methods.own.shortfall:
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
