"""A fleet's gold files, read once for all the rules."""

from __future__ import annotations

from kbcheck.fleet.gold import Gold, find_gold_paths, read_gold
from kbcheck.linting.rule import FleetView


def gold_paths(whole: FleetView) -> list[str]:
    """Those that the snapshot holds."""
    return list(filter(whole.fleet.snapshot.has, find_gold_paths(whole.fleet)))


def gold_files(whole: FleetView) -> dict[str, Gold]:
    return {path: read_gold(whole.fleet, path) for path in whole.shared(gold_paths)}
