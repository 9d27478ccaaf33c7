"""Measure changes to one index, each for the cost of the questions that it reaches."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cached_property

from kbcheck.config.settings import GateSettings
from kbcheck.evaluation.grading import Grading, Outcome, grade
from kbcheck.fleet.gold import GoldRow
from kbcheck.gating.kinds import paired_overlap
from kbcheck.index.keywords import KeywordIndex
from kbcheck.suggest.draft import Change
from kbcheck.suggest.effects import Effect, gold_effect, tally
from kbcheck.suggest.questions import Reach


class GoldYardstick:
    def __init__(self, index: KeywordIndex, rows: Sequence[GoldRow], gate: GateSettings) -> None:
        self.index = index
        self.rows = rows
        self._gate = gate

    @cached_property
    def grading(self) -> Grading:
        return grade(self.index, self.rows)

    def effect_of(self, change: Change) -> Effect:
        return gold_effect(self.grading, self.grading.after(change.index), set(change.notes), self._gate)

    def effect_since(self, undone: Change) -> Effect:
        """Of the change that leads here from there."""
        return gold_effect(self.grading.after(undone.index), self.grading, set(undone.notes), self._gate)


class SentenceYardstick:
    """No gate reads sentences, so no effect on them fails it. Overlap is over the sentences reached."""

    def __init__(self, index: KeywordIndex, rows: Sequence[GoldRow]) -> None:
        self.index = index
        self.rows = rows
        self._asked = [index.expand(row.question) for row in rows]
        self._before: dict[int, Outcome] = {}
        self._reach = Reach()
        for at, asked in enumerate(self._asked):
            self._reach.add(at, asked)

    def effect_of(self, change: Change) -> Effect:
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
