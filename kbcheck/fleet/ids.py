"""A note's id is `base/relative/path.md`. This is all that follows from the id alone."""

from __future__ import annotations

MEMORY, SKILLS, TOOLS = SPECIES = "memory", "skills", "tools"

_SPECIES = {
    **dict.fromkeys(("tools", "ferramentas"), TOOLS),
    **dict.fromkeys(("skills", "habilidades", "protocols", "protocolos", "templates", "modelos"), SKILLS),
}

KB_SUFFIX = ".md"
NOTE_SUFFIXES = (KB_SUFFIX, ".mdx", ".markdown")


def is_note_name(name: str) -> bool:
    """Whether a file so named is a note in some fleet. `Fleet.is_note` says whether it is in that one."""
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
    """The folder of the base that the note is under, or "" at the base's top."""
    parts = note_id.split("/", 2)
    return parts[1] if len(parts) == 3 else ""


def species_of(note_id: str) -> str:
    return _SPECIES.get(first_folder(note_id), MEMORY)


def tie_order(note_id: str) -> tuple[str, str]:
    """Equal scores go by path within the base, then by base."""
    base, _, path = note_id.partition("/")
    return path, base
