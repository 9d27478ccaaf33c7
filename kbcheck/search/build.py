"""From a fleet to its keyword index."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

from kbcheck.fleet.aliases import AliasTable
from kbcheck.fleet.fleet import Fleet
from kbcheck.note.model import Note
from kbcheck.search.keywords import KeywordIndex
from kbcheck.search.postings import MemoryPostings, Posted, Postings, posted
from kbcheck.search.store import OVERLAY_LIMIT, CachedPostings
from kbcheck.search.text import TextIndex


def open_index(fleet: Fleet, overlay_limit: int = OVERLAY_LIMIT) -> KeywordIndex:
    """The fleet's index, from the cache where there is one. It is usable while the workspace is open."""

    def post(note_ids: list[str]) -> Iterator[tuple[str, Posted]]:
        for note_id in note_ids:
            yield note_id, posted(note_id, fleet.note(note_id), fleet.stopwords)

    def note(note_id: str) -> Note | None:
        return fleet.note(note_id) if note_id in fleet.paths else None

    postings: Postings
    if (path := fleet.cache_file("postings")) is None:
        postings = MemoryPostings(post(list(fleet.paths)))
    else:
        postings = cached = CachedPostings(path, fleet.content_ids, post, overlay_limit)
        fleet.workspace.on_close(cached.close)
        if cached.connection is not None:
            fleet.workspace.readers.append(cached.connection)
    return KeywordIndex(postings, note, AliasTable(fleet.aliases), fleet.stopwords, fleet.agents)


def changed_notes(before: Fleet, after: Fleet) -> dict[str, Note | None]:
    """The notes whose bytes differ, as they are after; None for one that is gone."""
    old, new = before.content_ids, after.content_ids
    changed: dict[str, Note | None] = dict.fromkeys(sorted(old.keys() - new.keys()))
    changed.update((note_id, after.note(note_id)) for note_id in new if old.get(note_id) != new[note_id])
    return changed


def derive_index(index: KeywordIndex, before: Fleet, after: Fleet) -> KeywordIndex:
    """The index of `after`, as a what-if on the index of `before` unless the two are read differently."""
    if before.settings.reading != after.settings.reading:
        return open_index(after)
    aliases = None if after.aliases == index.aliases.aliases else after.aliases
    return index.what_if(changed_notes(before, after), aliases=aliases, agents=after.agents)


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
