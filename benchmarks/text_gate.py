"""In a search by text, does the gate stop edits that cost people's questions, and pass ordinary ones?

python -m benchmarks.text_gate FLEET... [--edits 30] [--seed 1]
"""

from __future__ import annotations

import argparse
import sys
from collections import Counter
from collections.abc import Iterator, Mapping
from itertools import islice
from random import Random

from benchmarks.mutations import Tally, show, total
from benchmarks.probes_edits import NoteEdit
from benchmarks.text_edits import Maker, TextEditor
from kbcheck.ask.grading import grade_search
from kbcheck.fleet.fleet import Fleet
from kbcheck.fleet.gold import find_gold_paths, read_gold
from kbcheck.fleet.locate import open_fleet
from kbcheck.fleet.workspace import Workspace
from kbcheck.gating.blame import blame
from kbcheck.gating.gold import GoldSources
from kbcheck.gating.judge import Judge
from kbcheck.gating.result import FleetResult, NoteLoss
from kbcheck.search.methods import BM25, Methods, SearchChoice

_ATTEMPTS = 5  # for each harmful edit that is wanted
_REAL_NOTES = 3  # for each edit of another kind, since a few in a hundred must be told apart


def without_keys(fleet: Fleet) -> Fleet:
    patches = {}
    for path in fleet.paths.values():
        lines = [line for line in fleet.lines(path) if not line.startswith("**Search for:**")]
        patches[path] = "\n".join(lines).encode()
    return fleet.patched(patches)


class TextTrials:
    """Makes edits, and has the gate judge each one with the fleet's gold and without it."""

    def __init__(self, fleet: Fleet, seed: int) -> None:
        self._fleet = without_keys(fleet)
        self._search = Methods(self._fleet).bm25
        self._gold = find_gold_paths(fleet)
        rows = [row for path in self._gold for row in read_gold(fleet, path).rows]
        self._right = [outcome for outcome in grade_search(self._search, rows, 1) if outcome.is_right]
        self._random = Random(seed)
        self._judges = self._judges_of(self._fleet)
        self.editor = TextEditor(self._search.index, self._random)

    def harmful(self, kinds: Mapping[str, Maker], count: int) -> Tally:
        """An edit is harmful if a question that found its note first no longer does."""
        notes = sorted({outcome.routing.top or "" for outcome in self._right})
        return {
            kind: self._tally(
                islice(filter(self._is_harmful, self._edits(make, notes, _ATTEMPTS * count)), count)
            )
            for kind, make in kinds.items()
        }

    def ordinary(self, kinds: Mapping[str, Maker], count: int) -> Tally:
        """These are taken as they come, whatever they cost."""
        notes = sorted(self._fleet.paths)
        return {kind: self._tally(self._edits(make, notes, count)) for kind, make in kinds.items()}

    def _edits(self, make: Maker, notes: list[str], count: int) -> Iterator[NoteEdit]:
        """Every note has its turn before any has a second, and no edit comes twice."""
        turns = [note_id for _ in range(_ATTEMPTS) for note_id in self._random.sample(notes, len(notes))]
        seen = set()
        for edit in map(make, turns[:count]):
            is_change = any(
                not self._fleet.snapshot.has(path) or self._fleet.snapshot.read(path) != data
                for path, data in (edit.control or edit.patches).items()
            )
            if is_change and (mark := (edit.note_id, *edit.patches.values())) not in seen:
                seen.add(mark)
                yield edit

    def _is_harmful(self, edit: NoteEdit) -> bool:
        after = self._search.after(self._fleet.patched(edit.patches))
        return not all(
            outcome.is_right for outcome in grade_search(after, [old.row for old in self._right], 1)
        )

    def _tally(self, edits: Iterator[NoteEdit]) -> Counter[str]:
        counts: Counter[str] = Counter()
        for edit in edits:
            judges = self._judges_of(self._fleet.patched(edit.control)) if edit.control else self._judges
            with_gold, alone = (blame(judge.judge(self._fleet.patched(edit.patches))) for judge in judges)
            edited = edit.control or edit.patches
            counts.update(
                {
                    "edits": 1,
                    "gold: fail": not with_gold.passed,
                    "gold: file blamed": _is_blamed(with_gold, edited),
                    "gold: a row lost": not all(isinstance(loss, NoteLoss) for loss in with_gold.regressions),
                    "no gold: fail": not alone.passed,
                    "no gold: named": any(
                        set(loss.caused_by) & set(edited) for loss in (*alone.losses, *alone.warnings)
                    ),
                }
            )
        return counts

    def _judges_of(self, control: Fleet) -> list[Judge]:
        return [
            Judge(control, GoldSources(paths, paths), choice=SearchChoice(BM25)) for paths in (self._gold, [])
        ]


def _is_blamed(result: FleetResult, edited: Mapping[str, object]) -> bool:
    return any(loss.caused_by[0] in edited for loss in result.regressions[:1] if loss.causes)


def measure(trials: TextTrials, count: int) -> dict[str, Tally]:
    editor = trials.editor
    return {
        "dropping": trials.harmful(editor.dropping, count),
        "renaming": trials.harmful(editor.renaming, count),
        "taking": trials.harmful(editor.taking, count),
        "light": trials.ordinary(editor.light, count),
        "adding": trials.ordinary(editor.adding, _REAL_NOTES * count),
    }


def shortfalls(sums: Mapping[str, Counter[str]]) -> list[str]:
    def share(column: str, *groups: str) -> float:
        return sum(sums[group][column] for group in groups) / sum(sums[group]["edits"] for group in groups)

    checks = {
        "with gold, under 95% of harm fails": share("gold: fail", "dropping", "renaming", "taking") < 0.95,
        "with gold, over 1.5% of light edits fail": share("gold: fail", "light") > 0.015,
        "with no gold, under 90% of takings fail": share("no gold: fail", "taking") < 0.9,
        "with no gold, under 90% of dropped text is named": share("no gold: named", "dropping") < 0.9,
        "with no gold, over 1% of light edits fail": share("no gold: fail", "light") > 0.01,
        "with no gold, over 5% of real notes fail": share("no gold: fail", "adding") > 0.05,
    }
    return [name for name, is_missed in checks.items() if is_missed]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("fleets", nargs="+", help="fleets with many gold rows; they are only read")
    parser.add_argument("--edits", type=int, default=30, help="the most of each kind")
    parser.add_argument("--seed", type=int, default=1)
    arguments = parser.parse_args()
    sums: dict[str, Counter[str]] = {}
    for root in arguments.fleets:
        with Workspace(root) as workspace:
            groups = measure(TextTrials(open_fleet(workspace, root), arguments.seed), arguments.edits)
        print(root)
        show({kind: counts for tally in groups.values() for kind, counts in tally.items()})
        for group, tally in groups.items():
            sums.setdefault(group, Counter()).update(total(tally))
    show(sums)
    missed = shortfalls(sums)
    print("\n".join(missed) or "Every target is met.")
    return bool(missed)


if __name__ == "__main__":
    sys.exit(main())
