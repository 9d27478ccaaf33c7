"""Judge one candidate fleet against its control."""

from __future__ import annotations

from collections.abc import Callable, Collection, Sequence
from functools import cached_property, partial

from kbcheck.ask.grading import Grading, grade
from kbcheck.fleet.fleet import Fleet
from kbcheck.fleet.gold import GoldRow
from kbcheck.gating.changes import Changes
from kbcheck.gating.comparison import QuestionChange, compare, rows_that_decide
from kbcheck.gating.gold import (
    GoldSources,
    RowMatch,
    SideGold,
    follow,
    match_rows,
    question_key,
    read_candidate_gold,
    read_control_gold,
    retargeted_kind,
)
from kbcheck.gating.note_losses import note_effects
from kbcheck.gating.probes import NoteScoreChange, Prober
from kbcheck.gating.records import gold_ids, hashes_of
from kbcheck.gating.regressions import Regressions
from kbcheck.gating.result import FleetResult, Hashes, Retargeted
from kbcheck.gating.verdict import excuse
from kbcheck.progress import Track, untracked
from kbcheck.search.build import derive_index, open_index
from kbcheck.search.keywords import KeywordIndex

NO_CHANGE = "no note, alias or gold row changed"
NEVER_HAD_GOLD = "there is no gold file"
NO_ROW_TO_ASK = "the gold has no row to ask"
GOLD_IS_NEW = "every gold row is new"
NO_PROBES = ", and nothing changed how a note is found"
PROBES_OFF = ", and probes are off"


class Judge:
    """Grades the control once, so that each of many candidates costs only what its change can reach.

    In a merge the candidate's new rows are asked of the control too, since the other parent wrote them.
    """

    def __init__(
        self,
        control: Fleet,
        gold: GoldSources,
        *,
        strict: bool = False,
        is_merge: bool = False,
        index: Callable[[], KeywordIndex] | None = None,
    ) -> None:
        """`index` gives the control's, for a caller that holds it open already."""
        self._open_index = index or partial(open_index, control)
        self._control = control
        self._sources = gold
        self._is_merge = is_merge
        self._thresholds = control.settings.gate._replace(strict=strict or control.settings.gate.strict)
        self._gold = read_control_gold(control, gold)
        self._graded: tuple[list[GoldRow], Grading] | None = None

    def judge(
        self, candidate: Fleet, *, blame: bool = True, quick: bool = False, track: Track = untracked
    ) -> FleetResult:
        """Allowances are applied; acceptances are not. Without `blame`, no regression has causes."""
        gold = read_candidate_gold(candidate, self._sources, self._control, self._gold)
        changes = Changes(self._control, candidate)
        new_rows = [row for file in gold.files.values() for row in (*file.rows, *file.skipped)]
        rows = self._control_rows(changes, new_rows)
        result = self._begin(changes, gold, has_rows=bool(rows))
        if not quick:
            result = result._replace(hashes=(self._hashes, hashes_of(candidate, gold.contents)))
        if changes.is_empty and gold_ids(self._gold.contents) == gold_ids(gold.contents):
            result = result._replace(uncompared=result.uncompared or NO_CHANGE)
            if quick:
                return result
        index = derive_index(self._index, self._control, candidate)
        match = match_rows(rows, new_rows, changes.renames)
        if quick and not (match.removed or match.retargeted or self._thresholds.metrics):
            reached = rows_that_decide(rows, changes, self._index, index)
            if len(reached) < len(rows):
                result = result._replace(unreached=len(rows) - len(reached))
                rows, match = reached, match._replace(followed=reached)
        regressions = Regressions(changes, self._index, index, self._thresholds, blame, track)
        before = self._grade(rows)
        after = before.after(index, match.followed)
        result = self._compare(result, changes, before, after, match, regressions)
        if rows and gold.is_empty:
            had, kept = self._sources.control, candidate.snapshot.has
            regressions.add_no_gold([path for path in had if path in gold.files or not kept(path)])
        shifts = self._probe(changes, index, track, quick)
        effects = note_effects(changes, shifts)
        regressions.add_notes(shifts, effects)
        regressions.add_takeovers(is_listing=blame and (not quick or self._thresholds.probes == "off"))
        skipped = {row for file in gold.files.values() for row in file.skipped}
        result = result._replace(
            found=regressions.found,
            uncompared=None if shifts or (effects and self._control.paths) else result.uncompared,
            warnings=regressions.warnings,
            effects=effects,
            probes=sum(shift.tally.made for shift in shifts),
            drift=regressions.drift,
            takeovers=regressions.takeovers,
            uncovered=_uncovered(changes, new_rows),
            new_rows=grade(index, [row for row in match.new if row not in skipped]).outcomes,
            removed_rows=[rows[at] for at in sorted(match.removed)],
        )
        return excuse(result)

    def _probe(
        self, changes: Changes, index: KeywordIndex, track: Track, quick: bool
    ) -> list[NoteScoreChange]:
        if self._thresholds.probes == "off" or changes.is_empty or not self._index.size:
            return []
        return self._prober.after_change(changes, index, track, quick)

    def _begin(self, changes: Changes, gold: SideGold, has_rows: bool) -> FleetResult:
        control, candidate = self._control, changes.candidate
        notices = [*self._gold.notices, *gold.notices]
        if control.paths and control.settings.gate != candidate.settings.gate:
            notices.append("the gate's settings changed; those from before the change judge this one")
        no_probes = PROBES_OFF if self._thresholds.probes == "off" else NO_PROBES if control.paths else ""
        has_new_rows = any(file.rows for file in gold.files.values())
        no_rows = GOLD_IS_NEW if has_new_rows else NO_ROW_TO_ASK if gold.files else NEVER_HAD_GOLD
        return FleetResult(
            candidate.root,
            control.root,
            self._thresholds,
            hashes=(),
            uncompared=None if has_rows else no_rows + no_probes,
            renames=changes.renames,
            notices=notices,
        )

    def _compare(
        self,
        result: FleetResult,
        changes: Changes,
        before: Grading,
        after: Grading,
        match: RowMatch,
        regressions: Regressions,
    ) -> FleetResult:
        retargeted = []
        shifts = []
        for at, row in match.retargeted.items():
            old, unedited = before.outcomes[at], after.outcomes[at]
            edited = unedited._replace(row=row)
            retargeted.append(Retargeted(old.row, edited))
            if kind := retargeted_kind(old, unedited, edited):
                shifts.append((QuestionChange(kind, old, edited), unedited))
        before, after = _without(before, match.retargeted), _without(after, match.retargeted)
        comparison = compare(
            before, after, changes.touched, changes.renames, self._thresholds.overlap_tolerance
        )
        regressions.add_comparison(comparison, before, after, {match.followed[at] for at in match.removed})
        for shift, unedited in shifts:
            regressions.add_retargeted(shift, unedited)
        return result._replace(
            before=before.outcomes,
            after=after.outcomes,
            floor_before=before.index.floor,
            floor_after=after.index.floor,
            improvements=comparison.improvements,
            overlap=comparison.overlap,
            metrics=regressions.add_metrics(before, after),
            retargeted_rows=retargeted,
        )

    def _control_rows(self, changes: Changes, new_rows: Sequence[GoldRow]) -> list[GoldRow]:
        rows = [row for file in self._gold.files.values() for row in file.rows]
        if self._is_merge:
            asked = {question_key(row.question) for row in rows}
            rows += [row for row in new_rows if question_key(row.question) not in asked]
        elif not _has_unknown(self._gold):
            return rows if self._control.paths else []
        # Rows written for the candidate know a renamed note by its new name, and may name new notes.
        known = self._control.paths
        traced = (follow(row, changes.old_ids) for row in rows if known)
        return [row for row in traced if not row.answers or any(answer in known for answer in row.answers)]

    def _grade(self, rows: list[GoldRow]) -> Grading:
        if self._graded is None or self._graded[0] != rows:
            self._graded = rows, grade(self._index, rows)
        return self._graded[1]

    @cached_property
    def _hashes(self) -> Hashes:
        return hashes_of(self._control, self._gold.contents)

    @cached_property
    def _prober(self) -> Prober:
        return Prober(self._control, self._index)

    @cached_property
    def _index(self) -> KeywordIndex:
        return self._open_index()


def _has_unknown(gold: SideGold) -> bool:
    return any(file.unknown for file in gold.files.values())


def _uncovered(changes: Changes, rows: Sequence[GoldRow]) -> list[str]:
    covered = {changes.renames.get(answer, answer) for row in rows for answer in row.answers}
    return sorted(
        changes.candidate.paths[change.new_id]
        for change in changes.notes
        if change.new_id and change.new_id not in covered
        if any(note and note.keys for note in (change.old, change.new))
    )


def _without(grading: Grading, positions: Collection[int]) -> Grading:
    if not positions:
        return grading
    outcomes = [outcome for at, outcome in enumerate(grading.outcomes) if at not in positions]
    return Grading(grading.index, outcomes, range(len(outcomes)))
