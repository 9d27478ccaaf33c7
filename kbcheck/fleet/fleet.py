"""One fleet in one snapshot. Everything is read when first asked for."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Mapping
from functools import cached_property

from kbcheck.errors import InputError
from kbcheck.files.decoding import UndecodableError, decode, decode_utf8, split_lines
from kbcheck.files.git_snapshots import GitSnapshot
from kbcheck.files.paths import composed, is_within, join, relative_to, resolve
from kbcheck.files.snapshot import PatchedSnapshot, Snapshot
from kbcheck.fleet.aliases import ALIAS_FILE, Alias, aliases_from, read_alias_pairs
from kbcheck.fleet.layout import (
    KB_SUFFIX,
    NOTE_SUFFIXES,
    ORIENTATION_NAMES,
    Base,
    Layout,
    base_of,
    is_note_name,
    is_walked,
    path_in_base,
    read_layout,
    stem_of,
)
from kbcheck.fleet.settings import Settings
from kbcheck.fleet.workspace import Workspace
from kbcheck.limits import MAX_FILE_BYTES, MAX_NOTE_BYTES
from kbcheck.note.model import SEARCH_FOR, Note

_EXEMPT_FOLDERS = frozenset({"inbox", "records", "calculation-log"})


class Fleet:
    """Notes go by id (`base/relative.md`), files by their path in the snapshot."""

    def __init__(self, workspace: Workspace, snapshot: Snapshot, root: str, settings: Settings) -> None:
        self.workspace = workspace
        self.snapshot = snapshot
        self.root = root
        self.settings = settings
        self.stopwords = settings.reading.stopwords
        # Keys in front matter mean a site or a vault, which `kb` does not read.
        self.is_read_by_kb = settings.reading.keys_from == (SEARCH_FOR,)
        self._suffixes = (KB_SUFFIX,) if self.is_read_by_kb else NOTE_SUFFIXES
        self.note_cache = workspace.note_cache(root, settings.reading)
        self._walks: dict[Base, list[tuple[str, Collection[str]]]] = {}

    @classmethod
    def open(
        cls, workspace: Workspace, snapshot: Snapshot, root: str, settings: Settings | None = None
    ) -> Fleet:
        """Return the fleet at that root, by default with the config that the snapshot has for it."""

        def make() -> Fleet:
            return cls(workspace, snapshot, root, settings or workspace.settings(snapshot, root))

        # What git holds cannot change in a run, so the lint and the gate share one reading of it.
        if settings is None and workspace.repository is not None and isinstance(snapshot, GitSnapshot):
            return workspace.repository.once((snapshot, root), make)
        return make()

    @cached_property
    def layout(self) -> Layout:
        return read_layout(self.snapshot, self.root, self.workspace.anchor, self.settings)

    @property
    def bases(self) -> dict[str, Base]:
        return self.layout.bases

    @cached_property
    def agents(self) -> frozenset[str]:
        return frozenset(base.name for base in self.served_bases if base.agent is not None)

    @cached_property
    def paths(self) -> dict[str, str]:
        """Every note's path, by id."""
        paths: dict[str, str] = {}
        for directory, names, ids in self._folders:
            prefix = f"{directory}/" if directory else ""
            paths.update(zip(ids, [prefix + name for name in names], strict=True))
        return paths

    @cached_property
    def content_ids(self) -> dict[str, str]:
        """Every note's content id, by id."""
        content_ids: dict[str, str] = {}
        for directory, names, ids in self._folders:
            content_ids.update(zip(ids, self.snapshot.content_ids(directory, names), strict=True))
        # The same bytes are another note to the index once a file becomes its base's map.
        for map_id in self._map_ids & content_ids.keys():
            content_ids[map_id] += ":map"
        self.note_cache.live = content_ids.values()
        _ = self.filtered_paths  # git is asked about all notes at once, before the first is parsed
        return content_ids

    @cached_property
    def filtered_paths(self) -> frozenset[str]:
        """The paths of the notes that git stores through a filter, and so perhaps encrypted."""
        return self.workspace.filtered(self.snapshot, self.paths.values())

    def is_secret(self, path: str) -> bool:
        """Tell whether the file's words must stay on this machine: it is private, or may be encrypted."""
        note_id = self.id_at(path) or ""
        if self.paths.get(note_id) == path:
            return self.is_private(note_id) or path in self.filtered_paths
        return self.is_private(note_id) or bool(self.workspace.filtered(self.snapshot, [path]))

    def cache_file(self, kind: str) -> str | None:
        """Return the file for an index of this fleet's words, or None if it must be kept in memory."""
        if self.filtered_paths:
            return None
        return self.workspace.cache_file(kind, self.root, self.settings.reading)

    @cached_property
    def alias_paths(self) -> list[str]:
        paths = (join(base.directory, ALIAS_FILE) for base in self.served_bases)
        return [path for path in paths if self.snapshot.has(path)]

    @cached_property
    def aliases(self) -> tuple[Alias, ...]:
        return tuple(
            alias
            for path in self.alias_paths
            for alias in aliases_from(
                read_alias_pairs(self.snapshot, path, self.workspace.notice), path, self.stopwords
            )
        )

    @property
    def served_bases(self) -> list[Base]:
        """The bases, less those that are private whole unless the private layer was asked for."""
        return [
            base for base in self.bases.values() if self.workspace.include_private or "" not in base.private
        ]

    def note(self, note_id: str) -> Note:
        """Return the note as the index has it. An orientation file's `Search for` line is not read."""
        note = self.note_cache.note(self.snapshot, self.paths[note_id], self.content_ids[note_id])
        if note.keys and self.is_orientation(note_id):
            return note._replace(keys=tuple(key for key in note.keys if key.source != SEARCH_FOR))
        return note

    def is_note(self, path: str) -> bool:
        """Tell whether the name is that of a note in this fleet, wherever the file is."""
        return path.lower().endswith(self._suffixes)

    @cached_property
    def unread_pages(self) -> list[str]:
        """The paths of Markdown files in the bases that are no notes, as `kb` reads only `.md`."""
        return [
            join(directory, name)
            for base in self.bases.values()
            for directory, files in self.walk(base)
            for name in sorted(files)
            if not self.is_note(name) and is_note_name(name)
        ]

    def base_holding(self, path: str) -> Base | None:
        holders = (base for base in self.bases.values() if is_within(path, base.directory))
        return max(holders, key=lambda base: len(base.directory), default=None)

    def id_at(self, path: str) -> str | None:
        """Return the id that a note at this path has or would have, or None outside every base."""
        base = self.base_holding(path)
        return None if base is None else composed(f"{base.name}/{relative_to(path, base.directory)}")

    def is_map(self, note_id: str) -> bool:
        return note_id in self._map_ids

    def is_orientation(self, note_id: str) -> bool:
        """Tell whether it is a README, a map or the like, which `kb` never takes for an entry."""
        return stem_of(note_id).lower() in ORIENTATION_NAMES or note_id in self._map_ids

    def can_have_keys(self, note_id: str) -> bool:
        # Zola refuses to build a site in which a section has `taxonomies`.
        is_section = "/_index." in note_id and all(
            source.lower().startswith("taxonomies.") for source in self.settings.reading.keys_from
        )
        return not (is_section or self.is_orientation(note_id))

    def is_exempt(self, note_id: str) -> bool:
        """Tell whether the note may go without keys."""
        return not (self.can_have_keys(note_id) and _EXEMPT_FOLDERS.isdisjoint(note_id.split("/")[1:-1]))

    def is_private(self, note_id: str) -> bool:
        base = self.bases.get(base_of(note_id))
        return base is not None and base.is_private(path_in_base(note_id))

    def lines(self, path: str) -> list[str]:
        """Return the file's lines, or a single empty one if it cannot be read as text."""
        limit = MAX_NOTE_BYTES if is_note_name(path) else MAX_FILE_BYTES
        try:
            data = self.snapshot.read(path, limit)
            if len(data) > limit:
                return [""]
            if is_note_name(path) or path in self.alias_paths:
                return split_lines(decode_utf8(data))
            return split_lines(decode(data, self.workspace.json_cache).text)
        except (InputError, UndecodableError):
            return [""]

    def patched(self, patches: Mapping[str, bytes | None]) -> Fleet:
        """Return the fleet as it would be with these files written or (where None) removed."""
        return Fleet(self.workspace, PatchedSnapshot(self.snapshot, patches), self.root, self.settings)

    def walk(self, base: Base) -> Iterable[tuple[str, Collection[str]]]:
        """Return the base's directories with their files, less skipped folders and the private layer."""
        hidden = () if self.workspace.include_private else base.private

        def enter(directory: str) -> bool:
            is_hidden = composed(relative_to(directory, base.directory)) in hidden
            # In a site or a vault, `build/` is a topic like any other.
            return is_walked(directory, skips_builds=self.is_read_by_kb) and not is_hidden

        if base not in self._walks:
            self._walks[base] = [] if "" in hidden else list(self.snapshot.walk(base.directory, enter))
        return self._walks[base]

    @cached_property
    def _map_ids(self) -> set[str]:
        return {f"{base.name}/{base.map_name}" for base in self.bases.values() if base.map_name}

    @cached_property
    def _folders(self) -> list[tuple[str, list[str], list[str]]]:
        """Each directory that has notes, with their names and ids."""
        folders = []
        for base in self.bases.values():
            # `private =` may name single notes as well as folders.
            hidden = () if self.workspace.include_private else [*filter(is_note_name, base.private)]
            for directory, files in self.walk(base):
                relative = relative_to(directory, base.directory)
                names = sorted([name for name in files if name.lower().endswith(self._suffixes)])
                if hidden:
                    names = [name for name in names if composed(join(relative, name)) not in hidden]
                prefix = join(base.name, relative) + "/"
                ids = [prefix + name for name in names]
                if names:
                    folders.append(
                        (directory, names, ids if "".join(ids).isascii() else [*map(composed, ids)])
                    )
        return folders


def baseline_path(fleet: Fleet) -> str:
    return resolve(fleet.settings.directory, fleet.settings.baseline)
