"""Where a Markdown link such as `[see](../dns.md)` leads.

Site generators disagree on this, and a tree seldom says which one builds it. So a link is broken
only if none of the readings that fit the tree finds a file.
"""

from __future__ import annotations

import os
import posixpath
import re
from collections.abc import Iterator

from kbcheck.files.git import split_records
from kbcheck.files.paths import composed, is_within, join, name_of, parent, resolve, upwards
from kbcheck.fleet.ids import base_of, first_folder, is_note_name, without_suffix
from kbcheck.linting.lookups.links import TEMPLATE_FOLDERS, NoteNames, file_named
from kbcheck.linting.rule import FleetView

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
    def __init__(self, fleet_view: FleetView) -> None:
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


def _hugo_mounts(fleet_view: FleetView) -> list[str]:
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
