"""Judge one candidate fleet against its control."""

from __future__ import annotations

from collections.abc import Callable, Collection, Mapping, Sequence
from functools import cached_property, partial

from kbcheck.ask.grading import Grading, grade
from kbcheck.files.snapshot import content_id
from kbcheck.fleet.fleet import Fleet
from kbcheck.fleet.gold import GoldRow, question_key
from kbcheck.gating.causes import Causes
from kbcheck.gating.changes import Changes
from kbcheck.gating.comparison import regression_kind
from kbcheck.gating.gold import (
    GoldSources,
    RowMatch,
    SideGold,
    follow,
    match_rows,
    read_candidate_gold,
    read_control_gold,
    retargeted_kind,
)
from kbcheck.gating.key_blame import KeyBlame
from kbcheck.gating.metrics import compare_metrics
from kbcheck.gating.note_losses import NoteFindings
from kbcheck.gating.result import (
    Cause,
    Change,
    Compared,
    FleetResult,
    Kind,
    Loss,
    MetricShift,
    Part,
    QuestionLoss,
    Retargeted,
)
from kbcheck.gating.verdict import verdict
from kbcheck.gating.weighing import Prober, Weighing
from kbcheck.progress import Track, untracked
from kbcheck.search.build import derive_index, open_index
from kbcheck.search.keywords import KeywordIndex

NO_CHANGE = "no note, alias or gold row changed"
_ROW_REMOVED = "its gold row was removed or reworded in the same change"
_ROW_RETARGETED = "its gold row has a new answer, which is not a hit"
_TAKEOVERS = (
    "`gate.takeovers` no longer does anything, since probes cover it; remove it, and see `gate.probes`"
)


class Judge:
    """Grades the control once, so that each of many candidates costs only what its change can reach."""

    def __init__(
        self,
        control: Fleet,
        gold: GoldSources,
        *,
        strict: bool = False,
        index: Callable[[], KeywordIndex] | None = None,
    ) -> None:
        """`index` gives the control's, for a caller that holds it open already."""
        self._open_index = index or partial(open_index, control)
        self._control = control
        self._sources = gold
        self._thresholds = control.settings.gate._replace(strict=strict or control.settings.gate.strict)
        self._gold = read_control_gold(control, gold)
        self._graded: tuple[list[GoldRow], Grading] | None = None

    def judge(self, candidate: Fleet, track: Track = untracked) -> FleetResult:
        """Return the verdict, with allowances applied and records not. `blame` adds the causes."""
        gold = read_candidate_gold(candidate, self._sources, self._control, self._gold)
        changes = Changes(self._control, candidate)
        present_rows = [row for file in gold.files.values() for row in (*file.rows, *file.skipped)]
        rows = self._control_rows(changes) + self._new_rows_to_ask(changes, gold)
        result = self._begin(changes, gold, len(rows))
        if changes.is_empty and gold_ids(self._gold.contents) == gold_ids(gold.contents):
            return result._replace(uncompared=result.uncompared or NO_CHANGE)

        index = derive_index(self._index, self._control, candidate)
        notes = NoteFindings(changes, self._index, index, self._probe(changes, index, track))
        match = match_rows(rows, present_rows, changes.renames)
        before = self._grade(rows)
        after = before.after(index, match.followed)
        retargeted, others = _judge_retargeted(match, before, after)
        before, after = _without(before, match.retargeted), _without(after, match.retargeted)
        metrics = compare_metrics(self._control, candidate, before, after, self._thresholds.metrics)
        others += [_metric_loss(shift) for shift in metrics if shift.is_worse]
        if rows and gold.is_empty:
            others.append(self._no_gold(changes, gold))
        judged = verdict(
            before,
            after,
            self._thresholds,
            touched=changes.touched,
            renames=changes.renames,
            others=[*others, *notes.losses],
        )

        removed = {match.followed[at] for at in match.removed}
        is_compared = notes.is_probed or (notes.effects and self._control.paths)
        root = candidate.root
        return result._replace(
            uncompared=None if is_compared else result.uncompared,
            before=before.outcomes,
            after=after.outcomes,
            floor_before=before.index.floor,
            floor_after=after.index.floor,
            losses=[_with_removal(loss, removed)._replace(fleet=root) for loss in judged.losses],
            warnings=[loss._replace(fleet=root) for loss in judged.warnings],
            drift=[loss._replace(fleet=root) for loss in judged.drift],
            improvements=judged.improvements,
            overlap=judged.overlap,
            metrics=metrics,
            effects=notes.effects,
            probes=notes.probes,
            uncovered=_uncovered(changes, present_rows),
            new_rows=grade(index, [follow(row, changes.renames) for row in self._new_rows(gold)]).outcomes,
            retargeted_rows=retargeted,
            removed_rows=[rows[at] for at in sorted(match.removed)],
            tracer=KeyBlame(changes, self._index, index, notes),
        )

    def _probe(self, changes: Changes, index: KeywordIndex, track: Track) -> Weighing:
        if self._thresholds.probes == "off" or changes.is_empty or not self._index.size:
            return Weighing({}, [])
        return self._prober.after_change(changes, index, track)

    def _begin(self, changes: Changes, gold: SideGold, questions: int) -> FleetResult:
        """Return what is known before any question is asked."""
        control, candidate = self._control, changes.candidate
        notices = [*self._gold.notices, *gold.notices]
        if control.paths and control.settings.gate != candidate.settings.gate:
            notices.append("the gate's settings changed; those from before the change judge this one")
        if line := candidate.settings.lines.get("gate.takeovers"):
            notices.append(f"{candidate.workspace.shown(candidate.settings.path or '')}:{line}: {_TAKEOVERS}")
        return FleetResult(
            Compared(control, self._gold.contents),
            Compared(candidate, gold.contents),
            self._thresholds,
            questions,
            uncompared=None if questions else self._why_nothing_is_asked(gold),
            is_probed_alone=bool(control.paths) and self._thresholds.probes != "off" and not gold.files,
            renames=changes.renames,
            notices=notices,
        )

    def _why_nothing_is_asked(self, gold: SideGold) -> str:
        if gold.rows:
            reason = "every gold row is new"
        elif gold.files:
            reason = "the gold has no row to ask"
        else:
            reason = "there is no gold file"
        if self._thresholds.probes == "off":
            return f"{reason}, and probes are off"
        return f"{reason}, and nothing changed how a note is found" if self._control.paths else reason

    def _no_gold(self, changes: Changes, gold: SideGold) -> QuestionLoss:
        """Blames the gold files that are gone or emptied. With none, a setting left them out."""
        kept = changes.candidate.snapshot.has
        paths = [path for path in self._sources.control if path in gold.files or not kept(path)]
        causes = [Cause(path, Part.GOLD, Change.REMOVED) for path in paths] or [
            Causes(changes).of_settings("gold", "roots")
        ]
        return QuestionLoss(
            Kind.NO_GOLD, causes=causes, detail="no gold is left, so nothing would be gated again"
        )

    def _control_rows(self, changes: Changes) -> list[GoldRow]:
        if not self._control.paths:
            return []
        has_unknown = any(file.unknown for file in self._gold.files.values())
        return self._traced(self._gold.rows, changes) if has_unknown else self._gold.rows

    def _new_rows(self, gold: SideGold) -> list[GoldRow]:
        if gold.contents == self._gold.contents:
            return []
        known = {question_key(row.question) for row in self._gold.rows}
        return [row for row in gold.rows if question_key(row.question) not in known]

    def _new_rows_to_ask(self, changes: Changes, gold: SideGold) -> list[GoldRow]:
        """Return the new rows that the control gets right. The others record a miss, and cannot fail."""
        rows = self._traced(self._new_rows(gold), changes)
        if not rows or not self._control.paths:
            return []
        return [outcome.row for outcome in grade(self._index, rows).outcomes if outcome.is_good]

    def _traced(self, rows: Sequence[GoldRow], changes: Changes) -> list[GoldRow]:
        """Return rows that were written for the candidate, with the control's ids. A new note has none."""
        known = self._control.paths
        traced = (follow(row, changes.old_ids) for row in rows)
        return [row for row in traced if not row.answers or any(answer in known for answer in row.answers)]

    def _grade(self, rows: list[GoldRow]) -> Grading:
        if self._graded is None or self._graded[0] != rows:
            self._graded = rows, grade(self._index, rows)
        return self._graded[1]

    @cached_property
    def _prober(self) -> Prober:
        return Prober(self._control, self._index)

    @cached_property
    def _index(self) -> KeywordIndex:
        return self._open_index()


def _judge_retargeted(
    match: RowMatch, before: Grading, after: Grading
) -> tuple[list[Retargeted], list[QuestionLoss]]:
    """Return the rows that were given another answer, and the losses among them."""
    retargeted, losses = [], []
    for at, row in match.retargeted.items():
        old, unedited = before.outcomes[at], after.outcomes[at]
        edited = unedited._replace(row=row)
        retargeted.append(Retargeted(old.row, edited))
        if kind := retargeted_kind(old, unedited, edited):
            new = unedited if regression_kind(old, unedited) else edited
            losses.append(QuestionLoss(kind, new.row.question, old, new, detail=_ROW_RETARGETED))
    return retargeted, losses


def _metric_loss(shift: MetricShift) -> QuestionLoss:
    detail = (
        f"the metric {shift.name} went from {shift.before:.4f} to {shift.after:.4f}, "
        f"past its tolerance of {shift.tolerance:g}"
    )
    return QuestionLoss(Kind.METRIC, shift.name, loss=abs(shift.after - shift.before), detail=detail)


def _with_removal(loss: Loss, removed: Collection[GoldRow]) -> Loss:
    if isinstance(loss, QuestionLoss) and loss.after and loss.after.row in removed:
        return loss._replace(detail=_ROW_REMOVED)
    return loss


def gold_ids(gold: Mapping[str, bytes]) -> list[str]:
    return sorted(map(content_id, gold.values()))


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
