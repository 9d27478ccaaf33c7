"""The gold that fixes are measured on."""

from __future__ import annotations

from kbcheck.fleet.fleet import Fleet
from kbcheck.fleet.gold import GoldRow, find_gold_paths, read_gold


def usable_gold(fleet: Fleet) -> list[GoldRow]:
    """Faulty rows are the linter's to report. Raises GoldError for a file that is named and missing."""
    rows = []
    for path in find_gold_paths(fleet):
        gold = read_gold(fleet, path)
        unknown = {answer.row for answer in gold.unknown}
        rows += [row for row in gold.rows if row not in unknown]
        if gold.faults or unknown:
            fleet.workspace.notice(
                f"{fleet.workspace.shown(path)} has faulty rows, which are not measured on"
            )
    return rows
