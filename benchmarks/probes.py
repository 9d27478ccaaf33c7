"""With no gold, does the gate stop edits that cost people's questions, and pass those that cost none?

python -m benchmarks.probes FLEET [--keys MODEL_KEYS_TSV] [--edits 60] [--seed 1]
"""

from __future__ import annotations

import argparse
import sys
from collections import Counter
from collections.abc import Callable, Iterator
from itertools import islice
from pathlib import Path
from random import Random

from benchmarks.mutations import Tally, show, total
from benchmarks.probes_edits import NoteEdit, NoteEditor
from kbcheck.ask.grading import grade
from kbcheck.fleet.fleet import Fleet
from kbcheck.fleet.gold import GoldRow, find_gold_paths, read_gold
from kbcheck.fleet.locate import open_fleet
from kbcheck.fleet.workspace import Workspace
from kbcheck.gating.blame import blame
from kbcheck.gating.gold import GoldSources
from kbcheck.gating.judge import Judge
from kbcheck.gating.result import FleetResult, NoteLoss
from kbcheck.search.keyword_index import KeywordIndex
from kbcheck.search.keyword_search import derive_index, open_index

FEWEST_LOST, LOST_SHARE = 2, 0.25  # of a note's questions, for an edit to count as harmful
_ATTEMPTS = 8  # for each edit that is wanted


class HiddenQuestions:
    """Sorts edits by what they cost the fleet's gold rows, which the gate is never shown."""

    def __init__(self, fleet: Fleet, seed: int) -> None:
        self.fleet = fleet.patched(dict.fromkeys(find_gold_paths(fleet)))
        self._index = open_index(self.fleet)
        rows = [row for path in find_gold_paths(fleet) for row in read_gold(fleet, path).rows if row.answers]
        self._graded = grade(self._index, rows)
        self._right: dict[str, list[GoldRow]] = {}
        for outcome in self._graded.outcomes:
            if outcome.is_right and outcome.routing.top:
                self._right.setdefault(outcome.routing.top, []).append(outcome.row)
        self._random = Random(seed)
        self.editor = NoteEditor(self.fleet, self._index, self._random)

    def harmful(self, make: Callable[[str], NoteEdit], count: int) -> Iterator[NoteEdit]:
        notes = [note_id for note_id, rows in self._right.items() if len(rows) >= FEWEST_LOST]
        return islice(filter(self._is_harmful, self._edits(make, notes, count)), count)

    def costless(self, make: Callable[[str], NoteEdit], count: int) -> Iterator[NoteEdit]:
        notes = [note_id for note_id in self.fleet.paths if self.fleet.note(note_id).keys]
        return islice(filter(self._is_costless, self._edits(make, notes, count)), count)

    def sides(self, edit: NoteEdit) -> tuple[Fleet, Fleet]:
        return self.fleet.patched(edit.control or {}), self.fleet.patched(edit.patches)

    def index_of(self, side: Fleet) -> KeywordIndex:
        return derive_index(self._index, self.fleet, side)

    def gate(self, edit: NoteEdit) -> FleetResult:
        control, candidate = self.sides(edit)
        judge = Judge(control, GoldSources([], []), index=lambda: self.index_of(control))
        return blame(judge.judge(candidate))

    def _edits(self, make: Callable[[str], NoteEdit], notes: list[str], count: int) -> Iterator[NoteEdit]:
        """Every note has its turn before any has a second, and no edit comes twice."""
        seen = set()
        turns = [one for _ in range(_ATTEMPTS) for one in self._random.sample(notes, len(notes))]
        for edit in map(make, turns[: _ATTEMPTS * count]):
            if (mark := (*edit.patches.items(), *(edit.control or {}).items())) not in seen:
                seen.add(mark)
                yield edit

    def _is_harmful(self, edit: NoteEdit) -> bool:
        rows = self._right[edit.note_id]
        after = grade(self.index_of(self.sides(edit)[1]), rows).outcomes
        lost = sum(not now.is_right and now.routing.top not in edit.homes for now in after)
        return lost >= max(FEWEST_LOST, LOST_SHARE * len(rows))

    def _is_costless(self, edit: NoteEdit) -> bool:
        control, candidate = self.sides(edit)
        before, after = (self._graded.after(self.index_of(side)).outcomes for side in (control, candidate))
        is_dropped = edit.note_id not in candidate.paths and not edit.homes
        return not any(
            was.is_right and not now.is_right
            for was, now in zip(before, after, strict=True)
            if was.routing.top != edit.note_id or not (is_dropped or now.routing.top in edit.homes)
        )


def measure(hidden: HiddenQuestions, count: int) -> Iterator[Tally]:
    """The harmful edits, the ordinary ones, and then those that tidy a fleet."""
    editor = hidden.editor
    for kinds, pick in (
        (editor.harmful, hidden.harmful),
        (editor.ordinary, hidden.costless),
        (editor.tidying, hidden.costless),
    ):
        tally: Tally = {kind: Counter() for kind in kinds}
        for kind, make in kinds.items():
            for edit in pick(make, count):
                result = hidden.gate(edit)
                found = [*result.regressions, *result.warnings]
                tally[kind].update({"edits": 1, "fail": not result.passed, "fail or warn": bool(found)})
                tally[kind]["fail as a copy"] += any(
                    isinstance(loss, NoteLoss) and loss.is_copy for loss in result.regressions
                )
                if kinds is editor.harmful:
                    blamed = found[0].caused_by[:1] if found else []
                    tally[kind]["blamed first"] += any(path in edit.patches for path in blamed)
        yield tally


def shortfalls(harmful: Tally, ordinary: Tally) -> list[str]:
    harm, usual = total(harmful), total(ordinary)
    checks = {
        "under 85% of harmful edits fail": harm["fail"] < 0.85 * harm["edits"],
        "under 90% of those blame the edited file": harm["blamed first"] < 0.9 * harm["fail or warn"],
        "over 1% of ordinary edits fail": usual["fail"] > 0.01 * usual["edits"],
    }
    return [name for name, is_missed in checks.items() if is_missed]


def with_keys(fleet: Fleet, table: Path) -> Fleet:
    """The fleet with the keys of a file of `note<TAB>key, key` rows on its `Search for` lines."""
    patches = {}
    for row in table.read_text(encoding="utf-8").splitlines():
        note_id, keys = row.split("\t")
        lines = fleet.lines(fleet.paths[note_id])
        lines[fleet.note(note_id).keys[0].line - 1] = f"**Search for:** {keys}"
        patches[fleet.paths[note_id]] = "\n".join(lines).encode()
    return fleet.patched(patches)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("fleet", help="a fleet with many gold rows; it is only read")
    parser.add_argument("--keys", type=Path, help="keys to put on the notes first")
    parser.add_argument("--edits", type=int, default=60, help="the most of each kind")
    parser.add_argument("--seed", type=int, default=1)
    arguments = parser.parse_args()
    with Workspace(arguments.fleet, use_cache=False) as workspace:
        fleet = open_fleet(workspace, arguments.fleet)
        hidden = HiddenQuestions(
            with_keys(fleet, arguments.keys) if arguments.keys else fleet, arguments.seed
        )
        harmful, ordinary, _ = map(show, measure(hidden, arguments.edits))
    missed = shortfalls(harmful, ordinary)
    print("\n".join(missed) or "Every target is met.")
    return bool(missed)


if __name__ == "__main__":
    sys.exit(main())
