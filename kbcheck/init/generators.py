"""Recognise a site generator or a vault by its files. Its config is read, and never run."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import NamedTuple

from kbcheck.files.decoding import UndecodableError, decode
from kbcheck.files.paths import is_within, join, resolve, upwards
from kbcheck.files.snapshot import Snapshot
from kbcheck.fleet.layout import children, is_walked
from kbcheck.limits import MAX_SETTINGS_BYTES

OBSIDIAN = "Obsidian"

_SEARCHED_DEPTH = 2  # as in `packages/website/`
_SCRIPT = r"\.[cm]?[jt]s"
_VALUE = r"""(?:"([^"\n]*)"|'([^'\n]*)'|([^#\r\n]*))"""
_DATA = r"\.(?:toml|ya?ml|json)"


class _Generator(NamedTuple):
    name: str
    marker: str  # a pattern for a file or folder in the site's directory
    pages: tuple[str, ...]  # the folders that hold them by default
    key_fields: tuple[str, ...]
    marker_holds: str = ""  # a pattern, where other programs use a file of the same name
    pages_setting: str = ""
    not_pages: tuple[str, ...] = ()
    spaced_fields: tuple[str, ...] = ()  # whose text it splits at spaces
    further_pages: str = ""  # a pattern for the folders that its config adds


_GENERATORS = (
    _Generator("Zola", r"(?:config|zola)\.toml", ("content",), ("taxonomies.tags",), r"(?m)^\s*base_url\s*="),
    _Generator("Hugo", f"hugo{_DATA}", ("content",), ("keywords", "tags"), "", "contentDir"),
    _Generator(
        "Hugo", f"config{_DATA}", ("content",), ("keywords", "tags"), r"(?i)\bbaseURL\b", "contentDir"
    ),
    _Generator("Hugo", "config/_default", ("content",), ("keywords", "tags")),
    _Generator(
        "Docusaurus",
        rf"docusaurus\.config{_SCRIPT}",
        ("docs", "blog"),
        ("keywords", "tags"),
        further_pages=r"""\bpath: *["'`]((?:\.\./)*(?:\./)?\w[^"'`\n]*)""",
    ),
    _Generator("MkDocs", r"mkdocs\.ya?ml", ("docs",), ("keywords", "tags"), "", "docs_dir"),
    _Generator("Starlight", rf"astro\.config{_SCRIPT}", ("src/content/docs",), ("keywords", "tags")),
    _Generator(
        "Hexo", r"_config\.ya?ml", ("source",), ("keywords", "tags"), r"(?m)^source_dir:", "source_dir"
    ),
    _Generator(
        "Jekyll",
        r"_config\.(?:ya?ml|toml)",
        ("",),
        ("keywords", "tags"),
        pages_setting="source",
        not_pages=("_site", "_includes", "_layouts", "vendor"),
        spaced_fields=("tags", "categories"),
    ),
    _Generator(OBSIDIAN, r"\.obsidian", ("",), ("aliases", "tags")),
)
_TEMPLATE_SETTINGS = (
    (".obsidian/templates.json", "folder"),
    (".obsidian/plugins/templater-obsidian/data.json", "templates_folder"),
)


class Site(NamedTuple):
    generator: str
    roots: tuple[str, ...]  # the folders with its pages
    key_fields: tuple[str, ...]  # where its users put keys
    not_pages: tuple[str, ...]  # folders of built pages, templates and the like
    spaced_fields: tuple[str, ...]


def find_sites(files: Snapshot, top: str, outermost: str) -> list[Site]:
    """The site that `top` is a part of, else those a little way under it. Their folders never overlap."""
    for directory in upwards(top):
        site = _site_in(files, directory) if is_within(directory, outermost) else None
        if site and any(is_within(top, root) for root in site.roots):
            return [site._replace(roots=(top,))]
    sites: list[Site] = []
    for directory in _directories(files, top, _SEARCHED_DEPTH):
        if site := _site_in(files, directory):
            taken = [root for other in sites for root in other.roots]
            if not any(is_within(a, b) or is_within(b, a) for a in site.roots for b in taken):
                sites.append(site)
    return [site for site in sites if all(is_within(root, top) for root in site.roots)]


def _directories(files: Snapshot, top: str, depth: int) -> Iterator[str]:
    yield top
    for child in children(files, top) if depth else ():
        if is_walked(child) and child.rpartition("/")[2] not in ("themes", "vendor"):
            yield from _directories(files, child, depth - 1)


def _site_in(files: Snapshot, directory: str) -> Site | None:
    listing = files.listing(directory)
    names = [*sorted(listing.files), *sorted(listing.directories)]
    names += ["config/_default"] * files.has_directory(join(directory, "config/_default"))
    for generator in _GENERATORS:
        for name in (name for name in names if re.fullmatch(generator.marker, name)):
            text = _text(files, join(directory, name))
            places = dict.fromkeys(resolve(directory, folder) for folder in _page_folders(generator, text))
            apart = (
                place
                for place in places
                if not any(is_within(place, other) for other in ("..", *places) if other != place)
            )
            roots = tuple(place for place in apart if place != ".." and files.has_directory(place))
            if roots and re.search(generator.marker_holds, text):
                others = [*generator.not_pages, *_template_folders(files, directory)]
                not_pages = tuple(resolve(roots[0], folder.strip("/")) for folder in others)
                return Site(generator.name, roots, generator.key_fields, not_pages, generator.spaced_fields)
    return None


def _page_folders(generator: _Generator, config: str) -> list[str]:
    moved = _setting(config, generator.pages_setting) if generator.pages_setting else None
    further = re.findall(generator.further_pages, config) if generator.further_pages else []
    return [moved] if moved else [*generator.pages, *further]


def _template_folders(files: Snapshot, vault: str) -> list[str]:
    found = (_setting(_text(files, join(vault, path)), name) for path, name in _TEMPLATE_SETTINGS)
    return [folder for folder in found if folder and folder.strip("/.")]


def _setting(text: str, name: str) -> str | None:
    """A folder's name in TOML, YAML or JSON. No safe loader reads MkDocs' YAML, with its Python tags."""
    pattern = rf'(?im)(?:^{name}|"{name}")[ \t]*[:=][ \t]*{_VALUE}'
    found = {"".join(groups).strip() for groups in re.findall(pattern, text)}
    # Where each language of a site has its own folder, there is no one answer.
    return found.pop() if len(found) == 1 else None


def _text(files: Snapshot, path: str) -> str:
    try:
        return decode(files.read(path, MAX_SETTINGS_BYTES)).text if files.has(path) else ""
    except UndecodableError:
        return ""
