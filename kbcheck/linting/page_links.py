"""Where a Markdown link leads, whether it names a page's file or its URL."""

from __future__ import annotations

import os
import posixpath
import re
from collections.abc import Iterator, Sequence
from functools import cached_property, lru_cache

from kbcheck.files.git import split_records
from kbcheck.files.paths import composed, is_within, join, name_of, parent, relative_to, resolve, upwards
from kbcheck.fleet.layout import base_of, first_folder, is_note_name, without_suffix
from kbcheck.linting.rule import LintContext
from kbcheck.linting.wikilinks import TEMPLATE_FOLDERS, NoteNames, file_named

# Site generators disagree on this, and a tree seldom says which one builds it. So a link is broken
# only if none of the readings that fit the tree finds a file.
_SECTION_PAGE = "_index.md"  # only Hugo and Zola have these
# A hook has a few broken links at most. Past this many, git is asked about all of the fleet's at once.
_ASKED_ONE_BY_ONE = 8
_ON_THE_HOST = r"(?:\.\./)+(?:[^/]+/){0,2}(?:blob|tree|wiki)/"  # as GitHub reads `../../blob/main/a.md`
_ZOLA_ROOT = "@/"
_TRANSLATIONS = "docusaurus-plugin-content-"  # i18n/LANGUAGE/docusaurus-plugin-content-docs/current/
_HUGO_CONFIGS = [
    f"{name}.{suffix}"
    for name in ("hugo", "config", "config/_default/hugo", "config/_default/config", "config/_default/module")
    for suffix in ("toml", "yaml", "yml", "json")
]
_MOUNT_TARGET = r"""\btarget["']?\s*[:=]\s*["']?(content/[^\s"',}]+)"""


class LinkedFiles:
    def __init__(self, fleet_view: LintContext) -> None:
        self._fleet_view = fleet_view
        self._fleet = fleet_view.fleet
        self._files: dict[str, dict[str, str]] = {}
        self._ignored: dict[str, bool] = {}

    def resolve(self, source: str, written: str) -> str | None:
        """The path of the file that a link in the note `source` leads to."""
        found = (self._spelt(path) for path in self._readings(source, written))
        return next(filter(None, found), None)

    def is_broken(self, source: str, written: str) -> bool:
        if written.startswith(("/", "\\", "@", "~", "$")) and not written.startswith(_ZOLA_ROOT):
            return False  # from a root that only the generator's config knows
        if first_folder(source).lower() in TEMPLATE_FOLDERS or self.resolve(source, written):
            return False
        return not self.may_be_unseen(self.from_folder(source, written))

    def may_be_unseen(self, path: str) -> bool:
        return self._is_out_of_sight(path) or self._is_ignored(path)

    def from_folder(self, source: str, written: str) -> str:
        return resolve(parent(self._fleet.paths[source]), written)

    def _readings(self, source: str, written: str) -> Iterator[str]:
        fleet = self._fleet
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
        is_hugo = any(fleet.snapshot.has(join(above, _SECTION_PAGE)) for above in upwards(folder))
        if is_hugo:
            yield from (page for place in places for page in _hugo_pages(place))
        # Hugo and Obsidian find a note by its name, wherever it is.
        if is_bare and (self._is_vault(top) or (is_hugo and "/" not in written)):
            named = self._fleet_view.shared(NoteNames).named(file_named(name_of(written)))
            ending = f"/{written.lower()}"
            yield from (fleet.paths[note_id] for note_id in named if note_id.lower().endswith(ending))

    def _is_vault(self, top: str) -> bool:
        # Many vaults keep this folder out of git.
        absolute = self._fleet.workspace.absolute
        return any(os.path.isdir(absolute(join(above, ".obsidian"))) for above in upwards(top))

    def _spelt(self, path: str) -> str | None:
        """The file as the snapshot spells it. Letter case is set aside, as Hugo and Obsidian do."""
        snapshot = self._fleet.snapshot
        if path.startswith(("../", "/")) or "\0" in path:
            return None
        if snapshot.has(path):
            return path
        found = ""
        for part in path.lower().split("/"):
            if found not in self._files:
                names = [name for names in snapshot.listing(found) for name in names]
                self._files[found] = {composed(name).lower(): name for name in sorted(names)}
            if part not in self._files[found]:
                return None
            found = join(found, self._files[found][part])
        return found

    def _is_out_of_sight(self, path: str) -> bool:
        """Whether the file may well exist where this run does not look."""
        fleet = self._fleet
        if path.startswith("/") or "\0" in path:
            return True
        if path.startswith("../"):
            return bool(re.match(_ON_THE_HOST, path)) or os.path.lexists(fleet.workspace.absolute(path))
        if (note_id := fleet.id_at(path)) and fleet.is_private(note_id):
            return not (
                fleet.workspace.include_private and os.path.isdir(fleet.workspace.absolute(parent(path)))
            )
        for place in filter(None, upwards(path)):
            if os.path.islink(fleet.workspace.absolute(place)) or fleet.snapshot.is_unversioned(place):
                return True
        return any(is_within(path, place) for place in self._fleet_view.shared(_hugo_mounts))

    def _is_ignored(self, path: str) -> bool:
        """A page that git ignores is made when the site is built, or is the author's own."""
        workspace = self._fleet.workspace
        repository = workspace.repository
        if repository is None or any(is_within(path, place) for place in ("..", *workspace.ignored_fleet)):
            return False
        if path not in self._ignored:
            paths = {path, *(self._missing_targets() if len(self._ignored) >= _ASKED_ONE_BY_ONE else ())}
            asked = "".join(f"./{one}\0" for one in paths).encode("utf-8", "surrogateescape")
            answer = repository.run("check-ignore", "--no-index", "-z", "--stdin", stdin=asked, allow=(0, 1))
            ignored = set(split_records(answer))
            self._ignored.update((one, f"./{one}" in ignored) for one in paths)
        return self._ignored[path]

    def _missing_targets(self) -> list[str]:
        fleet = self._fleet
        links = ((note_id, link.path) for note_id in fleet.paths for link in fleet.note(note_id).file_links)
        paths = {self.from_folder(*link) for link in links if is_note_name(link[1])}
        inside = (path for path in paths if not is_within(path, ".."))
        return [path for path in inside if not self._spelt(path) and not self._is_out_of_sight(path)]


def relative_link(target: str, folder: str, with_dot: bool = False) -> str:
    text = posixpath.relpath(f"/{target}", f"/{folder}")
    return f"./{text}" if with_dot and not text.startswith("../") else text


def _hugo_mounts(fleet_view: LintContext) -> list[str]:
    """The places that Hugo fills from modules when it builds the site."""
    fleet = fleet_view.fleet
    return [
        resolve(site, target)
        for site in upwards(fleet.root)
        for config in _HUGO_CONFIGS
        if fleet.snapshot.has(path := join(site, config))
        for target in re.findall(_MOUNT_TARGET, "\n".join(fleet.lines(path)))
    ]


def _hugo_pages(path: str) -> Iterator[str]:
    """Hugo takes `dns.md`, `dns/index.md` and `dns/_index.md` for one page."""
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


def is_url(written: str) -> bool:
    return written.startswith("/") or not is_note_name(written)


def is_built(path: str, built: Sequence[str]) -> bool:
    return any(is_within(without_suffix(path), without_suffix(place)) for place in built)


def page_of(path: str) -> str:
    """`guide/dns` for `guide/dns.md` and for `guide/dns/index.md`."""
    page = without_suffix(path)
    return parent(page) if _spelling(name_of(page)).partition(".")[0] in _INDEX_PAGES else page


def url_names(name: str) -> tuple[str, str]:
    """What a file or a folder is called in a URL: as it stands, and without its number, date or language."""
    plain = _spelling(name)
    return plain, re.sub(rf"{_ORDER_OR_DATE}|\.{_LANGUAGE}$", "", plain)


@lru_cache(maxsize=4096)
def _spelling(name: str) -> str:
    return "-".join(without_suffix(composed(name)).lower().removesuffix(".html").split())


class PageUrls:
    def __init__(self, fleet_view: LintContext) -> None:
        self._fleet = fleet_view.fleet
        self._files = fleet_view.shared(LinkedFiles)
        self._folders: dict[str, dict[str, list[str]]] = {}

    def resolve(self, path: str, written: str) -> str | None:
        """The file or folder that a link in the file at `path` leads to."""
        for folder, rest in _readings(path, written):
            if found := self._at(page_of(resolve(folder, rest))):
                return found[0]
        name = _spelling(name_of(page_of(written)))
        # Hugo's `ref`, Jekyll's `post_url` and wikis find a page by its name, wherever it is.
        is_a_name = "/" not in written or re.match(r"\d{4}-\d\d-\d\d-", name)
        return (self._by_name.get(name) if is_a_name else None) or self._by_declared_name.get(name)

    def missing_page(self, source: str, written: str, built: Sequence[str] = ()) -> str | None:
        """If a link in the note `source` is broken: where its page would be, without the extension."""
        path = self._fleet.paths[source]
        page = None if written.startswith(("@", "~", "$", "\\")) else self._expected_page(path, written)
        # A link that finds no file has every note read for the URL that it gives itself, so that comes last.
        if page is None or is_built(page, built) or self.resolve(path, written) is not None:
            return None
        return None if any(self._files.may_be_unseen(page + end) for end in (".md", ".mdx")) else page

    def _expected_page(self, path: str, written: str) -> str | None:
        for folder, rest in _readings(path, written):
            is_top_level = written.startswith("/") and "/" not in rest and not is_note_name(rest)
            place = without_suffix(resolve(folder, rest))
            if not is_top_level:  # where sites put `/tags/`, `/search/` and the like
                for found in filter(self._fleet.snapshot.has_directory, self._at(parent(place))):
                    return join(found, name_of(place))
        return None

    def _at(self, place: str) -> list[str]:
        """Files before folders."""
        found = [""]
        for part in place.split("/") if place else ():
            found = [child for folder in found for child in self._children(folder).get(_spelling(part), ())]
        return found

    def _children(self, folder: str) -> dict[str, list[str]]:
        if folder not in self._folders:
            children = self._folders[folder] = {}
            if self._fleet.snapshot.has_directory(folder):
                for name in (
                    name for names in self._fleet.snapshot.listing(folder) for name in sorted(names)
                ):
                    for spelling in set(url_names(name)):
                        children.setdefault(spelling, []).append(join(folder, name))
        return self._folders[folder]

    @cached_property
    def _by_name(self) -> dict[str, str]:
        return {
            name: path for path in self._fleet.paths.values() for name in url_names(name_of(page_of(path)))
        }

    @cached_property
    def _by_declared_name(self) -> dict[str, str]:
        """By the last part of each URL that a page gives itself. Generators differ on the rest."""
        found = {}
        for note_id, path in self._fleet.paths.items():
            note = self._fleet.note(note_id)
            declared = [field.value for field in note.fields if field.name.lower() in _URL_FIELDS]
            for url in (*declared, *note.aliases):
                found[_spelling(name_of(url.rstrip("/")))] = path
        return found


def _readings(path: str, written: str) -> Iterator[tuple[str, str]]:
    """Each folder that a link in the file at `path` may start from, with the rest of the link."""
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
    """Ways to write a link after a move. `before` and `after` hold the linking file and the linked one."""
    old, new, path = page_of(before[1]), page_of(after[1]), after[0]
    for folder, rest in _readings(before[0], written):
        url = page_of(resolve(folder, rest))
        if not _is_url_of(url, old):
            continue
        if written.startswith("/"):
            opening, text = (
                written.removesuffix(rest),
                relative_to(new, folder) if is_within(new, folder) else "",
            )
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
