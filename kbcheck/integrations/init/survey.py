"""Look at a tree, and write the first `.kbcheck.yaml` for it."""

import os
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from kbcheck.files.disk import DiskSnapshot
from kbcheck.files.paths import is_within, join, name_of, parent, relative_to, upwards
from kbcheck.files.snapshot import Snapshot
from kbcheck.files.yaml import scalar
from kbcheck.fleet.config import CONFIG_VERSION
from kbcheck.fleet.fleet import Fleet
from kbcheck.fleet.layout import AGENT_CARD, MANIFEST, PRIVATE_FOLDERS, is_note_name, is_walked
from kbcheck.fleet.locate import Locator
from kbcheck.fleet.settings import Settings
from kbcheck.fleet.workspace import Workspace
from kbcheck.integrations.init.sites import (
    ALIASES,
    ENOUGH_PAGES,
    KEY_SOURCES,
    KeyHabits,
    LinkHabits,
    Pages,
    aliases_are_redirects,
    find_sites,
    folders_without_pages,
    key_habits,
    key_sources,
    link_habits,
    links_like_a_vault,
    usual_fields,
    with_room_for_keys,
)
from kbcheck.limits import MAX_NOTE_BYTES
from kbcheck.linting.sites import Generator, Site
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
    is_searched_by_text: bool  # most pages have no keys, so a search by keys would not find them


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
    """Describe a tree that has no config. With no `keys_from`, the sources are those that notes use."""
    snapshot = workspace.working_tree([top])
    locator = Locator(workspace, snapshot)
    near = locator.roots_near(top, is_directory=True)
    directory = "" if workspace.repository else min([top, *near], key=len)
    fleets = [Fleet.open(workspace, snapshot, root, Settings(directory=directory)) for root in near]
    cards = [join(base.directory, AGENT_CARD) for fleet in fleets for base in fleet.bases.values()]
    is_marked = any(map(snapshot.has, [*cards, *(join(root, MANIFEST) for root in near)]))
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
    """Tell whether the notes are written for `kb`, as a few that show no other habit are taken to be."""
    if keys_from:
        return tuple(keys_from) == (SEARCH_FOR,)
    by_source = Counter(source for note in pages.values() for source in {key.source for key in note.keys})
    if by_source[SEARCH_FOR]:
        return by_source[SEARCH_FOR] >= max(by_source.values()) / 2
    if is_marked:
        return not by_source
    has_habits = len(pages) >= ENOUGH_PAGES or any(note.front_matter_end for note in pages.values())
    return not (is_site or has_habits or links_like_a_vault(pages))


def _page_tree(
    workspace: Workspace,
    top: str,
    every: Pages,
    sites: Sequence[Site],
    keys_from: tuple[str, ...],
    is_whole: bool,
) -> tuple[tuple[str, ...], tuple[str, ...], PageTree]:
    """Return the roots, the key sources and the rest."""
    roots = tuple(root for site in sites for root in site.roots)
    generators = list(dict.fromkeys(site.generator for site in sites))
    is_vault = generators == [Generator.OBSIDIAN] or links_like_a_vault(_under(every, roots or [top]))
    roots = roots or (top if is_whole else _home_of(top, every, KEY_SOURCES, is_vault),)
    disk = DiskSnapshot(workspace.root, workspace.json_cache)
    unpaged = [folder for site in sites for folder in folders_without_pages(disk, site)]
    excluded = _not_pages(_under(every, roots), unpaged, is_vault)
    pages = {path: note for path, note in _under(every, roots).items() if not _is_in(path, excluded)}
    is_hugo_like = not {Generator.HUGO, Generator.ZOLA}.isdisjoint(generators)
    has_redirects = not keys_from and (is_hugo_like or (not is_vault and aliases_are_redirects(pages)))
    native = [field for site in sites for field in usual_fields(site)] or ["keywords", "tags"]
    if is_vault and not has_redirects:
        native.append(ALIASES)
    if not sites and not any(note.front_matter_end for note in pages.values()):
        native.append(SEARCH_FOR)
    sources = keys_from or with_room_for_keys(key_sources(pages, native, has_redirects, is_vault), sites)
    ordinary = {path: note for path, note in pages.items() if not re.match(_PROJECT_FILE, name_of(path))}
    spaced = tuple(source for source in sources if any(source in site.spaced_fields for site in sites))
    private = _private_folders(workspace, roots)
    settings = Settings(reading=ParseOptions(sources, split_at_spaces=spaced), private=private)
    fleets = [Fleet.open(workspace, workspace.working_tree([top]), root, settings) for root in roots]
    keyless = sum(not any(key.source in sources for key in note.keys) for note in ordinary.values())
    tree = PageTree(
        _kind(generators, is_vault),
        has_redirects and any(key.source == ALIASES for note in pages.values() for key in note.keys),
        key_habits(ordinary, sources),
        private,
        excluded,
        spaced,
        link_habits(fleets),
        is_searched_by_text=not keys_from and keyless > len(ordinary) / 2,
    )
    return roots, sources, tree


def _kind(generators: Sequence[str], is_vault: bool) -> str:
    if generators == [Generator.OBSIDIAN]:
        return "an Obsidian vault"
    if generators:
        return f"a {' and '.join(generators)} site"
    return "a vault of linked notes" if is_vault else "a tree of pages"


def _home_of(top: str, pages: Pages, sources: Sequence[str], is_vault: bool) -> str:
    """Return the folder, such as `docs`, that has all pages with keys and most others; else `top`."""
    own = [path for path in pages if parent(path) != top or not re.match(_PROJECT_FILE, name_of(path))]
    keyed = [path for path in own if any(key.source in sources for key in pages[path].keys)]
    # In a vault, a folder of any other name is only the first of many.
    others = [] if is_vault or not keyed else [relative_to(keyed[0], top).partition("/")[0]]
    for folder in (join(top, name) for name in (*_PAGE_FOLDERS, *others)):
        inside = {path for path in own if path.startswith(f"{folder}/")}
        if inside.issuperset(keyed) and len(inside) > len(own) / 2:
            return folder
    return top


def _not_pages(pages: Pages, unpaged: Sequence[str], is_vault: bool) -> tuple[str, ...]:
    """Return the templates, the built pages, and the repository's own files among pages at its root."""
    folders = {folder for path in pages for folder in upwards(parent(path))}
    places = folders.intersection(unpaged)
    # On a site, `templates/` may be pages about templates.
    places.update(folder for folder in folders if is_vault and name_of(folder).lower() in _TEMPLATE_FOLDERS)
    places.update(
        path
        for path, note in pages.items()
        if not parent(path) and re.match(_PROJECT_FILE, path) and not note.front_matter_end and not is_vault
    )
    return tuple(sorted(path for path in places if not _is_in(parent(path), places)))


def _private_folders(workspace: Workspace, roots: Sequence[str]) -> tuple[str, ...]:
    """Return those of `kb`'s private folders that git ignores here. Any other holds pages."""
    return tuple(
        name
        for name in PRIVATE_FOLDERS
        if any(os.path.isdir(workspace.absolute(join(root, name))) for root in roots)
        and not any(workspace.working_tree().has_directory(join(root, name)) for root in roots)
    )


def _root_name(fleets: Sequence[Fleet]) -> str | None:
    """Return the name of a base that is the repository's root, and that no `agent.txt` names."""
    bases = (base for fleet in fleets for base in fleet.bases.values())
    return next((base.name for base in bases if not base.directory and not base.agent), None)


def _under(pages: Pages, roots: Sequence[str]) -> Pages:
    return {path: note for path, note in pages.items() if _is_in(path, roots)}


def _is_in(path: str, places: Iterable[str]) -> bool:
    return any(is_within(path, place) for place in places)


_EXAMPLES = """\
# `kbcheck explain` lists the rules. For example:
# ignore: [W06]
# exclude: [drafts/]
# rules:
#   W06: {severity: error, minimum: 8}
"""


def config_text(survey: Survey) -> str:
    opening = f"# Written by `kbcheck init` for {survey.pages.kind}.\n" if survey.pages else ""
    sections = [f"{opening}version: {CONFIG_VERSION}\n"]
    if survey.name:
        about = "The first part of each note's id, the same in every clone."
        sections.append(_setting(about, "name", scalar(survey.name)))
    if survey.roots:
        roots = flow(relative_to(root, survey.directory) or "." for root in survey.roots)
        sections.append(_setting("Markdown outside these folders is not checked.", "roots", roots))
    if survey.pages and survey.pages.is_searched_by_text:
        about = (
            "Most pages have no keys, so the gate judges a search of their text. `keyword` reads only keys."
        )
        sections.append(_setting(about, "search", "bm25"))
    sections.append(_setting(_about_keys(survey), "keys-from", flow(survey.keys_from)))
    sections += _page_sections(survey.pages, survey.directory) if survey.pages else [_EXAMPLES]
    return "\n".join(sections)


def flow(items: Iterable[str]) -> str:
    return f"[{', '.join(map(scalar, items))}]"


def _about_keys(survey: Survey) -> str:
    if SEARCH_FOR in survey.keys_from:
        return "Where keys come from: `search-for` is the header line, any other name a front-matter field."
    about = "The front-matter fields that hold a page's keys: the words that a search should find it by."
    if survey.pages and survey.pages.has_redirects:
        about += "\n# `aliases` is left out, since here it holds URL redirects."
    return about


def _page_sections(pages: PageTree, directory: str) -> Iterator[str]:
    if pages.spaced_fields:
        about = "Jekyll reads `tags: ruby docker` as two tags."
        yield _setting(about, "split-at-spaces", flow(pages.spaced_fields))
    about = "Folders of private notes, to keep out of git. Without this line: profile, projects and records."
    yield _setting(about, "private", flow(pages.private))
    if pages.excluded:
        patterns = flow(_pattern(path, directory) for path in pages.excluded)
        yield _setting("These are not written like pages, so their findings are hidden.", "exclude", patterns)
    about = "K12 reports a Markdown link to a page that is not there. `kbcheck explain` lists every rule."
    yield _setting(about, "extend-select", "[K12]")
    yield from _key_sections(pages.keys, directory)
    if options := [*_link_options(pages.links, directory), *_key_options(pages.keys)]:
        yield "rules:\n" + "".join(f"  {line}\n" for line in options)


def _link_options(links: LinkHabits, directory: str) -> Iterator[str]:
    if links.has_urls:
        yield from ("K12:", "  # Pages here link by URL too, as in /guide/dns/.", "  urls: true")
    if links.built:
        yield "  # These are linked and have no file. Remove any that the site's build does not make."
        yield "  built:"
        yield from (f"    - {scalar(relative_to(place, directory))}" for place in links.built)


def _key_options(keys: KeyHabits) -> Iterator[str]:
    if keys.minimum:
        yield f"# A page here usually has {keys.usual} keys. W06 reports one with under {keys.minimum}."
        yield f"W06: {{minimum: {keys.minimum}, target: {keys.usual}}}"


def _key_sections(keys: KeyHabits, directory: str) -> Iterator[str]:
    if not keys.needs_keys:
        about = "Pages without keys are normal here, so a page may have none (E02) or few (W06)."
        yield _setting(about, "ignore", "[E02, W06]")
        return
    if not keys.minimum:
        yield _setting("A page here needs keys (E02), but a few are enough (W06).", "ignore", "[W06]")
    folders = [_pattern(folder, directory).rstrip("/") + "/*.*" for folder in keys.keyless_folders]
    if keys.keyless_names or folders:
        paths = flow([*keys.keyless_names, *folders])
        yield f"# These pages go without keys.\noverrides:\n  - paths: {paths}\n    ignore: [E02, W06]\n"


def _pattern(path: str, directory: str) -> str:
    return "/" + re.sub(r"[*?\[]", r"[\g<0>]", relative_to(path, directory))


def _setting(about: str, name: str, value: str) -> str:
    return f"# {about}\n{name}: {value}\n"
