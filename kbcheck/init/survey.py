"""Look at a tree: where its notes are, and where they keep their keys."""

from __future__ import annotations

import os
from collections.abc import Iterable
from typing import NamedTuple

from kbcheck.config.settings import Settings
from kbcheck.files.paths import is_within, join, relative_to
from kbcheck.fleet.fleet import Fleet
from kbcheck.fleet.layout import is_base
from kbcheck.fleet.locate import Locator
from kbcheck.fleet.workspace import Workspace
from kbcheck.gold.rows import find_gold_paths
from kbcheck.note.model import SEARCH_FOR, Note, ParseOptions
from kbcheck.progress import Track

GOLD_NAME = "gold.tsv"

_KEYWORDS, _ALIASES, _TAGS = "keywords", "aliases", "tags"
_USUAL_SOURCES = (SEARCH_FOR, _KEYWORDS, _ALIASES, _TAGS)
# A further source is worth reading if it gives keys to this many more notes, as a share of those with keys.
_WORTHWHILE_SHARE = 0.1


class Survey(NamedTuple):
    directory: str  # where the config is, or belongs
    config: str | None  # the one that is already there
    roots: tuple[str, ...]  # from `directory`; empty where looking finds them
    name: str | None
    keys_from: tuple[str, ...]
    has_redirects: bool  # `aliases:` holds old URLs
    notes: int
    entries: int
    has_gold: bool


def survey_tree(workspace: Workspace, top: str, keys_from: tuple[str, ...], track: Track) -> Survey:
    """With no `keys_from`, the key sources are those of the config, or else those that the notes use."""
    snapshot = workspace.working_tree([top])
    settings = workspace.settings(snapshot, top)
    locator = Locator(workspace, snapshot)
    found = locator.roots_near(top, is_directory=True)
    directory = "" if workspace.repository else min([top, *found], key=len)
    if settings.path is not None:
        fleets = [Fleet.open(workspace, snapshot, root) for root in found]
        notes = _read_notes(fleets, track)
        entries = sum(bool(note.keys) for note in notes.values())
        sources, has_gold = settings.reading.keys_from, any(map(find_gold_paths, fleets))
        return Survey(
            settings.directory, settings.path, (), None, sources, False, len(notes), entries, has_gold
        )
    trial = Settings(directory=directory, reading=ParseOptions(keys_from or _USUAL_SOURCES))
    fleets = [Fleet.open(workspace, snapshot, root, trial) for root in found]
    is_plain = not any(is_base(snapshot, base.directory) for fleet in fleets for base in fleet.bases.values())
    if is_plain and not locator.roots_under(top):
        fleets = [Fleet.open(workspace, snapshot, top, trial)]
    notes = _read_notes(fleets, track)
    is_vault = _is_vault(workspace, top, notes.values())
    has_redirects = not keys_from and not is_vault and _has_redirects(notes.values())
    sources = keys_from or _choose_sources(notes, is_plain, is_vault, has_redirects)
    keyed = [path for path, note in notes.items() if any(key.source in sources for key in note.keys)]
    root = top if is_vault or not is_plain or locator.roots_under(top) else _home_of(top, keyed, list(notes))
    is_declared = root != directory and is_plain
    base = next((base for fleet in fleets for base in fleet.bases.values() if not base.directory), None)
    return Survey(
        directory,
        None,
        (relative_to(root, directory),) if is_declared else (),
        base.name if base and not root and not base.agent else None,
        sources,
        has_redirects,
        sum(is_within(path, root) for path in notes) if is_declared else len(notes),
        len(keyed),
        any(map(find_gold_paths, fleets)),
    )


def _read_notes(fleets: list[Fleet], track: Track) -> dict[str, Note]:
    return {
        fleet.paths[note_id]: fleet.note(note_id)
        for fleet in fleets
        for note_id in track(fleet.paths, "Reading")
    }


def _is_vault(workspace: Workspace, top: str, notes: Iterable[Note]) -> bool:
    """A vault's own folder is often not committed, but most of its notes link to others."""
    linking = [bool(note.links) for note in notes]
    return os.path.isdir(workspace.absolute(join(top, ".obsidian"))) or sum(linking) > len(linking) / 2


def _has_redirects(notes: Iterable[Note]) -> bool:
    aliases = [key.text for note in notes for key in note.keys if key.source == _ALIASES]
    urls = [text for text in aliases if " " not in text and ("/" in text or text.endswith(".html"))]
    return len(urls) > len(aliases) / 2


def _choose_sources(
    notes: dict[str, Note], is_plain: bool, is_vault: bool, has_redirects: bool
) -> tuple[str, ...]:
    holders: dict[str, set[str]] = {source: set() for source in _USUAL_SOURCES}
    for path, note in notes.items():
        for key in note.keys:
            holders[key.source].add(path)
    # A fleet that `kb` serves is to be ranked as `kb` ranks it.
    if holders[SEARCH_FOR] and not is_plain:
        return (SEARCH_FOR,)
    chosen: list[str] = []
    covered: set[str] = set()
    for source, paths in holders.items():
        is_worthwhile = is_vault or len(paths - covered) >= _WORTHWHILE_SHARE * len(covered)
        if paths and is_worthwhile and not (source == _ALIASES and has_redirects):
            chosen.append(source)
            covered |= paths
    return tuple(chosen) or (SEARCH_FOR,)


def _home_of(top: str, keyed: list[str], every: list[str]) -> str:
    """The one folder, such as `docs`, that has all the notes with keys and most of the others; else `top`."""
    if not keyed:
        return top
    folder = join(top, relative_to(keyed[0], top).partition("/")[0])
    holds_all = all(path.startswith(f"{folder}/") for path in keyed)
    return folder if holds_all and sum(is_within(path, folder) for path in every) > len(every) / 2 else top
