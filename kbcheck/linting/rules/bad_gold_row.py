"""K08: a gold row that cannot be graded, or that another row contradicts."""

from __future__ import annotations

from collections.abc import Iterator

from kbcheck.gold.file import parse_gold
from kbcheck.gold.rows import GoldRow, advise_on_unknown, as_written
from kbcheck.linting.finding import IF_RENAMED, plain_subject
from kbcheck.linting.lookups.gold_files import gold_files
from kbcheck.linting.rule import FileView, FleetView, Options, Problem
from kbcheck.note.model import Span
from kbcheck.note.words import fold


def bad_gold_row(view: FileView, options: Options) -> Iterator[Problem]:
    gold = view.fleet_view.shared(gold_files)[view.path]
    for fault in gold.faults:
        reason, _, advice = fault.detail.partition("; ")
        advice = advice or "mend it; the eval and the gate refuse a faulty gold file"
        yield Problem(Span(*fault[2:]), reason, advice, subject=fault.cause)
    for row, note_id, span in gold.unknown:
        if _is_accepted(view.fleet_view, row):
            continue
        advice = (
            view.fleet_view.shared(_advice, note_id) or "name the note that answers it, or `-` if none should"
        )
        message = f"`{as_written(view.fleet_view.fleet, note_id)}` names no note"
        hint = f" {IF_RENAMED.capitalize()}" if advice.endswith("?") else f"; {IF_RENAMED}"
        yield Problem(span, message, advice + hint, subject=f"{row.question} -> {note_id}")
    yield from _contradictions(view)


def _is_accepted(fleet_view: FleetView, row: GoldRow) -> bool:
    """The commit that deletes a note with the gate's consent must not fail here, nor the next one."""
    from kbcheck.linting.lookups.accepted import accepted_questions

    return plain_subject(row.question) in fleet_view.shared(accepted_questions)


def _advice(fleet_view: FleetView, note_id: str) -> str | None:
    return advise_on_unknown(fleet_view.fleet, note_id) if fleet_view.can_afford_spelling() else None


def _contradictions(view: FileView) -> Iterator[Problem]:
    pairs = [
        pair
        for pair in view.fleet_view.shared(_contradicting_rows)
        if view.path in (pair[0].path, pair[1].path)
    ]
    if not pairs:
        return
    fleet = view.fleet_view.fleet
    spans = {
        row.span.line: row.span
        for row in parse_gold(fleet.snapshot.read(view.path), fleet.workspace.json_cache).rows
    }
    for earlier, later in pairs:
        row, other = (later, earlier) if later.path == view.path else (earlier, later)
        place = (
            f"line {other.line}"
            if other.path == row.path
            else f"{fleet.workspace.shown(other.path)}:{other.line}"
        )
        yield Problem(
            spans[row.line],
            f"the same question is {_fate(other)} at {place}, and {_fate(row)} here",
            "keep one row; if either note will do, join the paths with `|`",
            subject=row.question,
        )


def _contradicting_rows(fleet_view: FleetView) -> list[tuple[GoldRow, GoldRow]]:
    """Rows that no single answer satisfies together with the first row of the same question."""
    firsts: dict[str, GoldRow] = {}
    pairs = []
    for gold in fleet_view.shared(gold_files).values():
        faulty = {unknown.row for unknown in gold.unknown}
        for row in gold.rows:
            if row not in faulty:
                first = firsts.setdefault(" ".join(fold(row.question).strip("¿?!. ").split()), row)
                if first.answers != row.answers and set(first.answers).isdisjoint(row.answers):
                    pairs.append((first, row))
    return pairs


def _fate(row: GoldRow) -> str:
    return f"answered by `{row.answers[0]}`" if row.answers else "to be declined"
