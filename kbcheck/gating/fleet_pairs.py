"""Find the fleets on both sides and pair them, so that one that is moved or dropped is still judged."""

import os
from collections.abc import Sequence
from typing import NamedTuple

from kbcheck.errors import ConfigError, GitError, InputError, UsageError
from kbcheck.files.decoding import NotUtf8FileError
from kbcheck.files.filters import require_filters
from kbcheck.files.paths import is_within, join
from kbcheck.files.snapshot import PatchedSnapshot, Snapshot
from kbcheck.fleet.config import parse_config
from kbcheck.fleet.fleet import Fleet
from kbcheck.fleet.gold import find_gold_paths
from kbcheck.fleet.layout import AGENT_CARD, MANIFEST, pair_off
from kbcheck.fleet.locate import Locator
from kbcheck.fleet.settings import GateSettings, Settings, build_settings
from kbcheck.fleet.workspace import Workspace
from kbcheck.gating.gold import GoldSources, find_gold_sources, holds
from kbcheck.gating.result import Source
from kbcheck.gating.sides import NO_FILES, Sides
from kbcheck.limits import MAX_SETTINGS_BYTES

_SKIPPED = "skipped as faulty before this change: {}"
_RECODED = "{} was not UTF-8 before this change, and was read in its likely encoding"


class FleetPair(NamedTuple):
    control: Fleet  # one with no notes, for a fleet that is new
    candidate: Fleet  # likewise, for one that is gone
    gold: GoldSources


def open_pairs(workspace: Workspace, sides: Sides) -> list[FleetPair]:
    try:
        pairs = _pairs(workspace, sides)
    except InputError as error:
        require_filters(workspace.repository, sides.candidate_files, [error.path])
        raise
    for pair in pairs:
        _require_readable(pair, sides)
    return pairs


def _require_readable(pair: FleetPair, sides: Sides) -> None:
    """Raise if this clone lacks the git filter of a file that the verdict depends on."""
    repository = pair.candidate.workspace.repository
    fleets = [(pair.control, pair.gold.control)]
    if sides.candidate.source != Source.WORKING_TREE:
        fleets.append((pair.candidate, pair.gold.candidate))
    for fleet, gold in fleets:
        cards = (join(base.directory, AGENT_CARD) for base in fleet.bases.values())
        others = [*gold, *fleet.alias_paths, *cards, join(fleet.root, MANIFEST), fleet.settings.path or ""]
        require_filters(repository, fleet.snapshot, [path for path in others if holds(fleet, path)])
        try:
            require_filters(repository, fleet.snapshot, fleet.paths.values())
        except GitError:
            if _contents(pair.control, pair.gold.control) != _contents(pair.candidate, pair.gold.candidate):
                raise


def _contents(fleet: Fleet, gold: Sequence[str]) -> object:
    rows = [fleet.snapshot.content_id(path) for path in gold if holds(fleet, path)]
    return fleet.content_ids, fleet.aliases, fleet.agents, fleet.settings.reading, rows


def _pairs(workspace: Workspace, sides: Sides) -> list[FleetPair]:
    old = Locator(workspace, sides.control_files, lenient=True)
    new = Locator(workspace, sides.candidate_files)
    near = workspace.relative(sides.request.root or ".")
    is_directory = os.path.isdir(sides.request.root or ".")
    old_roots, new_roots = old.roots_near("", True), new.roots_near("", True)
    old_near, new_near = old.roots_near(near, is_directory), new.roots_near(near, is_directory)
    if not old_near and not new_near:
        if sides.request.root is not None:
            raise UsageError(f"{sides.request.root} is in no fleet; name a fleet's directory")
        old_near, new_near = old_roots, new_roots
    candidates = {root: Fleet.open(workspace, sides.candidate_files, root) for root in new_near}
    partners = {root: root for root in new_near if root in old_near}
    gone = [root for root in dict.fromkeys([*old_near, *old_roots]) if root not in (*new_roots, *new_near)]
    unpaired = [root for root in new_near if root not in partners]
    partners.update(_moved_fleets(sides.control_files, gone, [candidates[root] for root in unpaired]))
    # A new fleet around one that was already there must not take that one's notes for its own past.
    kept = set(old_roots) & set(new_roots)
    around = {
        root for root in unpaired if root not in partners and any(is_within(k, root) for k in kept - {root})
    }
    fleets = [
        (
            _open_control(
                NO_FILES if root in around else sides.control_files, partners.get(root, root), fleet
            ),
            fleet,
            False,
        )
        for root, fleet in candidates.items()
    ]
    for root in old_near:
        if root not in partners.values():
            elsewhere = [other for other in new_roots if other not in (*old_roots, *new_near)]
            fleets += _dropped_fleet(workspace, sides, root, elsewhere, new_roots)
    named = _share_out(workspace, sides.request.gold, [candidate.root for _, candidate, _ in fleets])
    return [
        FleetPair(control, candidate, find_gold_sources(control, candidate, sides, paths, is_dropped))
        for (control, candidate, is_dropped), paths in zip(fleets, named, strict=True)
        if paths or not sides.request.gold
    ]


def _dropped_fleet(
    workspace: Workspace, sides: Sides, root: str, elsewhere: Sequence[str], new_roots: Sequence[str]
) -> list[tuple[Fleet, Fleet, bool]]:
    """Return the pair for a fleet that was moved elsewhere, deleted or left out of the config, if any."""
    arrivals = {other: Fleet.open(workspace, sides.candidate_files, other) for other in elsewhere}
    for new_root in _moved_fleets(sides.control_files, [root], list(arrivals.values())):
        return [(_open_control(sides.control_files, root, arrivals[new_root]), arrivals[new_root], False)]
    remains = Fleet.open(workspace, sides.candidate_files, root)
    control = _open_control(sides.control_files, root, remains)
    if find_gold_paths(control):
        return [(control, remains, True)]
    # The plain tree that a repository is before its first fleet was no fleet to lose.
    is_marked = any(base.agent or base.map_name for base in control.bases.values())
    if not is_marked and control.settings.path is None:
        return []
    if remains.paths and not any(is_within(other, root) or is_within(root, other) for other in new_roots):
        workspace.notice(
            f"{workspace.shown(root)} is no longer a fleet, so its notes will not be checked again"
        )
    return [(control, remains, True)]


def _moved_fleets(files: Snapshot, gone: Sequence[str], arrivals: Sequence[Fleet]) -> dict[str, str]:
    """Return the old root of each new one, by the notes that they share."""
    if not arrivals:
        return {}
    likeness = []
    for root in gone:
        old = _marks(_open_control(files, root, arrivals[0], quietly=True))
        likeness += [(len(old & _marks(fleet)), fleet.root, root) for fleet in arrivals]
    return pair_off((new, old) for shared, new, old in sorted(likeness, reverse=True) if shared)


def _marks(fleet: Fleet) -> set[str]:
    return {*fleet.content_ids, *fleet.content_ids.values(), *fleet.paths.values()}


def _open_control(files: Snapshot, root: str, candidate: Fleet, quietly: bool = False) -> Fleet:
    """Return the control less whatever is faulty in it, so that the repair can be committed."""
    workspace = candidate.workspace
    notices = []
    try:
        settings = _control_settings(workspace, files, root)
    except ConfigError as error:
        notices.append(_SKIPPED.format(error))
        settings = candidate.settings._replace(gate=GateSettings())
    while True:
        fleet = Fleet.open(workspace, files, root, settings)
        try:
            _ = fleet.aliases
            break
        except ConfigError as error:
            mended = error.as_utf8() if isinstance(error, NotUtf8FileError) else None
            notices.append(_SKIPPED.format(error) if mended is None else _RECODED.format(error.path))
            files = PatchedSnapshot(files, {error.path: mended}) if files.has(error.path) else NO_FILES
    if not quietly:
        for notice in notices:
            workspace.notice(notice)
    return fleet


def _control_settings(workspace: Workspace, files: Snapshot, root: str) -> Settings:
    settings = workspace.settings(files, root)
    path = settings.path
    # `--config` is read from disk, where this very change may have loosened it.
    if workspace.config is not None and path and not path.startswith("../") and files.has(path):
        return build_settings(
            parse_config(files.read(path, MAX_SETTINGS_BYTES), path), path, settings.directory
        )
    return settings


def _share_out(workspace: Workspace, typed: Sequence[str], roots: Sequence[str]) -> list[list[str]]:
    """Return each fleet's part of the gold files that were named."""
    shares: list[list[str]] = [[] for _ in roots]
    for written in typed:
        path = workspace.relative(written)
        holders = [at for at, root in enumerate(roots) if len(roots) == 1 or is_within(path, root)]
        if not holders:
            raise UsageError(f"{written} is in none of the {len(roots)} fleets here; name the one it is for")
        shares[max(holders, key=lambda at: len(roots[at]))].append(path)
    return shares
