"""The bases of a fleet, found as `kb` finds them, and the ids of their notes."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from typing import NamedTuple

from kbcheck.errors import ConfigError
from kbcheck.files.paths import composed, is_within, join, name_of, resolve, upwards
from kbcheck.files.snapshot import Snapshot
from kbcheck.fleet.aliases import Pair, parse_pairs, values_of
from kbcheck.fleet.settings import Settings
from kbcheck.note.model import SEARCH_FOR

MEMORY, SKILLS, TOOLS = SPECIES = "memory", "skills", "tools"

_SPECIES = {
    **dict.fromkeys(("tools", "ferramentas"), TOOLS),
    **dict.fromkeys(("skills", "habilidades", "protocols", "protocolos", "templates", "modelos"), SKILLS),
}

KB_SUFFIX = ".md"
NOTE_SUFFIXES = (KB_SUFFIX, ".mdx", ".markdown")

MANIFEST = "fleet.txt"
AGENT_CARD = "agent.txt"
AGENTS_FOLDER = "fleet"
MAP_NAMES = ("MAP.md", "INDEX.md", "MAPA.md")
PRIVATE_FOLDERS = ("profile", "projects", "records")
ORIENTATION_NAMES = frozenset({"readme", "what-goes-here", "moved", "map", "claude", "agents"})
PRIVATE_BASE = "person"
_DECORATION = " \"'`[]"
_BUILD_FOLDERS = frozenset({"target", "dist", "build"})


def is_note_name(name: str) -> bool:
    """Tell whether such a file is a note in some fleet. `Fleet.is_note` answers for a given one."""
    return name.lower().endswith(NOTE_SUFFIXES)


def without_suffix(name: str) -> str:
    return name.rpartition(".")[0] if is_note_name(name) else name


def base_of(note_id: str) -> str:
    return note_id.partition("/")[0]


def path_in_base(note_id: str) -> str:
    return note_id.partition("/")[2]


def stem_of(note_id: str) -> str:
    return note_id.rpartition("/")[2].rpartition(".")[0]


def first_folder(note_id: str) -> str:
    """Return the folder of the base that the note is under, or "" at the base's top."""
    parts = note_id.split("/", 2)
    return parts[1] if len(parts) == 3 else ""


def species_of(note_id: str) -> str:
    return _SPECIES.get(first_folder(note_id), MEMORY)


def tie_order(note_id: str) -> tuple[str, str]:
    """Return the key that orders equal scores: by path within the base, then by base."""
    base, _, path = note_id.partition("/")
    return path, base


class Agent(NamedTuple):
    name: str
    role: str
    ends: str


class Base(NamedTuple):
    name: str
    directory: str
    agent: Agent | None
    map_name: str | None
    private: tuple[str, ...]  # folders, relative to the base; "" is all of it

    def is_private(self, relative: str) -> bool:
        return any(is_within(relative, folder) for folder in self.private)


class Layout(NamedTuple):
    bases: dict[str, Base]  # in name order
    absent: frozenset[str]  # attached bases that the snapshot does not hold
    classifier: str | None
    is_whole_root: bool  # the root is itself a base
    disabled: frozenset[str]  # in lower case
    disabled_in_vain: tuple[str, ...]  # those that name no base


class RootLocation(NamedTuple):
    """Where a snapshot's root lies on disk, which names a base there and places absolute paths."""

    path: str  # absolute, with `/`
    is_repository: bool


def is_walked(directory: str, skips_builds: bool = True) -> bool:
    name = name_of(directory)
    return not (name.startswith(".") or name == "node_modules" or (skips_builds and name in _BUILD_FOLDERS))


def is_base(snapshot: Snapshot, directory: str) -> bool:
    files = snapshot.listing(directory).files
    return AGENT_CARD in files or any(name in files for name in MAP_NAMES)


def children(snapshot: Snapshot, directory: str) -> list[str]:
    names = sorted(snapshot.listing(directory).directories)
    return [join(directory, name) for name in names if not name.startswith(".")]


def own_bases(snapshot: Snapshot, root: str) -> list[str]:
    """Return the directories that are bases by convention, before `fleet.txt` has its say."""
    if is_base(snapshot, root):
        return [root]
    if AGENTS_FOLDER in snapshot.listing(root).directories:
        return children(snapshot, join(root, AGENTS_FOLDER))
    return [child for child in children(snapshot, root) if is_base(snapshot, child)]


def is_deliberate(snapshot: Snapshot, root: str, bases: Sequence[str]) -> bool:
    """Tell whether a `fleet.txt` or `agent.txt` marks the fleet. A map may be any `docs/INDEX.md`."""
    return any(map(snapshot.has, (join(root, MANIFEST), *(join(base, AGENT_CARD) for base in bases))))


def notes_beside(snapshot: Snapshot, top: str, bases: Collection[str]) -> Iterator[str]:
    """Yield the Markdown files under `top` that are in no base, less READMEs and the like."""

    def enter(directory: str) -> bool:
        return is_walked(directory) and directory not in bases and not is_base(snapshot, directory)

    if top in bases:
        return
    for directory, files in snapshot.walk(top, enter):
        for name in sorted(filter(is_note_name, files)):
            if without_suffix(name).lower() not in ORIENTATION_NAMES:
                yield join(directory, name)


def is_one_site(snapshot: Snapshot, top: str, bases: Sequence[str], settings: Settings) -> bool:
    """Tell whether these only look like bases, in a site or a vault that has pages outside them."""
    return (
        settings.reading.keys_from != (SEARCH_FOR,)
        and not is_deliberate(snapshot, top, bases)
        and any(notes_beside(snapshot, top, bases))
    )


def read_pairs(snapshot: Snapshot, path: str) -> list[Pair]:
    return parse_pairs(snapshot.read(path), path) if snapshot.has(path) else []


def attached_bases(manifest: list[Pair], root: str, anchor: RootLocation) -> list[tuple[str, Pair]]:
    attached = []
    for pair in manifest:
        if pair.key.lower() == "attach" and pair.value:
            directory = resolve(root, pair.value)
            if directory.startswith("/") or directory[1:3] == ":/":
                directory = _from_anchor(directory, anchor)
            attached.append((directory, pair))
    return attached


def read_layout(snapshot: Snapshot, root: str, anchor: RootLocation, settings: Settings) -> Layout:
    manifest_path = join(root, MANIFEST)
    manifest = read_pairs(snapshot, manifest_path)
    directories = own_bases(snapshot, root)
    if directories and is_one_site(snapshot, root, directories, settings):
        directories = []
    absent = set()
    for directory, pair in attached_bases(manifest, root, anchor):
        if snapshot.has_directory(directory):
            directories.append(directory)
        elif anchor.is_repository:
            absent.add(name_of(directory))
        else:
            raise ConfigError(manifest_path, pair.line, f"`{pair.value}` is attached but is not a directory")
    disabled = frozenset(name.lower() for name in values_of(manifest, "disable") if name)
    in_vain = set(disabled).difference(map(str.lower, absent))
    bases: dict[str, Base] = {}
    for directory in dict.fromkeys(directories or [root]):
        base = _read_base(snapshot, directory, anchor, settings)
        if base.name in bases:
            reason = f"two bases are named `{base.name}`: {bases[base.name].directory} and {directory}"
            raise ConfigError(manifest_path, None, f"{reason}; rename one")
        in_vain.discard(base.name.lower())
        if base.name.lower() not in disabled:
            bases[base.name] = base
    classifier = next(iter(values_of(manifest, "classifier")), None) or None
    is_whole_root = any(base.directory == root for base in bases.values())
    in_order = dict(sorted(bases.items()))
    return Layout(in_order, frozenset(absent), classifier, is_whole_root, disabled, tuple(sorted(in_vain)))


def _read_base(snapshot: Snapshot, directory: str, anchor: RootLocation, settings: Settings) -> Base:
    files = snapshot.listing(directory).files
    card = read_pairs(snapshot, join(directory, AGENT_CARD))
    given, role, ends = (next(iter(values_of(card, key)), "") for key in Agent._fields)
    # A repository's root directory has another name in every clone.
    name = composed(name_of(directory) or settings.name or given or name_of(anchor.path) or "root")
    name = name.replace("/", "-")
    private: tuple[str, ...] = PRIVATE_FOLDERS
    if declared := values_of(card, "private"):
        private = _private_places(snapshot, directory, declared)
    elif name.lower() == PRIVATE_BASE:
        private = ("",)
    elif settings.private is not None:
        private = _private_places(snapshot, directory, settings.private)
    agent = Agent(given or name, role, ends) if AGENT_CARD in files else None
    return Base(name, directory, agent, next((name for name in MAP_NAMES if name in files), None), private)


def _private_places(snapshot: Snapshot, base: str, declared: Sequence[str]) -> tuple[str, ...]:
    """Return the places as they were meant, since a comment, quotes or `/*` must not expose one."""
    places = []
    for value in declared:
        listed = value.replace("\t", " ").partition(" #")[0].replace("\\", "/")
        for typed in listed.replace(";", ",").split(","):
            for spelling in dict.fromkeys((typed.strip(), typed.strip(_DECORATION))):
                if spelling and (place := _as_spelt_in(snapshot, base, _place(spelling))) is not None:
                    places.append(place)
                    break
            else:
                if bare := typed.strip(_DECORATION):
                    # Most clones lack it, and gold rows and W08 still go by its name.
                    places.append(_place(bare))
    return tuple(places)


def _place(typed: str) -> str:
    return composed(resolve("", typed.rstrip("*").strip("/")))


def _as_spelt_in(snapshot: Snapshot, directory: str, place: str) -> str | None:
    """Return the place in the letter case that it has on disk, or None if it is not there."""
    spelt = ""
    for part in filter(None, place.split("/")):
        files, directories = snapshot.listing(join(directory, spelt))
        alike = [name for name in (*directories, *files) if composed(name).lower() == part.lower()]
        if not alike:
            return None
        spelt = join(spelt, part if part in alike else min(alike))
    return composed(spelt)


def _from_anchor(absolute: str, anchor: RootLocation) -> str:
    for steps, above in enumerate(upwards(anchor.path.rstrip("/"))):
        if absolute == above or absolute.startswith(above + "/"):
            return resolve("", "../" * steps + absolute[len(above) + 1 :])
    return absolute


def pair_off(likeliest_first: Iterable[tuple[str, str]]) -> dict[str, str]:
    """Return the pairs of old and new names in which no name was already taken by a likelier pair."""
    pairs: dict[str, str] = {}
    taken: set[str] = set()
    for first, second in likeliest_first:
        if first not in pairs and second not in taken:
            pairs[first] = second
            taken.add(second)
    return pairs
