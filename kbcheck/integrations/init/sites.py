"""Find the sites and vaults in a tree, and what their pages have in common."""

import re
from collections import Counter
from collections.abc import Collection, Iterator, Mapping, Sequence
from statistics import median_low
from typing import NamedTuple

from kbcheck.files.paths import is_within, join, name_of, parent, resolve, upwards
from kbcheck.files.snapshot import Snapshot
from kbcheck.fleet.fleet import Fleet
from kbcheck.fleet.layout import children, is_note_name, is_walked, without_suffix
from kbcheck.linting.page_links import LinkedFiles, PageUrls
from kbcheck.linting.rule import LintContext
from kbcheck.linting.rules.keys import thin_keyword_line
from kbcheck.linting.sites import Generator, Site, is_published, read_setting, read_text, site_in
from kbcheck.linting.wikilinks import is_template
from kbcheck.note.model import DEAD, SEARCH_FOR, Note

_SEARCHED_DEPTH = 2  # as in `packages/website/`
_USUAL_FIELDS = {
    Generator.ZOLA: ("extra.keywords", "taxonomies.tags"),
    Generator.OBSIDIAN: ("aliases", "tags"),
}
_NOT_PAGES = {
    Generator.JEKYLL: ("_site", "_includes", "_layouts", "vendor"),
    Generator.ELEVENTY: ("_site", "_includes"),
}
_TEMPLATE_SETTINGS = (
    (".obsidian/templates.json", "folder"),
    (".obsidian/plugins/templater-obsidian/data.json", "templates_folder"),
)


def find_sites(files: Snapshot, top: str, outermost: str) -> list[Site]:
    """Return the site that `top` is a part of, else those a little way under it. They never overlap."""
    for directory in upwards(top):
        site = site_in(files, directory) if is_within(directory, outermost) else None
        if site and any(is_within(top, root) for root in site.roots):
            return [site._replace(roots=(top,))]
    sites: list[Site] = []
    for directory in _directories(files, top, _SEARCHED_DEPTH):
        if site := site_in(files, directory):
            taken = [root for other in sites for root in other.roots]
            if not any(is_within(a, b) or is_within(b, a) for a in site.roots for b in taken):
                sites.append(site)
    return [site for site in sites if all(is_within(root, top) for root in site.roots)]


def _directories(files: Snapshot, top: str, depth: int) -> Iterator[str]:
    yield top
    for child in children(files, top):
        if depth and is_walked(child) and name_of(child) not in ("themes", "vendor"):
            yield from _directories(files, child, depth - 1)


def usual_fields(site: Site) -> tuple[str, ...]:
    """Return the fields where this generator's users put keys. It does not publish the first."""
    return _USUAL_FIELDS.get(site.generator, ("keywords", "tags"))


def folders_without_pages(files: Snapshot, site: Site) -> list[str]:
    """Return the site's folders of built pages, layouts and templates."""
    templates = [
        read_setting(read_text(files, join(site.directory, path)), name) for path, name in _TEMPLATE_SETTINGS
    ]
    built = [join(site.roots[0], folder) for folder in _NOT_PAGES.get(site.generator, ())]
    return built + [
        resolve(site.directory, name.strip("/")) for name in templates if name and name.strip("/.")
    ]


def with_room_for_keys(sources: tuple[str, ...], sites: Sequence[Site]) -> tuple[str, ...]:
    """Add a field for suggested keys, where a site publishes every one of the sources."""
    full = [site for site in sites if all(is_published(source, site) for source in sources)]
    return tuple(dict.fromkeys((*(usual_fields(site)[0] for site in full), *sources)))


_MOST_BUILT = 12  # with more pages than these that have no file, the URLs follow something else


class LinkHabits(NamedTuple):
    has_urls: bool = False
    built: tuple[str, ...] = ()  # pages and folders that are linked to and have no file


def link_habits(fleets: Sequence[Fleet]) -> LinkHabits:
    """Return whether the pages' URLs follow their files, and which linked pages the build must make."""
    reached: set[str] = set()
    missing: Counter[str] = Counter()  # of the notes that link to each
    missing_files: Counter[str] = Counter()  # the same, for links by relative path
    for fleet in fleets:
        context = LintContext(fleet)
        urls, files = PageUrls(context), context.shared(LinkedFiles)
        for note_id, path in fleet.paths.items():
            for link in {link.path: link for link in files.links_in(note_id)}.values():
                if link.is_ref and not is_note_name(link.path):  # it is written as the page's URL is
                    reached.update(files.resolve(note_id, link))
                elif not files.is_url(note_id, link):
                    if not link.is_ref and not is_template(note_id) and files.is_broken(note_id, link):
                        missing_files[without_suffix(files.from_folder(note_id, link.path))] += 1
                elif page := urls.resolve(path, link.path):
                    if fleet.is_note(page) or fleet.snapshot.has_directory(page):
                        reached.add(page)
                elif page := urls.missing_page(note_id, link.path):
                    missing[page] += 1
    # A folder where most linked pages have no file is one that the build fills.
    have = Counter(folder for page in reached for folder in upwards(page))
    lack = Counter(map(parent, missing))
    folders = {folder for folder, count in lack.items() if count > max(have[folder], 1)}
    # A page that only one note misses is more likely a mistake, which the lint should report.
    places = folders | {page for page, count in (missing + missing_files).items() if count > 1}
    built = [place for place in places if not any(is_within(parent(place), folder) for folder in folders)]
    if len(reached) <= len(missing) or len(built) > _MOST_BUILT:
        return LinkHabits()
    return LinkHabits(True, tuple(sorted(built)))


ENOUGH_PAGES = 10  # fewer show no habit
ALIASES = "aliases"
KEY_SOURCES = (
    SEARCH_FOR,
    "keywords",
    ALIASES,
    "tags",
    *(
        f"{table}.{name}"
        for table in ("taxonomies", "params", "extra", "seo")
        for name in ("keywords", "tags")
    ),
)

_RARE = 0.05  # what so small a share of the pages does is an exception, and no habit
_WORTHWHILE = 0.1  # a further source must give keys to this many more pages, as a share of those with keys
_LINKING = 0.3
_MOST_KEYLESS_PLACES = 5
_SECTION_PAGE = r"(?i)_?index\."

Pages = Mapping[str, Note]  # by path, read with all of KEY_SOURCES


class KeyHabits(NamedTuple):
    needs_keys: bool
    keyless_folders: tuple[str, ...] = ()  # where keys are not needed all the same
    keyless_names: tuple[str, ...] = ()  # likewise, as patterns of file names
    minimum: int = 0  # of working keys; 0 where there is none to hold pages to
    usual: int = 0


def links_like_a_vault(pages: Pages) -> bool:
    """Whether the notes link to one another as a vault's do, whose own folder is often not committed."""
    return sum(bool(note.links) for note in pages.values()) > _LINKING * len(pages)


def aliases_are_redirects(pages: Pages) -> bool:
    aliases = [key.text for note in pages.values() for key in note.keys if key.source == ALIASES]
    urls = [text for text in aliases if " " not in text and ("/" in text or text.endswith(".html"))]
    return len(urls) > len(aliases) / 2


def key_sources(pages: Pages, native: Sequence[str], has_redirects: bool, is_vault: bool) -> tuple[str, ...]:
    """Return the sources in use. `native` ones are added for a vault, and for a tree with no habit yet."""
    holders: dict[str, set[str]] = {source: set() for source in KEY_SOURCES}
    for path, note in pages.items():
        for key in note.keys:
            holders[key.source].add(path)
    if has_redirects:
        del holders[ALIASES]
    chosen: list[str] = []
    covered: set[str] = set()
    for source, paths in sorted(holders.items(), key=lambda item: -len(item[1])):
        # Keywords are written for search, so even a few count.
        is_worthwhile = source == "keywords" or len(paths - covered) >= _WORTHWHILE * len(covered)
        if paths and (is_vault or is_worthwhile):
            chosen.append(source)
            covered |= paths
    if is_vault or len(covered) <= _RARE * len(pages):
        chosen += native
    return tuple(source for source in KEY_SOURCES if source in chosen)


def key_habits(pages: Pages, sources: Collection[str]) -> KeyHabits:
    """`pages` are those that the rules about keys would apply to."""
    counts = {
        path: len({key.term for key in note.keys if key.source in sources and key.kind != DEAD})
        for path, note in pages.items()
    }
    sections = {path for path in counts if re.match(_SECTION_PAGE, name_of(path))}
    names = sorted({name_of(path).partition(".")[0] + ".*" for path in sections if not counts[path]})
    rest = {path: count for path, count in counts.items() if not (names and path in sections)}
    folders = _keyless_folders(rest)
    rest = {path: count for path, count in rest.items() if parent(path) not in folders}
    keyed = sorted(filter(None, rest.values()))
    is_habit = len(keyed) > len(counts) / 2 and len(keyed) >= (1 - _RARE) * len(rest)
    if not is_habit or len(folders) > _MOST_KEYLESS_PLACES:
        return KeyHabits(needs_keys=False)
    usual = median_low(keyed)
    minimum = min(thin_keyword_line.options["minimum"], usual // 2, keyed[int(_RARE * len(keyed))])
    minimum = minimum if minimum > 1 and len(keyed) >= ENOUGH_PAGES else 0
    return KeyHabits(True, tuple(folders), tuple(names), minimum, usual)


def _keyless_folders(counts: Mapping[str, int]) -> list[str]:
    """Return the folders where most pages go without keys."""
    every = Counter(map(parent, counts))
    keyless = Counter(parent(path) for path, count in counts.items() if not count)
    return sorted(folder for folder, count in keyless.items() if count > every[folder] / 2)
