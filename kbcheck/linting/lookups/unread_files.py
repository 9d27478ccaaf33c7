"""Files in and around a fleet's bases that look as if `kb` read them."""

from __future__ import annotations

from kbcheck.files.paths import is_within, join, name_of, parent
from kbcheck.fleet.aliases import ALIAS_FILE
from kbcheck.fleet.fleet import Fleet
from kbcheck.fleet.ids import is_note_name
from kbcheck.fleet.layout import AGENTS_FOLDER, is_base, is_walked


def unread_files(fleet: Fleet) -> list[str]:
    def enter(directory: str) -> bool:
        return (
            is_walked(directory)
            and not fleet.base_holding(directory)
            and not is_base(fleet.snapshot, directory)
        )

    folders = [folder for base in fleet.served_bases for folder in fleet.walk(base)]
    folders += () if fleet.base_holding(fleet.root) else fleet.snapshot.walk(fleet.root, enter)
    paths = [join(directory, name) for directory, files in folders for name in files if _is_alias_name(name)]
    return sorted(path for path in (*paths, *fleet.unread_pages) if is_unread(fleet, path))


def is_unread(fleet: Fleet, path: str) -> bool:
    if not fleet.snapshot.has(path):
        return False
    base, folder = fleet.base_holding(path), parent(path)
    if is_note_name(path):
        return base is not None and not fleet.is_note(path) and path in fleet.unread_pages
    if not _is_alias_name(name_of(path)):
        return False
    if base is not None:
        return path != join(base.directory, ALIAS_FILE)
    # A base that is disabled, or that belongs to another fleet, keeps its aliases.
    is_other_base = is_base(fleet.snapshot, folder) or parent(folder) == join(fleet.root, AGENTS_FOLDER)
    return is_within(path, fleet.root) and not is_other_base


def _is_alias_name(name: str) -> bool:
    return name.lower().replace("_", "-") == ALIAS_FILE
