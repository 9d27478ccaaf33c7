"""A fleet's gold files, read once for all the rules."""

from __future__ import annotations

import os

from kbcheck.gold.rows import Gold, find_gold_paths, read_gold
from kbcheck.linting.rule import FleetView


def gold_paths(fleet_view: FleetView) -> list[str]:
    """Those that the snapshot holds."""
    fleet, held = fleet_view.fleet, []
    for path in find_gold_paths(fleet):
        if fleet.snapshot.has(path):
            held.append(path)
        elif not os.path.exists(fleet.workspace.absolute(path)):
            fleet.workspace.notice(
                f"the config names the gold file {fleet.workspace.shown(path)}, which is missing"
            )
    return held


def gold_files(fleet_view: FleetView) -> dict[str, Gold]:
    return {path: read_gold(fleet_view.fleet, path) for path in fleet_view.shared(gold_paths)}
