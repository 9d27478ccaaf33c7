"""The one loop: propose moves, try each, verify the whole, and drop what is to blame."""

from __future__ import annotations

import zlib
from collections.abc import Callable, Sequence

from kbcheck.evaluation.grading import Grading, grade
from kbcheck.gold.rows import GoldRow
from kbcheck.linting.finding import LintFinding
from kbcheck.misses.log import read_misses
from kbcheck.note.words import tokens
from kbcheck.suggest.moves import GATE, KEYLESS, MORE_KEYS, THIN, Move
from kbcheck.suggest.propose import bad_keys, more_keys, questions
from kbcheck.suggest.propose.context import ProposalContext
from kbcheck.suggest.result import KeptBack
from kbcheck.suggest.search.verify import Faults
from kbcheck.suggest.trial.trials import MoveTrials

_KEPT_BACK_ONE_IN = 5
_FEWEST_ROWS_TO_KEEP_BACK = 20
_MOST_ROUNDS = 12


class SearchLoop:
    def __init__(
        self, context: ProposalContext, findings: Sequence[LintFinding], repair: Sequence[Move]
    ) -> None:
        self._repaired = {move.note_id for move in repair}
        self._context = context
        self._findings = [one for one in findings if one.note_id in context.editable]
        self._only_findings = context.options.lint.select is not None
        is_logged = context.options.use_misses and not self._only_findings
        self.misses = read_misses(context.fleet)[: questions.MOST_MISSES] if is_logged else []
        self.kept_back: KeptBack | None = None

    def search(self, start: Grading, new_trials: Callable[[Grading], MoveTrials]) -> list[Move]:
        """With enough gold, a fifth sits out a first pass, to show what new questions would gain."""
        context = self._context
        hidden = [one for one in start.outcomes if _is_kept_back(one.row)]
        if len(start.outcomes) < _FEWEST_ROWS_TO_KEEP_BACK or not hidden:
            context.trials = new_trials(start)
            self._propose()
            return context.trials.taken
        shown = [one for one in start.outcomes if not _is_kept_back(one.row)]
        first = context.trials = new_trials(Grading(start.index, shown, ()))
        self._propose()
        before = [one for one in hidden if one.row.answers]
        after = grade(first.draft.index, [one.row for one in before]).outcomes
        self.kept_back = KeptBack(
            len(before), *(sum(one.is_right for one in side) for side in (before, after))
        )
        context.trials = new_trials(start)
        for move in context.options.track(first.taken, "Trying them on all the gold"):
            if objection := context.offer(move):
                self._explain(move, objection)
        self._propose()
        return context.trials.taken

    def settle(self, moves: Sequence[Move], faults_of: Callable[[Sequence[Move]], Faults]) -> list[Move]:
        """The moves that are sound together, with the comments that they need. The gate's repair stays."""
        for _ in range(_MOST_ROUNDS):
            whole = [*moves, *more_keys.short_line_comments(self._context, moves)]
            faults = {move: why for move, why in faults_of(whole).items() if move.topic != GATE}
            if not faults:
                return whole
            for move, why in faults.items():
                self._explain(move, why)
            # A line cannot be offered without the comment that it needs.
            closed = {move.note_id for move in faults if move.comment}
            moves = [m for m in moves if m.topic == GATE or (m not in faults and m.note_id not in closed)]
        self._context.fleet.workspace.notice(
            "no set of suggestions was sound as a whole; try fewer notes at a time"
        )
        return [move for move in moves if move.topic == GATE]

    def _propose(self) -> None:
        context = self._context
        bad_keys.mend_keys(context, context.options.track(self._findings, "Trying rewrites"))
        bad_keys.remove_strays(context, self._findings, self._only_findings)
        topics = {one.note_id or "": one.code for one in self._findings if one.code in (THIN, KEYLESS)}
        for note_id in sorted(self._repaired.intersection(context.editable)):
            if context.working_keys(note_id) >= context.editable[note_id].minimum:
                topics.pop(note_id, None)
            elif not context.fleet.note(note_id).keys:
                topics[note_id] = KEYLESS
        if self._only_findings:
            more_keys.add_keys(context, topics)
            return
        has_room = [
            note_id
            for note_id, counts in context.editable.items()
            if 0 < counts.minimum <= context.working_keys(note_id) < counts.target
            if note_id not in self._repaired
        ]
        more_keys.add_keys(context, dict.fromkeys(has_room, MORE_KEYS) | topics)
        questions.answer_gold(context)
        questions.answer_misses(context, self.misses)
        # A new key may have made a dead one's wording find its note.
        bad_keys.mend_keys(context, self._findings)

    def _explain(self, move: Move, objection: str) -> None:
        reasons = self._context.reasons
        reasons[move.note_id, move.old.text if move.old else ""] = f"an edit was tried, but {objection}"
        reasons.update(dict.fromkeys((("", question) for question in move.questions), objection))


def _is_kept_back(row: GoldRow) -> bool:
    return zlib.crc32(" ".join(tokens(row.question)).encode("utf-8", "replace")) % _KEPT_BACK_ONE_IN == 0
