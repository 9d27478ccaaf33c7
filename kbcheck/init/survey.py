"""Look at a tree: whether it is a `kb` fleet, a site or a vault, and how its notes are kept."""

from __future__ import annotations

import os
import re
from collections import Counter
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from kbcheck.config.settings import Settings
from kbcheck.files.disk import DiskSnapshot
from kbcheck.files.paths import is_within, join, name_of, parent, relative_to, upwards
from kbcheck.files.snapshot import Snapshot
from kbcheck.fleet.fleet import Fleet
from kbcheck.fleet.ids import is_note_name
from kbcheck.fleet.layout import AGENT_CARD, MANIFEST, PRIVATE_FOLDERS, is_walked
from kbcheck.fleet.locate import Locator
from kbcheck.fleet.workspace import Workspace
from kbcheck.init import habits
from kbcheck.init.generators import OBSIDIAN, Site, find_sites
from kbcheck.init.habits import KEY_SOURCES, KeyHabits, Pages
from kbcheck.init.link_habits import LinkHabits, link_habits
from kbcheck.limits import MAX_NOTE_BYTES
from kbcheck.note.model import SEARCH_FOR, ParseOptions
from kbcheck.note.parse import parse_note
from kbcheck.progress import Track

# Every repository has some of these, and they are not written like its pages.
_PROJECT_FILE = (
    r"(?i)(?:readme|changelog|changes|history|contributing|code.of.conduct|licen[cs]e|notice|security|support"
    r"|governance|maintainers|authors|agents|claude)\b"
)
_PAGE_FOLDERS = ("src/content/docs", "src/content", "content", "docs", "doc", "wiki")
_TEMPLATE_FOLDERS = ("templates", "_templates", "archetypes")


class PageTree(NamedTuple):
    """A site or a vault. Paths are the snapshot's."""

    kind: str  # such as "a Hugo site"
    has_redirects: bool  # `aliases:` holds old URLs
    keys: KeyHabits
    private: tuple[str, ...]
    excluded: tuple[str, ...]
    spaced_fields: tuple[str, ...]  # whose text is split at spaces
    links: LinkHabits


class Survey(NamedTuple):
    directory: str  # where the config belongs
    roots: tuple[str, ...]  # the snapshot's paths; empty where looking finds them
    name: str | None
    keys_from: tuple[str, ...]
    pages: PageTree | None  # None for a `kb` fleet, which keeps the defaults


def markdown_under(snapshot: Snapshot, top: str) -> list[str]:
    walk = snapshot.walk(top, lambda directory: is_walked(directory, skips_builds=False))
    return sorted(join(directory, name) for directory, names in walk for name in names if is_note_name(name))


def survey_tree(workspace: Workspace, top: str, keys_from: tuple[str, ...], track: Track) -> Survey:
    """For a tree with no config. With no `keys_from`, the key sources are those that the notes use."""
    snapshot = workspace.working_tree([top])
    locator = Locator(workspace, snapshot)
    found = locator.roots_near(top, is_directory=True)
    directory = "" if workspace.repository else min([top, *found], key=len)
    fleets = [Fleet.open(workspace, snapshot, root, Settings(directory=directory)) for root in found]
    cards = [join(base.directory, AGENT_CARD) for fleet in fleets for base in fleet.bases.values()]
    is_marked = any(map(snapshot.has, [*cards, *(join(root, MANIFEST) for root in found)]))
    if is_marked and any(fleet.note(note_id).keys for fleet in fleets for note_id in fleet.paths):
        return Survey(directory, (), _root_name(fleets), keys_from or (SEARCH_FOR,), None)
    reading = ParseOptions(tuple(dict.fromkeys((*KEY_SOURCES, *keys_from))))
    pages = {
        path: parse_note(snapshot.read(path, MAX_NOTE_BYTES), reading)
        for path in track(markdown_under(snapshot, top), "Reading")
    }
    # A vault's own folder is often ignored by git.
    sites = (
        [] if is_marked else find_sites(DiskSnapshot(workspace.root, workspace.json_cache), top, directory)
    )
    if pages:
        sites = [
            site._replace(roots=tuple(root for root in site.roots if _under(pages, [root]))) for site in sites
        ]
        sites = [site for site in sites if site.roots]
    has_bases = bool(locator.roots_under(top))
    if _has_search_lines(pages, keys_from, bool(sites), is_marked):
        home = top if has_bases else _home_of(top, pages, (SEARCH_FOR,), is_vault=False)
        roots: tuple[str, ...] = () if has_bases or home == directory else (home,)
        return Survey(
            directory, roots, None if roots else _root_name(fleets), keys_from or (SEARCH_FOR,), None
        )
    roots, sources, tree = _page_tree(workspace, top, pages, sites, keys_from, is_marked)
    roots = () if is_marked or (roots == (directory,) and not has_bases) else roots
    return Survey(directory, roots, None if any(roots) else _root_name(fleets), sources, tree)


def _has_search_lines(pages: Pages, keys_from: Sequence[str], is_site: bool, is_marked: bool) -> bool:
    """Whether the notes are written for `kb`. So are a few notes that show no sign of anything else."""
    if keys_from:
        return tuple(keys_from) == (SEARCH_FOR,)
    by_source = Counter(source for note in pages.values() for source in {key.source for key in note.keys})
    if by_source[SEARCH_FOR]:
        return by_source[SEARCH_FOR] >= max(by_source.values()) / 2
    if is_marked:
        return not by_source
    has_habits = len(pages) >= habits.ENOUGH_PAGES or any(note.front_matter_end for note in pages.values())
    return not (is_site or has_habits or habits.links_like_a_vault(pages))


def _page_tree(
    workspace: Workspace,
    top: str,
    every: Pages,
    sites: Sequence[Site],
    keys_from: tuple[str, ...],
    is_whole: bool,
) -> tuple[tuple[str, ...], tuple[str, ...], PageTree]:
    """The roots, the key sources and the rest."""
    roots = tuple(root for site in sites for root in site.roots)
    generators = list(dict.fromkeys(site.generator for site in sites))
    is_vault = generators == [OBSIDIAN] or habits.links_like_a_vault(_under(every, roots or [top]))
    roots = roots or (top if is_whole else _home_of(top, every, KEY_SOURCES, is_vault),)
    excluded = _not_pages(_under(every, roots), sites, is_vault)
    pages = {path: note for path, note in _under(every, roots).items() if not _is_in(path, excluded)}
    is_hugo_like = not {"Hugo", "Zola"}.isdisjoint(generators)
    has_redirects = not keys_from and (is_hugo_like or (not is_vault and habits.aliases_are_redirects(pages)))
    native = [field for site in sites for field in site.key_fields] or ["keywords", "tags"]
    native += [habits.ALIASES] * (is_vault and not has_redirects)
    if not sites and not any(note.front_matter_end for note in pages.values()):
        native.append(SEARCH_FOR)
    sources = keys_from or habits.key_sources(pages, native, has_redirects, is_vault)
    ordinary = {path: note for path, note in pages.items() if not re.match(_PROJECT_FILE, name_of(path))}
    spaced = tuple(source for source in sources if any(source in site.spaced_fields for site in sites))
    private = _private_folders(workspace, roots)
    settings = Settings(reading=ParseOptions(sources, split_at_spaces=spaced), private=private)
    fleets = [Fleet.open(workspace, workspace.working_tree([top]), root, settings) for root in roots]
    tree = PageTree(
        _kind(generators, is_vault),
        has_redirects and any(key.source == habits.ALIASES for note in pages.values() for key in note.keys),
        habits.key_habits(ordinary, sources),
        private,
        excluded,
        spaced,
        link_habits(fleets),
    )
    return roots, sources, tree


def _kind(generators: Sequence[str], is_vault: bool) -> str:
    if generators == [OBSIDIAN]:
        return "an Obsidian vault"
    if generators:
        return f"a {' and '.join(generators)} site"
    return "a vault of linked notes" if is_vault else "a tree of pages"


def _home_of(top: str, pages: Pages, sources: Sequence[str], is_vault: bool) -> str:
    """The one folder, such as `docs`, that has all the pages with keys and most of the others; else `top`."""
    own = [path for path in pages if parent(path) != top or not re.match(_PROJECT_FILE, name_of(path))]
    keyed = [path for path in own if any(key.source in sources for key in pages[path].keys)]
    # In a vault, a folder of any other name is only the first of many.
    others = [] if is_vault or not keyed else [relative_to(keyed[0], top).partition("/")[0]]
    for folder in (join(top, name) for name in (*_PAGE_FOLDERS, *others)):
        inside = {path for path in own if path.startswith(f"{folder}/")}
        if inside.issuperset(keyed) and len(inside) > len(own) / 2:
            return folder
    return top


def _not_pages(pages: Pages, sites: Sequence[Site], is_vault: bool) -> tuple[str, ...]:
    """Templates, built pages, and the repository's own files among pages that start at its root."""
    folders = {folder for path in pages for folder in upwards(parent(path))}
    found = {folder for site in sites for folder in site.not_pages if folder in folders}
    # On a site, `templates/` may be pages about templates.
    found.update(folder for folder in folders if is_vault and name_of(folder).lower() in _TEMPLATE_FOLDERS)
    found.update(
        path
        for path, note in pages.items()
        if not parent(path) and re.match(_PROJECT_FILE, path) and not note.front_matter_end and not is_vault
    )
    return tuple(sorted(path for path in found if not _is_in(parent(path), found)))


def _private_folders(workspace: Workspace, roots: Sequence[str]) -> tuple[str, ...]:
    """Of the folders that are private to `kb`, those that git ignores here. Any other holds pages."""
    return tuple(
        name
        for name in PRIVATE_FOLDERS
        if any(os.path.isdir(workspace.absolute(join(root, name))) for root in roots)
        and not any(workspace.working_tree().has_directory(join(root, name)) for root in roots)
    )


def _root_name(fleets: Sequence[Fleet]) -> str | None:
    """The name of a base that is the repository's root, and that no `agent.txt` names."""
    bases = (base for fleet in fleets for base in fleet.bases.values())
    return next((base.name for base in bases if not base.directory and not base.agent), None)


def _under(pages: Pages, roots: Sequence[str]) -> Pages:
    return {path: note for path, note in pages.items() if _is_in(path, roots)}


def _is_in(path: str, places: Iterable[str]) -> bool:
    return any(is_within(path, place) for place in places)
