"""The gold that fixes are measured on."""

from __future__ import annotations

from contextlib import suppress

from kbcheck.errors import KbcheckError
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


def accepted_questions(fleet: Fleet) -> frozenset[str]:
    """Those in a record of `gate --accept` that is not committed yet, by `question_key`."""
    from kbcheck.gating.acceptance import new_records
    from kbcheck.gating.request import GateRequest
    from kbcheck.gating.rows import question_key
    from kbcheck.gating.sides import open_sides

    workspace = fleet.workspace
    if workspace.repository is not None:
        with suppress(KbcheckError):  # the gate's repair meets the same fault, and reports it
            sides = open_sides(workspace, GateRequest(workspace.absolute(fleet.root)))
            records = new_records(sides.candidate_files, [sides.control_files])
            trades = (trade for record in records for trade in record.trades if trade.fleet == fleet.root)
            return frozenset(question_key(trade.subject) for trade in trades if trade.subject)
    return frozenset()
