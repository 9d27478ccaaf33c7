"""Whether a commit changes any file that a fleet reads, so that a hook can end early if it does not."""

import os

from kbcheck.errors import KbcheckError
from kbcheck.files.filters import ATTRIBUTES
from kbcheck.files.git import GITIGNORE, split_records
from kbcheck.files.git_snapshots import staged_diff
from kbcheck.files.paths import composed, is_glob, matches, name_of, relative_to
from kbcheck.fleet.fleet import Fleet
from kbcheck.fleet.gold import is_gold_name
from kbcheck.fleet.layout import (
    AGENT_CARD,
    AGENTS_FOLDER,
    MANIFEST,
    MAP_NAMES,
    ORIENTATION_NAMES,
    is_note_name,
    stem_of,
)
from kbcheck.fleet.locate import Locator
from kbcheck.fleet.misses import log_path
from kbcheck.fleet.settings import CONFIG_NAME
from kbcheck.fleet.workspace import Workspace

# These decide which fleets and bases there are, and how their files are read.
_MARKERS = (MANIFEST, AGENT_CARD, AGENTS_FOLDER, *MAP_NAMES, GITIGNORE, ATTRIBUTES, ".gitmodules")
# The config, the baseline and the folder of records; and `kb`'s aliases and logs.
_OWN_PREFIXES = (".kbcheck", "kb-")


def may_change_a_fleet(workspace: Workspace) -> bool:
    """Tell whether what is staged could matter to the lint or the gate. In any doubt, it could."""
    repository = workspace.repository
    try:
        # A merge that changes nothing may still drop what its other parent brought.
        if repository is None or repository.merging_parents() or (diff := staged_diff(repository)) is None:
            return True
        changed = split_records(diff)[1::2]
        if any(map(_matters_anywhere, changed)):
            return True
        index = workspace.staged()
        # The lint follows a config that is not added yet.
        if os.path.lexists(workspace.absolute(CONFIG_NAME)) and not index.has(CONFIG_NAME):
            return True
        roots = Locator(workspace, index).roots_near("", is_directory=True)
        fleets = [Fleet.open(workspace, index, root) for root in roots]
        return any(_matters_to(fleet, path) for fleet in fleets for path in changed)
    except KbcheckError:  # the lint and the gate meet it again, and say what to do
        return True


def _matters_anywhere(path: str) -> bool:
    parts = path.split("/")
    return is_gold_name(name_of(path)) or any(
        part in _MARKERS or part.startswith(_OWN_PREFIXES) for part in parts
    )


def _matters_to(fleet: Fleet, path: str) -> bool:
    settings, note_id = fleet.settings, fleet.id_at(path)
    if is_note_name(path):
        # Its author may take it for a note, and must then hear that it is not read.
        is_stray = stem_of(path).lower() not in ORIENTATION_NAMES and not settings.roots
        # A deleted note may have taken its base with it.
        return note_id is not None or is_stray or not fleet.snapshot.has(path)
    gold, from_config = settings.gold or (), composed(relative_to(path, settings.directory))
    return (
        fleet.is_private(note_id or "")
        or path in (settings.path, fleet.workspace.relative(log_path(fleet)))
        or from_config in gold
        or matches(from_config, [*filter(is_glob, gold)])
    )
