"""Which generator builds a page, and what it publishes. Its config is read as text, and never run."""

import re
from enum import StrEnum
from typing import NamedTuple
from weakref import WeakKeyDictionary

from kbcheck.files.paths import is_within, join, parent, resolve, upwards
from kbcheck.files.snapshot import Snapshot
from kbcheck.fleet.fleet import Fleet
from kbcheck.limits import MAX_SETTINGS_BYTES
from kbcheck.note.model import ALIAS_FIELDS, SEARCH_FOR, TAG_FIELDS, last_name


class Generator(StrEnum):
    ASTRO = "Astro"
    DOCSIFY = "Docsify"
    DOCUSAURUS = "Docusaurus"
    ELEVENTY = "Eleventy"
    GATSBY = "Gatsby"
    HEXO = "Hexo"
    HUGO = "Hugo"
    JEKYLL = "Jekyll"
    MDBOOK = "mdBook"
    MKDOCS = "MkDocs"
    OBSIDIAN = "Obsidian"
    QUARTO = "Quarto"
    SPHINX = "Sphinx"
    STARLIGHT = "Starlight"
    VITEPRESS = "VitePress"
    VUEPRESS = "VuePress"
    ZENSICAL = "Zensical"
    ZOLA = "Zola"


class _Marker(NamedTuple):
    generator: Generator
    name: str  # a pattern for a file or folder in the site's directory
    pages: tuple[str, ...]  # the folders that hold the pages by default
    pages_setting: str = ""  # the setting that moves them
    holds: str = ""  # a pattern, where other programs use a file of the same name
    further_pages: str = ""  # a pattern for the folders that the config adds


_SCRIPT = r"\.[cm]?[jt]s"
_DATA = r"\.(?:toml|ya?ml|json)"
_HUGO_FOLDER = "config/_default"
_MARKERS = (
    _Marker(Generator.ZOLA, r"(?:config|zola)\.toml", ("content",), holds=r"(?m)^\s*base_url\s*="),
    _Marker(Generator.HUGO, f"hugo{_DATA}|{_HUGO_FOLDER}", ("content",), "contentDir"),
    _Marker(Generator.HUGO, f"config{_DATA}", ("content",), "contentDir", holds=r"(?i)\bbaseURL\b"),
    _Marker(
        Generator.DOCUSAURUS,
        rf"docusaurus\.config{_SCRIPT}",
        ("docs", "blog"),
        further_pages=r"""\bpath: *["'`]((?:\.\./)*(?:\./)?\w[^"'`\n]*)""",
    ),
    _Marker(Generator.MKDOCS, r"mkdocs\.ya?ml", ("docs",), "docs_dir"),
    _Marker(Generator.STARLIGHT, rf"astro\.config{_SCRIPT}", ("src/content/docs",)),
    _Marker(Generator.HEXO, r"_config\.ya?ml", ("source",), "source_dir", holds=r"(?m)^source_dir:"),
    _Marker(Generator.JEKYLL, r"_config\.(?:ya?ml|toml)", ("",), "source"),
    _Marker(Generator.MDBOOK, r"book\.toml", ("src",), "src"),
    _Marker(Generator.VITEPRESS, r"\.vitepress", ("",)),
    _Marker(Generator.ELEVENTY, rf"(?:\.eleventy|eleventy\.config){_SCRIPT}", ("",)),
    _Marker(Generator.VUEPRESS, r"\.vuepress", ("",)),
    _Marker(Generator.ZENSICAL, r"zensical\.toml", ("docs",), "docs_dir"),
    _Marker(Generator.ASTRO, rf"astro\.config{_SCRIPT}", ("src/content", "src/pages")),
    _Marker(Generator.GATSBY, rf"gatsby-config{_SCRIPT}", ("content", "src/pages")),
    _Marker(Generator.QUARTO, r"_quarto\.ya?ml", ("",)),
    _Marker(Generator.SPHINX, r"conf\.py", ("",), holds="myst|recommonmark"),
    _Marker(Generator.DOCSIFY, r"index\.html", ("",), holds=r"\$docsify"),
    _Marker(Generator.OBSIDIAN, r"\.obsidian", ("",)),
)
_ANY_MARKER = "|".join(marker.name for marker in _MARKERS)
_NAMED_FIELD = r"""(?m)\b(?!name\b)\w+["']?[ \t]*[:=][ \t]*["']?(\w+)["']?[ \t\r]*(?:[,}#]|$)"""
_INCLUDE = r"-8<-+[ \t]*\n(?:(?!.*-8<-).*\n){1,100}|(?:-8<-|\{%-? *include |\{\{#include |\{!).*"
_VALUE = r"""(?:"([^"\n]*)"|'([^'\n]*)'|([^#\r\n]*))"""


class Site(NamedTuple):
    generator: Generator
    directory: str  # where its config is
    roots: tuple[str, ...]  # the folders with its pages
    config: str

    @property
    def spaced_fields(self) -> tuple[str, ...]:
        """The fields whose text the generator splits at spaces."""
        return ("tags", "categories") if self.generator is Generator.JEKYLL else ()

    def root_of(self, path: str) -> str | None:
        return next((root for root in self.roots if is_within(path, root)), None)


def is_site(site: Site | None) -> bool:
    """Whether pages are built from the notes. A vault's are only read."""
    return site is not None and site.generator is not Generator.OBSIDIAN


def is_published(field: str, site: Site | None) -> bool:
    """Whether the site makes pages, labels or redirects from the values of this front-matter field."""
    if field.lower().startswith("taxonomies."):
        return True
    if site is None or not is_site(site) or field == SEARCH_FOR:
        return False
    return last_name(field) in (*TAG_FIELDS, *ALIAS_FIELDS, *named_fields(site.config))


def named_fields(config: str) -> list[str]:
    """Return the fields that a config may make a taxonomy of, as Hugo's `keyword = "keywords"` does."""
    return re.findall(_NAMED_FIELD, config.lower())


_INCLUDED: WeakKeyDictionary[Fleet, set[str]] = WeakKeyDictionary()


def included_names(fleet: Fleet) -> set[str]:
    """Return the names of the files that some page pastes in whole, as MkDocs' `--8<--` does."""
    if fleet not in _INCLUDED:
        texts = ("\n".join(fleet.lines(path)) for path in fleet.paths.values())
        includes = "\n".join(include for text in texts for include in re.findall(_INCLUDE, text))
        _INCLUDED[fleet] = set(re.findall(r"""(?<![^/"'\s])[^/"'\s]+\.md""", includes))
    return _INCLUDED[fleet]


_SITES: WeakKeyDictionary[Snapshot, dict[str, Site | None]] = WeakKeyDictionary()


def site_of(files: Snapshot, path: str) -> Site | None:
    """Return the site or vault that this file is a page of."""
    known = _SITES.setdefault(files, {})
    for directory in upwards(parent(path)):
        if directory not in known:
            known[directory] = site_in(files, directory)
        if (site := known[directory]) and site.root_of(path) is not None:
            return site
    return None


def site_in(files: Snapshot, directory: str) -> Site | None:
    """Return the site whose config is in this directory."""
    listing = files.listing(directory)
    names = sorted(filter(re.compile(_ANY_MARKER).fullmatch, (*listing.files, *listing.directories)))
    if files.has_directory(join(directory, _HUGO_FOLDER)):
        names.append(_HUGO_FOLDER)
    for marker in _MARKERS:
        if own := [join(directory, name) for name in names if re.fullmatch(marker.name, name)]:
            config = "\n".join(_config_text(files, path) for path in own)
            roots = tuple(filter(files.has_directory, _page_folders(marker, directory, config)))
            if roots and re.search(marker.holds, config):
                return Site(marker.generator, directory, roots, config)
    return None


def _config_text(files: Snapshot, path: str) -> str:
    if path.endswith(_HUGO_FOLDER):
        return "\n".join(read_text(files, join(path, name)) for name in sorted(files.listing(path).files))
    return read_text(files, path)


def _page_folders(marker: _Marker, directory: str, config: str) -> list[str]:
    """Return the folders of pages that lie in the snapshot, less those inside another."""
    moved = read_setting(config, marker.pages_setting) if marker.pages_setting else None
    further = re.findall(marker.further_pages, config) if marker.further_pages else []
    if marker.generator is Generator.HUGO and re.search(r"(?i)\blanguages\b", config):
        moved, further = None, re.findall(r"""(?i)\bcontentDir["']?\s*[:=]\s*["']?([\w./-]+)""", config)
    folders = dict.fromkeys(
        resolve(directory, name) for name in ([moved] if moved else [*marker.pages, *further])
    )
    return [
        folder
        for folder in folders
        if not is_within(folder, "..")
        and not any(is_within(folder, other) for other in folders if other != folder)
    ]


def read_setting(config: str, name: str) -> str | None:
    """Return a folder's name from TOML, YAML or JSON. No safe loader reads the Python tags of mkdocs.yml."""
    pattern = rf'(?im)(?:^{name}|"{name}")[ \t]*[:=][ \t]*{_VALUE}'
    values = {"".join(groups).strip() for groups in re.findall(pattern, config)}
    # Where each language of a site has its own folder, there is no one answer.
    return values.pop() if len(values) == 1 else None


def read_text(files: Snapshot, path: str) -> str:
    """Return a settings file's text, or nothing if it is missing. Generators read theirs as UTF-8."""
    return files.read(path, MAX_SETTINGS_BYTES).decode("utf-8-sig", "replace") if files.has(path) else ""
