"""Where a Markdown link leads, whether it names a page's file or its URL."""

from __future__ import annotations

import os
import posixpath
import re
from collections.abc import Iterator, Sequence
from functools import cached_property, lru_cache
from itertools import islice

from kbcheck.files.paths import composed, is_within, join, name_of, parent, relative_to, resolve, upwards
from kbcheck.fleet.layout import base_of, is_note_name, without_suffix
from kbcheck.linting.rule import LintContext
from kbcheck.linting.sites import Generator, Site, included_names, named_fields, site_of
from kbcheck.linting.wikilinks import NoteNames, file_named
from kbcheck.note.model import FileLink, Link, Note

_SECTION_PAGE = "_index.md"  # only Hugo and Zola have these
# A hook has a few broken links at most. Past this many, git is asked about all of the fleet's at once.
_ASKED_ONE_BY_ONE = 8
_ON_THE_HOST = r"(?:\.\./)+(?:[^/]+/){0,2}(?:blob|tree|wiki)/"  # as GitHub reads `../../blob/main/a.md`
_ZOLA_ROOT = "@/"
_UNKNOWN_ROOTS = ("@", "~", "$", "\\")  # only the generator's config knows where such a path starts
_TRANSLATIONS = "docusaurus-plugin-content-"  # i18n/LANGUAGE/docusaurus-plugin-content-docs/current/
_MOUNT_TARGET = r"""\btarget["']?\s*[:=]\s*["']?(content\b[^\s"',}]*)"""
_KEEPS_HTML = r"""(?i)\bunsafe["']?\s*[:=]\s*true"""
# With any of these, MkDocs finds pages that a link's own path does not name.
_MKDOCS_PLUGINS = (
    r"(?m)^[ \t-]*(?:\w*-?autolinks|ezlinks|roamlinks|\S*obsidian|i18n|monorepo|multirepo|INHERIT)\b"
)


class LinkedFiles:
    """Follows a link by the rules of Hugo or MkDocs, or else by every reading that fits the tree."""

    def __init__(self, context: LintContext) -> None:
        self._context = context
        self._fleet = context.fleet
        self._files: dict[str, dict[str, str]] = {}
        self._ignored: dict[str, bool] = {}

    def links_in(self, source: str) -> list[FileLink]:
        """Return the links of the note `source` that its site follows."""
        links = self._fleet.note(source).file_links
        site = self._site(source) if any(link.is_ref for link in links) else None
        if not site or site.generator is not Generator.HUGO:
            return [link for link in links if link.form not in ("ref-in-code", "ref-in-comment")]
        # Hugo drops a comment, with its shortcodes, unless it is told to keep raw HTML.
        return [
            link for link in links if link.form != "ref-in-comment" or re.search(_KEEPS_HTML, site.config)
        ]

    def is_url(self, source: str, link: FileLink) -> bool:
        """Whether the link names a page's URL, which no build checks."""
        is_file = is_note_name(link.path) and not link.path.startswith("/")
        return not is_file and not self._strict_site(source, link)

    def resolve(self, source: str, link: FileLink) -> list[str]:
        """Return the file that a link in the note `source` leads to. Only a Hugo `ref` may have several."""
        path, site = self._fleet.paths[source], self._strict_site(source, link)
        if site is None:
            return list(islice(filter(None, map(self._spelt, self._readings(source, link))), 1))
        if link.is_ref:
            return self._refs(site, path).resolve(path, link.path)
        target = resolve(parent(path), link.path + (".html" if link.form == "html" else ""))
        spelt = self._spelt(target)
        is_exact = spelt and composed(spelt) == composed(target) and "\\" not in link.path
        return [spelt] if spelt and is_exact and _stays_inside(site, path, link) else []

    def is_broken(self, source: str, link: FileLink, built: Sequence[str] = ()) -> bool:
        """Whether the link leads to no single file, nor to one that is unseen or in a `built` place."""
        path, site = self._fleet.paths[source], self._strict_site(source, link)
        target = self.from_folder(source, link.path)
        refs = self._refs(site, path) if site and link.is_ref else None
        places = refs.places(path, link.path) if refs else []
        targets = [join(refs.top, place) for place in places] if refs else [target]
        if any(_is_built(other, built) for other in targets):
            return False
        if pages := self.resolve(source, link):
            return len(pages) > 1
        if refs:
            unseen = (self.may_be_unseen(f"{other}.md") for other in targets)
            return not any(map(refs.is_generated, places)) and not any(unseen)
        if site is None:
            has_unknown_root = link.path.startswith(_UNKNOWN_ROOTS) and not link.path.startswith(_ZOLA_ROOT)
            return not has_unknown_root and not self.may_be_unseen(target)
        # The links of a fragment that is not built by itself are read from the page that includes it.
        if "exclude_docs" in site.config and name_of(path) in included_names(self._fleet):
            return False
        return not _stays_inside(site, path, link) or not self.may_be_unseen(target)

    def is_refused_draft(self, source: str, link: FileLink) -> bool:
        """Whether it is a Hugo `ref` from a page that is built to a draft, which is not."""
        site = self._strict_site(source, link)
        if not site or not link.is_ref or "builddrafts" in site.config.lower() or self._is_draft(source):
            return False
        return any(self._is_draft(self._fleet.id_at(page)) for page in self.resolve(source, link))

    def _is_draft(self, note_id: str | None) -> bool:
        fields = self._fleet.note(note_id).fields if note_id in self._fleet.paths else ()
        return any((field.name, field.value) == ("draft", "true") for field in fields)

    def _site(self, source: str) -> Site | None:
        return site_of(self._fleet.snapshot, self._fleet.paths[source])

    def _strict_site(self, source: str, link: FileLink) -> Site | None:
        """Return the site, if its build checks this link by rules that its files alone decide."""
        site = self._site(source)
        if site and site.generator is Generator.HUGO and link.is_ref:
            return None if re.search(_MOUNT_TARGET, site.config) else site
        is_relative_file = not link.path.startswith("/") and (is_note_name(link.path) or link.form == "html")
        if site and site.generator is Generator.MKDOCS and is_relative_file and not link.is_ref:
            return None if re.search(_MKDOCS_PLUGINS, site.config) else site
        return None

    def _refs(self, site: Site, path: str) -> HugoRefs:
        top = site.root_of(path) or ""
        # A language may have a folder of its own, such as `content/fr`.
        language = join(top, relative_to(path, top).partition("/")[0])
        setting = rf"(?i:contentDir)\W+{re.escape(relative_to(language, site.directory))}\b"
        return self._context.shared(
            HugoRefs, language if re.search(setting, site.config) else top, site.config
        )

    def may_be_unseen(self, path: str) -> bool:
        """Whether a file that the snapshot lacks may exist all the same."""
        return self._is_out_of_sight(path) or self._is_ignored(path)

    def from_folder(self, source: str, written: str) -> str:
        return resolve(parent(self._fleet.paths[source]), written)

    def _readings(self, source: str, link: FileLink) -> Iterator[str]:
        """Yield each file that some generator would take the link to mean."""
        fleet, written = self._fleet, link.path
        folder, top = parent(fleet.paths[source]), fleet.bases[base_of(source)].directory
        if written.startswith(_ZOLA_ROOT):
            yield from (resolve(above, written.removeprefix(_ZOLA_ROOT)) for above in upwards(folder))
            return
        yield resolve(folder, written)
        is_bare = not written.startswith(("./", "../"))
        places = [resolve(folder, written)]
        if is_bare:
            # Docusaurus, Jekyll and Obsidian also read a path from the top of the content.
            places += [resolve(above, written) for above in upwards(folder) if "/" in written or above == top]
        if _TRANSLATIONS in folder:
            # A page that is not translated yet falls back to the original.
            site, _, rest = f"/{places[0]}".partition("/i18n/")
            kind, _, page = rest.partition(_TRANSLATIONS)[2].partition("/")
            places.append(join(site.lstrip("/"), join(kind, page.removeprefix("current/"))))
        yield from places
        has_sections = any(fleet.snapshot.has(join(above, _SECTION_PAGE)) for above in upwards(folder))
        own_site = self._site(source)
        is_hugo = link.is_ref or has_sections or (own_site and own_site.generator is Generator.HUGO)
        if is_hugo:
            yield from (page for place in places for page in _hugo_pages(place))
        # Hugo and Obsidian find a note by its name, wherever it is.
        if is_bare and (self._is_vault(top) or (is_hugo and "/" not in written)):
            named = self._context.shared(NoteNames).named(file_named(name_of(written)))
            ending = f"/{written.lower()}"
            yield from (fleet.paths[note_id] for note_id in named if note_id.lower().endswith(ending))

    def _is_vault(self, top: str) -> bool:
        # Many vaults keep this folder out of git.
        absolute = self._fleet.workspace.absolute
        return any(os.path.isdir(absolute(join(above, ".obsidian"))) for above in upwards(top))

    def _spelt(self, path: str) -> str | None:
        """Return the file as the snapshot spells it. Letter case is set aside, as Hugo and Obsidian do."""
        snapshot = self._fleet.snapshot
        if path.startswith(("../", "/")) or "\0" in path:
            return None
        if snapshot.has(path):
            return path
        spelt = ""
        for part in composed(path).lower().split("/"):
            if spelt not in self._files:
                names = [name for names in snapshot.listing(spelt) for name in names]
                self._files[spelt] = {composed(name).lower(): name for name in sorted(names)}
            if part not in self._files[spelt]:
                return None
            spelt = join(spelt, self._files[spelt][part])
        return spelt

    def _is_out_of_sight(self, path: str) -> bool:
        """Whether the file may well exist where this run does not look."""
        fleet, absolute = self._fleet, self._fleet.workspace.absolute
        if path.startswith("/") or "\0" in path:
            return True
        if path.startswith("../"):
            return bool(re.match(_ON_THE_HOST, path)) or os.path.lexists(absolute(path))
        if (note_id := fleet.id_at(path)) and fleet.is_private(note_id):
            return not fleet.workspace.include_private or not os.path.isdir(absolute(parent(path)))
        for place in filter(None, upwards(path)):
            if os.path.islink(absolute(place)) or fleet.snapshot.is_unversioned(place):
                return True
        if (site := site_of(fleet.snapshot, path)) is None:
            return False
        # Hugo fills these places from modules when it builds the site.
        mounts = (mount for mount in re.findall(_MOUNT_TARGET, site.config) if "/" in mount)
        return any(is_within(path, resolve(site.directory, mount)) for mount in mounts)

    def _is_ignored(self, path: str) -> bool:
        """Whether git ignores the page. It is then made when the site is built, or is the author's own."""
        workspace = self._fleet.workspace
        repository = workspace.repository
        if repository is None or any(is_within(path, place) for place in ("..", *workspace.ignored_fleet)):
            return False
        if path not in self._ignored:
            paths = {path, *(self._missing_targets() if len(self._ignored) >= _ASKED_ONE_BY_ONE else ())}
            ignored = repository.ignored_among(paths)
            self._ignored.update((other, other in ignored) for other in paths)
        return self._ignored[path]

    def _missing_targets(self) -> list[str]:
        fleet = self._fleet
        links = ((note_id, link.path) for note_id in fleet.paths for link in fleet.note(note_id).file_links)
        paths = {self.from_folder(*link) for link in links if is_note_name(link[1])}
        inside = (path for path in paths if not is_within(path, ".."))
        return [path for path in inside if not self._spelt(path) and not self._is_out_of_sight(path)]


def files_reached(context: LintContext, source: str, link: Link | FileLink) -> list[str]:
    """Return the paths that a link of either kind, in the note `source`, leads to."""
    if isinstance(link, FileLink):
        return context.shared(LinkedFiles).resolve(source, link)
    return [context.fleet.paths[other] for other in context.shared(NoteNames).resolve(source, link.target)]


def has_link(note: Note, link: Link | FileLink) -> bool:
    """Whether the note has a link with the same target, on whichever line."""
    if isinstance(link, FileLink):
        return any(other.path == link.path for other in note.file_links)
    return any(other.target == link.target for other in note.links)


def relative_link(target: str, folder: str, with_dot: bool = False) -> str:
    text = posixpath.relpath(f"/{target}", f"/{folder}")
    return f"./{text}" if with_dot and not text.startswith("../") else text


def _stays_inside(site: Site, path: str, link: FileLink) -> bool:
    return not is_within(resolve(relative_to(parent(path), site.root_of(path) or ""), link.path), "..")


_HUGO_CONTENT = r"(?i)\.(?:md|mdown|markdown|html?|adoc|asciidoc|org|rst|pandoc|pdc)$"
_CONTENT_ADAPTER = "_content.gotmpl"


class HugoRefs:
    """The pages under `top`, by the places that `ref` and `relref` know: `guide/dns`, or "" for the home."""

    def __init__(self, context: LintContext, top: str, config: str) -> None:
        self.top = top
        self._generated = {"tags", "categories", *named_fields(config)}  # taxonomies have pages and no files
        snapshot = context.fleet.snapshot
        # The home and each folder at the top are pages even with no file of their own.
        self._pages = {_slug(name): join(top, name) for name in ("", *snapshot.listing(top).directories)}
        bundles: set[str] = set()
        for folder, names in snapshot.walk(top, lambda folder: parent(folder) not in bundles):
            pages = [name for name in names if re.search(_HUGO_CONTENT, name)]
            if folder != top and (own := [name for name in pages if name.startswith("index.")]):
                pages = own  # the other files of a bundle are its resources
                bundles.add(folder)
            if _CONTENT_ADAPTER in names:
                self._generated.add(_slug(relative_to(folder, top)))
            for name in sorted(pages, key=len, reverse=True):
                path = join(folder, name)
                self._pages.update(dict.fromkeys(_hugo_places(relative_to(path, top)), path))
        self._by_name: dict[str, list[str]] = {}
        for place, path in self._pages.items():
            self._by_name.setdefault(name_of(place), []).append(path)

    def resolve(self, path: str, written: str) -> list[str]:
        """Return the page that a `ref` in the file at `path` names, or all that have its bare name."""
        for place in self.places(path, written):
            if place in self._pages:
                return [self._pages[place]]
        return [] if "/" in written else sorted(self._by_name.get(_hugo_places(written)[0], []))

    def places(self, path: str, written: str) -> list[str]:
        """Return the places that Hugo tries, in its order."""
        folder = relative_to(parent(path), self.top)
        is_file = is_note_name(written)
        # A bundle is one page of the folder above it.
        beside = parent(folder) if name_of(path).startswith("index.") else folder
        if written.startswith("/"):
            starts = [""]
        elif written.startswith("../"):
            starts = [folder if is_file else beside]
        else:
            starts = [beside, folder] if is_file else [beside]
            if not written.startswith("./"):
                starts.append("")
        targets = (posixpath.normpath(f"/{join(start, written).lstrip('/')}")[1:] for start in starts)
        return [place for target in targets for place in _hugo_places(target)]

    def is_generated(self, place: str) -> bool:
        return any(is_within(place, folder) for folder in self._generated)


def _hugo_places(path: str) -> list[str]:
    """Return the place of a file, and then its place if the last part of its name is a language."""
    page = _slug(re.sub(_HUGO_CONTENT, "", path))
    pages = dict.fromkeys((page, re.sub(rf"\.{_LANGUAGE}$", "", page)))
    return [parent(page) if name_of(page) in ("index", "_index") else page for page in pages]


def _slug(text: str) -> str:
    return composed(text).lower().replace(" ", "-")


def _hugo_pages(path: str) -> Iterator[str]:
    """Yield `dns.md`, `dns/index.md` and `dns/_index.md`, which Hugo takes for one page."""
    page = without_suffix(path)
    if name_of(page) in ("index", "_index"):
        page = parent(page)
    yield from (f"{page}.md", join(page, "index.md"), join(page, _SECTION_PAGE))


# A site's URLs mostly follow its files, but its build adds pages too. So such a link is judged only if
# it points into a folder that is there, and is broken only if no reading of it finds a page.
_INDEX_PAGES = ("index", "_index", "readme")
_STATIC_FOLDERS = ("static", "public")
_URL_FIELDS = ("slug", "id", "url", "permalink", "path")
_LANGUAGE = r"[a-z]{2}(?:[-_][A-Za-z]{2,4})?"
_ORDER_OR_DATE = r"^(?:_|\d+[-_.]+)+"


def _is_built(path: str, built: Sequence[str]) -> bool:
    return any(is_within(without_suffix(path), without_suffix(place)) for place in built)


def page_of(path: str) -> str:
    """Return `guide/dns` for `guide/dns.md` and for `guide/dns/index.md`."""
    page = without_suffix(path)
    return parent(page) if _spelling(name_of(page)).partition(".")[0] in _INDEX_PAGES else page


def page_name(path: str) -> str:
    return name_of(page_of(path))


def url_names(name: str) -> tuple[str, str]:
    """Return the name as a URL has it: as it stands, and without its number, date or language."""
    plain = _spelling(name)
    return plain, re.sub(rf"{_ORDER_OR_DATE}|\.{_LANGUAGE}$", "", plain)


@lru_cache(maxsize=4096)
def _spelling(name: str) -> str:
    return "-".join(without_suffix(composed(name)).lower().removesuffix(".html").split())


class PageUrls:
    """Follows a link that names a page's URL."""

    def __init__(self, context: LintContext) -> None:
        self._fleet = context.fleet
        self._files = context.shared(LinkedFiles)
        self._folders: dict[str, dict[str, list[str]]] = {}

    def resolve(self, path: str, written: str) -> str | None:
        """Return the file or folder that a link in the file at `path` leads to."""
        for folder, rest in _url_starts(path, written):
            if pages := self._at(page_of(resolve(folder, rest))):
                return pages[0]
        name = _spelling(page_name(written))
        # Hugo's `ref`, Jekyll's `post_url` and wikis find a page by its name, wherever it is.
        is_a_name = "/" not in written or re.match(r"\d{4}-\d\d-\d\d-", name)
        return (self._by_name.get(name) if is_a_name else None) or self._by_declared_name.get(name)

    def missing_page(self, source: str, written: str, built: Sequence[str] = ()) -> str | None:
        """Return where the page of a broken link in the note `source` would be, without the extension."""
        path = self._fleet.paths[source]
        page = None if written.startswith(_UNKNOWN_ROOTS) else self._expected_page(path, written)
        # A link that finds no file has every note read for the URL that it gives itself, so that comes last.
        if page is None or _is_built(page, built) or self.resolve(path, written) is not None:
            return None
        return None if any(self._files.may_be_unseen(page + end) for end in (".md", ".mdx")) else page

    def _expected_page(self, path: str, written: str) -> str | None:
        for folder, rest in _url_starts(path, written):
            is_top_level = written.startswith("/") and "/" not in rest and not is_note_name(rest)
            place = without_suffix(resolve(folder, rest))
            if not is_top_level:  # where sites put `/tags/`, `/search/` and the like
                for directory in filter(self._fleet.snapshot.has_directory, self._at(parent(place))):
                    return join(directory, name_of(place))
        return None

    def _at(self, place: str) -> list[str]:
        """Return what has this URL, files before folders."""
        paths = [""]
        for part in filter(None, place.split("/")):
            paths = [child for folder in paths for child in self._children(folder).get(_spelling(part), ())]
        return paths

    def _children(self, folder: str) -> dict[str, list[str]]:
        if folder not in self._folders:
            children = self._folders[folder] = {}
            if self._fleet.snapshot.has_directory(folder):
                files, directories = self._fleet.snapshot.listing(folder)
                for name in (*sorted(files), *sorted(directories)):
                    for spelling in set(url_names(name)):
                        children.setdefault(spelling, []).append(join(folder, name))
        return self._folders[folder]

    @cached_property
    def _by_name(self) -> dict[str, str]:
        return {name: path for path in self._fleet.paths.values() for name in url_names(page_name(path))}

    @cached_property
    def _by_declared_name(self) -> dict[str, str]:
        """The pages by the last part of each URL that a page gives itself. Generators differ on the rest."""
        pages = {}
        for note_id, path in self._fleet.paths.items():
            note = self._fleet.note(note_id)
            declared = [field.value for field in note.fields if field.name.lower() in _URL_FIELDS]
            for url in (*declared, *note.aliases):
                pages[_spelling(name_of(url.rstrip("/")))] = path
        return pages


def _url_starts(path: str, written: str) -> Iterator[tuple[str, str]]:
    """Yield each folder that a link in the file at `path` may start from, with the rest of the link."""
    folder = parent(path)
    if not written.startswith("/"):
        yield folder, written
        yield without_suffix(path), written  # `guide/dns.md` is served as `guide/dns/`
        if not written.startswith("."):
            yield from ((above, written) for above in upwards(parent(folder)))
        return
    # A page that is not translated yet falls back to the original.
    for rest in dict.fromkeys((written[1:], re.sub(f"^{_LANGUAGE}/", "", written[1:]))):
        for above in upwards(folder):
            yield from ((join(above, static), rest) for static in ("", *_STATIC_FOLDERS))


def url_spellings(written: str, before: tuple[str, str], after: tuple[str, str]) -> Iterator[str]:
    """Yield ways to write a moved link. `before` and `after` hold the linking file and the linked one."""
    old, new, path = page_of(before[1]), page_of(after[1]), after[0]
    for folder, rest in _url_starts(before[0], written):
        url = page_of(resolve(folder, rest))
        if not _is_url_of(url, old):
            continue
        if written.startswith("/"):
            opening = written.removesuffix(rest)
            text = relative_to(new, folder) if is_within(new, folder) else ""
        else:
            start = without_suffix(path) if folder == without_suffix(before[0]) else parent(path)
            opening, text = "", relative_link(new, start, written.startswith("./"))
        # A site that left the old path's numbers and capitals out of its URL does so with the new one.
        text = text if url == old else "/".join(url_names(part)[1] for part in text.split("/"))
        yield opening + text + written.removeprefix(without_suffix(written))
    if "/" not in written:
        yield name_of(new)


def _is_url_of(url: str, page: str) -> bool:
    parts, names = url.split("/"), page.split("/")
    return len(parts) == len(names) and all(
        _spelling(part) in url_names(name) for part, name in zip(parts, names, strict=True)
    )
