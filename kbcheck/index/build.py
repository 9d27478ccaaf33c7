"""From a fleet to its keyword index."""

from __future__ import annotations

from collections.abc import Iterator

from kbcheck.fleet.aliases import AliasTable
from kbcheck.fleet.fleet import Fleet
from kbcheck.index.keywords import KeywordIndex
from kbcheck.index.postings import MemoryPostings, Posted, Postings, posted
from kbcheck.index.stored import OVERLAY_LIMIT, CachedPostings
from kbcheck.note.model import Note


def open_index(fleet: Fleet, overlay_limit: int = OVERLAY_LIMIT) -> KeywordIndex:
    """The fleet's index, from the cache where there is one. It is usable while the workspace is open."""

    def post(note_ids: list[str]) -> Iterator[tuple[str, Posted]]:
        for note_id in note_ids:
            yield note_id, posted(note_id, fleet.note(note_id), fleet.stopwords)

    def note(note_id: str) -> Note | None:
        return fleet.note(note_id) if note_id in fleet.paths else None

    postings: Postings
    if (path := fleet.workspace.cache_file("postings", fleet.root, fleet.settings.reading)) is None:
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
