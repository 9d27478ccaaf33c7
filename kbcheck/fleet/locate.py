"""Which fleet a path belongs to, which fleets a directory holds, and which bases a run leaves out."""

import os
from contextlib import suppress
from functools import cached_property

from kbcheck.errors import ConfigError, UsageError
from kbcheck.files.paths import composed, is_within, join, name_of, parent, resolve, upwards
from kbcheck.files.snapshot import Snapshot
from kbcheck.fleet.fleet import Fleet
from kbcheck.fleet.layout import (
    AGENT_CARD,
    AGENTS_FOLDER,
    MANIFEST,
    MAP_NAMES,
    PRIVATE_BASE,
    attached_bases,
    children,
    is_base,
    is_deliberate,
    is_one_site,
    is_walked,
    notes_beside,
    own_bases,
    read_pairs,
)
from kbcheck.fleet.settings import CONFIG_NAME
from kbcheck.fleet.workspace import Workspace

_OBSIDIAN_VAULT = ".obsidian"

_LINK = "it is a symbolic link, which is never followed; `attach` its real path in fleet.txt"
_NESTED = "it is a submodule or another repository; add --all"
_ABSENT = "it is attached, but is missing or is not held by this repository"


class Locator:
    """Finds fleets' roots in one snapshot. With `lenient`, a faulty config counts as an empty one."""

    def __init__(self, workspace: Workspace, snapshot: Snapshot, lenient: bool = False) -> None:
        self._workspace = workspace
        self._snapshot = snapshot
        self._lenient = lenient
        self._near: dict[tuple[str, bool], list[str]] = {}

    def roots_near(self, path: str, is_directory: bool) -> list[str]:
        """Return the fleets that hold the path or lie under it. Other Markdown is in none."""
        directory = path if is_directory else parent(path)
        if (directory, is_directory) not in self._near:
            find = self._in_repository if self._workspace.repository else self._outside_repository
            self._near[directory, is_directory] = find(directory, is_directory)
        return self._near[directory, is_directory]

    def roots_under(self, top: str) -> list[str]:
        """Return the fleets at or under the directory. Empty for a plain tree with no config."""
        roots, configured, sites, pending = [], [], [], [top]
        while pending:
            directory = pending.pop()
            is_configured = self._snapshot.has(join(directory, CONFIG_NAME))
            if (directory == top or is_configured) and (declared := self._declared_roots(directory, top)):
                roots += declared
                continue
            if is_configured or directory == top:
                sites.append(directory)
            bases = self._bases_if_root(directory, directory == top)
            if bases is not None:
                roots.append(directory)
            elif is_configured or self._snapshot.has(join(directory, MANIFEST)):
                configured.append(directory)
            if bases != [directory]:
                pending += self._unclaimed(directory, bases)
        attached = {base for root in roots for base in self._attached(root) if base != root}
        roots = [root for root in roots if not attached.issuperset(own_bases(self._snapshot, root) or [root])]
        for directory in sites:
            inside = [root for root in roots if is_within(root, directory)]
            if inside and self._is_one_site(directory, inside):
                roots = [directory, *(root for root in roots if root not in inside)]
        for directory in sorted(configured, key=len):
            if not any(is_within(root, directory) for root in roots):
                roots.append(directory)
        return sorted(set(roots))

    def holds_fleet(self, directory: str) -> bool:
        return (
            self._snapshot.has(join(directory, MANIFEST)) or self._bases_if_root(directory, False) is not None
        )

    def roots_meant(self, path: str, is_directory: bool) -> list[str]:
        """Return the fleets that a user means from this path, which may be beside them or hold gold."""
        around = (self.roots_near(above, True) for above in upwards(parent(path)))
        roots = self.roots_near(path, is_directory) or next(filter(None, around), [])
        if not is_directory or any(is_within(path, base) for root in roots for base in self._bases(root)):
            return roots
        elsewhere = self._repository_roots if self._workspace.repository else []
        return [*filter(self._is_deliberate, roots)] or [*filter(self._is_deliberate, elsewhere)] or roots

    def _is_deliberate(self, root: str) -> bool:
        return is_deliberate(self._snapshot, root, self._bases(root))

    def _is_one_site(self, top: str, roots: list[str]) -> bool:
        """Tell whether the fleets under the directory are only folders of one site or vault."""
        if any(self._is_deliberate(root) or (root != top and self._marks_root(root)) for root in roots):
            return False
        try:
            settings = self._workspace.settings(self._snapshot, top)
        except ConfigError:  # reported when that fleet is opened
            return False
        bases = [base for root in roots for base in own_bases(self._snapshot, root) or [root]]
        return is_one_site(self._snapshot, top, bases, settings)

    @cached_property
    def _repository_roots(self) -> list[str]:
        return self.roots_under("")

    def _in_repository(self, directory: str, is_directory: bool) -> list[str]:
        if is_directory and directory and self._snapshot.has(join(directory, MANIFEST)):
            return self.roots_under(directory)
        known = self._repository_roots
        near = [root for root in known if self._is_near(root, directory, is_directory)]
        if is_directory and not any(is_within(root, directory) for root in near):
            is_in_base = any(is_within(directory, base) for root in near for base in self._bases(root))
            # Asked for by name, a fleet counts even where a search would not look.
            if not is_in_base and (hidden := self._undeclared_roots_under(directory)):
                return hidden
        return near if known else [""]

    def _undeclared_roots_under(self, directory: str) -> list[str]:
        return [root for root in self.roots_under(directory) if is_within(root, directory)]

    def _outside_repository(self, directory: str, is_directory: bool) -> list[str]:
        if declared := self._declared_roots(directory, directory):
            return [root for root in declared if self._is_near(root, directory, is_directory)]
        if (base := self._enclosing_base(directory)) is not None:
            if self._marks_root(base):
                return [base]
            holder = parent(base)
            is_agents_folder = name_of(holder) == AGENTS_FOLDER and not self._marks_root(holder)
            return [parent(holder) if is_agents_folder else holder]
        if is_directory and (roots := self.roots_under(directory)):
            return roots
        for above in upwards(directory):
            if self._marks_root(above):
                return [
                    root for root in self.roots_under(above) if self._is_near(root, directory, is_directory)
                ]
            if _OBSIDIAN_VAULT in self._snapshot.listing(above).directories:
                return [above]
        return [directory]

    def _enclosing_base(self, directory: str) -> str | None:
        """Return the nearest agent, else the outermost map, since a base's folders may have `INDEX.md`."""
        outermost = None
        for above in upwards(directory):
            if self._snapshot.has(join(above, AGENT_CARD)):
                return above
            if is_base(self._snapshot, above):
                outermost = above
            if self._marks_root(above):
                break
        return outermost

    def _marks_root(self, directory: str) -> bool:
        files = self._snapshot.listing(directory).files
        return MANIFEST in files or CONFIG_NAME in files

    def _is_near(self, root: str, directory: str, is_directory: bool) -> bool:
        return any(
            is_within(directory, place) or (is_directory and is_within(place, directory))
            for place in (root, *self._attached(root))
        )

    def _bases(self, root: str) -> list[str]:
        own = own_bases(self._snapshot, root)
        if own and not is_deliberate(self._snapshot, root, own):
            with suppress(ConfigError):
                if is_one_site(self._snapshot, root, own, self._workspace.settings(self._snapshot, root)):
                    return [root]
        return [*own, *self._attached(root)] or [root]

    def _attached(self, root: str) -> list[str]:
        try:
            manifest = read_pairs(self._snapshot, join(root, MANIFEST))
        except ConfigError:  # reported when that fleet is opened
            return []
        return [directory for directory, _ in attached_bases(manifest, root, self._workspace.anchor)]

    def _declared_roots(self, directory: str, top: str) -> list[str]:
        try:
            settings = self._workspace.settings(self._snapshot, directory)
        except ConfigError:
            if directory == top and not self._lenient:
                raise
            return []
        if self._workspace.config is not None and directory != top:
            return []
        roots = [resolve(settings.directory, root) for root in settings.roots]
        for at, root in enumerate(roots):
            if not self._snapshot.has_directory(root) and not self._lenient:
                reason = f"the root `{settings.roots[at]}` is not a directory here; correct it or remove it"
                raise ConfigError(settings.path or CONFIG_NAME, settings.lines.get(f"roots.{at}"), reason)
        return roots

    def _bases_if_root(self, directory: str, is_top: bool) -> list[str] | None:
        """Return the directory's bases if it is a fleet's root, else None."""
        snapshot = self._snapshot
        has_manifest = snapshot.has(join(directory, MANIFEST))
        bases = own_bases(snapshot, directory)
        if bases == [directory] or (has_manifest and (bases or self._attached(directory))):
            return bases
        if snapshot.has(join(directory, f"{AGENTS_FOLDER}/{MANIFEST}")):
            return None
        # Deep in a tree, a folder that happens to be called `fleet` needs a marker to be believed.
        if not bases or not (is_top or any(is_base(snapshot, base) for base in bases)):
            return None
        return None if not self._marks_root(directory) and all(map(self._marks_root, bases)) else bases

    def _unclaimed(self, directory: str, bases: list[str] | None) -> list[str]:
        inside = [child for child in children(self._snapshot, directory) if is_walked(child)]
        if bases is None:
            return inside
        claimed = {join(directory, AGENTS_FOLDER), *self._attached(directory)}
        return [child for child in inside if child not in claimed and not is_base(self._snapshot, child)]


def open_fleet(workspace: Workspace, root: str | None, near: str = ".") -> Fleet:
    """Return the one fleet on disk that a question or an eval is about.

    A given `root` is taken as `kb` takes it, so a base stands alone. With none, it is the fleet at `near`.
    """
    if root is not None and not os.path.isdir(root):
        raise UsageError(f"{root}: not a directory")
    path = workspace.relative(near if root is None else root)
    snapshot = workspace.working_tree([path])
    locator = Locator(workspace, snapshot)
    if root is None:
        roots = locator.roots_meant(path, os.path.isdir(near))
        holding = [outer for outer in roots if is_within(path, outer)]
        roots = [max(holding, key=len)] if holding else roots
    else:
        roots = [inner for inner in locator.roots_under(path) if is_within(inner, path)]
        roots = [path] if path in roots or not roots else roots
    if not roots:
        raise UsageError(f"{workspace.shown(path)} is in no fleet; name the fleet's directory")
    if len(roots) > 1:
        names = ", ".join(map(workspace.shown, roots))
        raise UsageError(f"there are {len(roots)} fleets here; name one of them: {names}")
    return _opened(workspace, snapshot, roots[0])


def open_fleets(workspace: Workspace, near: str) -> list[Fleet]:
    """Return every fleet on disk that holds the path or lies under it."""
    path = workspace.relative(near)
    snapshot = workspace.working_tree([path])
    roots = Locator(workspace, snapshot).roots_near(path, os.path.isdir(near))
    if not roots:
        raise UsageError(f"{workspace.shown(path)} is in no fleet; name the fleet's directory")
    return [_opened(workspace, snapshot, root) for root in roots]


def _opened(workspace: Workspace, snapshot: Snapshot, root: str) -> Fleet:
    fleet = Fleet.open(workspace, snapshot, root)
    # A faulty fleet.txt is reported by whoever goes on to read the fleet.
    with suppress(ConfigError):
        notice_left_out(fleet)
    return fleet


def bases_left_out(fleet: Fleet) -> dict[str, str]:
    """Return why each base that the run does not read is left out, by its name."""
    is_all = fleet.workspace.include_private
    reasons = dict.fromkeys(fleet.layout.absent, _ABSENT + ("" if is_all else "; see --all"))
    if not is_base(fleet.snapshot, fleet.root):
        with suppress(OSError):
            reasons.update(_unentered(fleet))
    return {
        name: reason
        for name, reason in sorted(reasons.items())
        if name not in fleet.bases
        and name.lower() not in fleet.layout.disabled
        and (is_all or name.lower() != PRIVATE_BASE)
    }


def notice_left_out(fleet: Fleet) -> None:
    workspace = fleet.workspace
    for name, reason in bases_left_out(fleet).items():
        workspace.notice(f"the base `{name}` is left out: {reason}")
    for directory in _unmarked_bases(fleet):
        workspace.notice(
            f"{workspace.shown(directory)} has a knowledge folder but no {AGENT_CARD}, so it is not read"
        )
    _notice_notes_beside(fleet)
    for name in fleet.layout.disabled_in_vain:
        manifest = workspace.shown(join(fleet.root, MANIFEST))
        workspace.notice(f"{manifest}: `disable = {name}` names no base here; write one name alone on a line")


def _notice_notes_beside(fleet: Fleet) -> None:
    """Say so if a stray `INDEX.md` makes its folder a base, and every other note no part of the fleet."""
    snapshot, shown = fleet.snapshot, fleet.workspace.shown
    bases = [base.directory for base in fleet.bases.values()]
    if not bases or fleet.settings.roots or is_deliberate(snapshot, fleet.root, bases):
        return
    top = fleet.settings.directory
    if is_within(fleet.root, top) and (beside := list(notes_beside(snapshot, top, bases))):
        base = next(iter(fleet.bases.values()))
        marker = join(base.directory, base.map_name) if base.map_name else join(fleet.root, AGENTS_FOLDER)
        others = f" and {len(beside) - 1:,} more" if len(beside) > 1 else ""
        fleet.workspace.notice(
            f"{shown(marker)} makes {shown(base.directory)} a base, so Markdown outside the bases is not "
            f"checked: {shown(beside[0])}{others}. To check it too, rename {shown(marker)}. "
            f"If this is meant, add an empty {shown(join(fleet.root, MANIFEST))}"
        )


def _unmarked_bases(fleet: Fleet) -> list[str]:
    if fleet.layout.is_whole_root:
        return []
    return [
        child
        for child in children(fleet.snapshot, fleet.root)
        if fleet.snapshot.has_directory(join(child, "knowledge"))
        and fleet.base_holding(child) is None
        and not is_base(fleet.snapshot, child)
        and not own_bases(fleet.snapshot, child)
    ]


def _unentered(fleet: Fleet) -> dict[str, str]:
    root = fleet.workspace.absolute(fleet.root)
    has_agents_folder = fleet.snapshot.has_directory(join(fleet.root, AGENTS_FOLDER))
    holder = os.path.join(root, AGENTS_FOLDER) if has_agents_folder else root
    reasons = {}
    for name in os.listdir(holder):
        full = os.path.join(holder, name)
        is_link = os.path.islink(full)
        if name.startswith(".") or not (is_link or os.path.lexists(os.path.join(full, ".git"))):
            continue
        if os.path.isdir(full) and (has_agents_folder or {AGENT_CARD, *MAP_NAMES} & {*os.listdir(full)}):
            reasons[composed(name)] = _LINK if is_link else _NESTED
    return reasons
