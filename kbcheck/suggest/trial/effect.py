"""What a change does to the gold rows or, with none, to the notes' own sentences."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import suppress
from functools import cached_property

from kbcheck.config.settings import GateSettings
from kbcheck.errors import KbcheckError
from kbcheck.evaluation.grading import Grading, Outcome, grade
from kbcheck.fleet.fleet import Fleet
from kbcheck.gating.comparison import compare
from kbcheck.gating.kinds import ScoreOverlap, paired_overlap
from kbcheck.gold.rows import GoldRow, find_gold_paths, read_gold
from kbcheck.index.keywords import KeywordIndex
from kbcheck.suggest.result import Effect
from kbcheck.suggest.trial.draft import DraftChange
from kbcheck.suggest.trial.worth import Reach


def is_good(outcome: Outcome) -> bool:
    return outcome.is_right if outcome.row.answers else not outcome.is_hit


def tally(pairs: Sequence[tuple[Outcome, Outcome]], overlap: ScoreOverlap) -> Effect:
    return Effect(
        [after for before, after in pairs if is_good(after) and not is_good(before)],
        [after for before, after in pairs if is_good(before) and not is_good(after)],
        overlap=(overlap.before.inverted_share, overlap.after.inverted_share),
        promoted=sum(old.is_right and new.is_right and new.is_hit and not old.is_hit for old, new in pairs),
    )


def gold_effect(before: Grading, after: Grading, touched: set[str], gate: GateSettings) -> Effect:
    """One of the two gradings comes from the other by `Grading.after`."""
    regraded = min(before.regraded, after.regraded, key=len)
    pairs = [(before.outcomes[at], after.outcomes[at]) for at in regraded]
    if all(old.routing == new.routing for old, new in pairs):
        return Effect()
    comparison = compare(before, after, touched, tolerance=gate.overlap_tolerance)
    drift = comparison.drift if gate.strict else []
    fails = comparison.is_worse or bool(drift)
    return tally(pairs, comparison.overlap)._replace(
        regressions=comparison.regressions + drift, fails_gate=fails
    )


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
    from kbcheck.gating.gold.row_matching import question_key
    from kbcheck.gating.request import GateRequest
    from kbcheck.gating.sides import open_sides

    workspace = fleet.workspace
    if workspace.repository is not None:
        with suppress(KbcheckError):  # the gate's repair meets the same fault, and reports it
            sides = open_sides(workspace, GateRequest(workspace.absolute(fleet.root)))
            records = new_records(sides.candidate_files, [sides.control_files])
            trades = (trade for record in records for trade in record.trades if trade.fleet == fleet.root)
            return frozenset(question_key(trade.subject) for trade in trades if trade.subject)
    return frozenset()


class GoldEffects:
    def __init__(self, index: KeywordIndex, rows: Sequence[GoldRow], gate: GateSettings) -> None:
        self.index = index
        self.rows = rows
        self._gate = gate

    @cached_property
    def grading(self) -> Grading:
        return grade(self.index, self.rows)

    def effect_of(self, change: DraftChange) -> Effect:
        return gold_effect(self.grading, self.grading.after(change.index), set(change.notes), self._gate)

    def effect_since(self, undone: DraftChange) -> Effect:
        """Of the change that leads here from there."""
        return gold_effect(self.grading.after(undone.index), self.grading, set(undone.notes), self._gate)


class SentenceEffects:
    """No gate reads sentences, so no effect on them fails it. Overlap is over the sentences reached."""

    def __init__(self, index: KeywordIndex, rows: Sequence[GoldRow]) -> None:
        self.index = index
        self.rows = rows
        self._asked = [index.expand(row.question) for row in rows]
        self._before: dict[int, Outcome] = {}
        self._reach = Reach()
        for at, asked in enumerate(self._asked):
            self._reach.add(at, asked)

    def effect_of(self, change: DraftChange) -> Effect:
        reached, index = sorted(self._reach.of_change(change)), change.index
        for at in reached:
            if at not in self._before:
                self._before[at] = Outcome(self.rows[at], self._asked[at], self.index.route(self._asked[at]))
        before = [self._before[at] for at in reached]
        has_new_aliases = index.aliases is not self.index.aliases
        asked = [index.expand(old.row.question) if has_new_aliases else old.asked for old in before]
        after = [
            Outcome(old.row, words, index.route(words)) for old, words in zip(before, asked, strict=True)
        ]
        if before == after:
            return Effect()
        return tally(list(zip(before, after, strict=True)), paired_overlap(before, after))
