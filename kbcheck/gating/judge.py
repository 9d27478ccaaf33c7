"""Judge one candidate fleet against its control."""

from __future__ import annotations

from collections.abc import Callable, Collection, Mapping, Sequence
from functools import cached_property, partial
from typing import TYPE_CHECKING

from kbcheck.ask.summary import metric_named
from kbcheck.files.snapshot import content_id
from kbcheck.fleet.fleet import Fleet
from kbcheck.fleet.gold import GoldRow, question_key
from kbcheck.gating.blame import Causes
from kbcheck.gating.by_keys import KeyControl, KeyTrial
from kbcheck.gating.changes import Changes
from kbcheck.gating.effects import losses_of_left
from kbcheck.gating.gold import (
    GoldSources,
    SideGold,
    follow,
    match_rows,
    read_candidate_gold,
    read_control_gold,
)
from kbcheck.gating.question_losses import Comparison, SearchSide, compare_metrics, retargeted_loss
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
from kbcheck.progress import Track, untracked
from kbcheck.search.base import DEPTH, KEYWORD
from kbcheck.search.keyword_index import KeywordIndex
from kbcheck.search.keyword_search import open_index

if TYPE_CHECKING:
    from kbcheck.gating.by_text import TextTrial
    from kbcheck.search.methods import SearchChoice

NO_CHANGE = "no note, alias or gold row changed"
_ROW_REMOVED = "its gold row was removed or reworded in the same change"
_TAKEOVERS = (
    "`gate.takeovers` no longer does anything, since probes cover it; remove it, and see `gate.probes`"
)
_DEPTH = 10  # notes listed for a question; an answer that falls further is in no near tie


class Judge:
    """Keeps the control's side, so that each of many candidates costs only what its change can reach."""

    def __init__(
        self,
        control: Fleet,
        gold: GoldSources,
        *,
        strict: bool = False,
        choice: SearchChoice | None = None,
        index: Callable[[], KeywordIndex] | None = None,
    ) -> None:
        """`index` gives the control's keyword index, for a caller that holds it open already."""
        self._open_index = index or partial(open_index, control)
        self._control = control
        self._sources = gold
        self._choice = choice
        self._search = control.settings.search if choice is None else choice.name_for(control)
        self._thresholds = control.settings.gate._replace(strict=strict or control.settings.gate.strict)
        self._gold = read_control_gold(control, gold)

    def judge(self, candidate: Fleet, track: Track = untracked) -> FleetResult:
        """Return the verdict, with allowances applied and records not. `blame` adds the causes."""
        gold = read_candidate_gold(candidate, self._sources, self._control, self._gold)
        changes = Changes(self._control, candidate, by_text=self._search != KEYWORD)
        old_rows = self._control_rows(changes)
        result = self._begin(changes, gold, len(old_rows))
        is_gold_kept = gold_ids(self._gold.contents) == gold_ids(gold.contents)
        if changes.is_empty and is_gold_kept:
            return result._replace(uncompared=result.uncompared or NO_CHANGE)

        trial = self._try(changes, track)
        is_all_needed = self._thresholds.metrics or self._thresholds.strict or not is_gold_kept
        rows = old_rows if is_all_needed else trial.reached(old_rows)
        asked, result = self._ask_gold(trial, rows, gold, result)
        metrics = list(compare_metrics(changes, asked, self._thresholds.metrics))
        others = [*result.losses, *(_metric_loss(shift) for shift in metrics if shift.is_worse)]
        if old_rows and gold.is_empty:
            others.append(self._no_gold(changes, gold))
        probed = trial.probed()
        weighed = {loss.note for loss in probed.losses}
        others += [
            *probed.losses,
            *losses_of_left(effect for effect in probed.effects if effect.note not in weighed),
        ]
        judged = verdict(asked, self._thresholds, others)

        is_compared = result.questions or probed.is_probed or (probed.effects and self._control.paths)
        root, floors = candidate.root, [index.floor for index in asked.indexes] or [0.0, 0.0]
        return result._replace(
            uncompared=None if is_compared else result.uncompared,
            before=asked.before,
            after=asked.after,
            floor_before=floors[0],
            floor_after=floors[1],
            losses=[_with_removal(loss, result.removed_rows)._replace(fleet=root) for loss in judged.losses],
            warnings=[loss._replace(fleet=root) for loss in judged.warnings],
            drift=[loss._replace(fleet=root) for loss in judged.drift],
            improvements=judged.improvements,
            metrics=metrics,
            effects=probed.effects,
            probes=probed.asked,
            uncovered=_uncovered(changes, gold.every_row),
            tracer=trial,
        )

    def _try(self, changes: Changes, track: Track) -> KeyTrial | TextTrial:
        has_probes = self._thresholds.probes != "off" and bool(self._control.paths) and not changes.is_empty
        if self._search == KEYWORD:
            return KeyTrial(changes, self._by_keys, has_probes, track)
        from kbcheck.gating.by_text import TextTrial

        reads_keys = self._control.settings._replace(search=self._search).reads_keys
        keys = KeyTrial(changes, self._by_keys, has_probes, track) if reads_keys else None
        return TextTrial(changes, self._by_text, keys, has_probes, track)

    @cached_property
    def _by_keys(self) -> KeyControl:
        return KeyControl(self._control, self._open_index())

    @cached_property
    def _by_text(self) -> SearchSide:
        from kbcheck.search.methods import BY_CONFIG, open_search

        cutoffs = [metric_named(name).cutoff or DEPTH for name in self._thresholds.metrics]
        return SearchSide(open_search(self._control, self._choice or BY_CONFIG), max([_DEPTH, *cutoffs]))

    def _ask_gold(
        self, trial: KeyTrial | TextTrial, old_rows: list[GoldRow], gold: SideGold, result: FleetResult
    ) -> tuple[Comparison, FleetResult]:
        """Return the rows that are judged as usual, and the result with what became of the edited ones."""
        changes = trial.changes
        new_rows = self._new_rows(gold)
        rows = old_rows + self._traced(new_rows, changes)
        followed, removed, retargeted = match_rows(rows, gold.every_row, changes.renames)
        asked, new = trial.compare(rows, followed, [follow(row, changes.renames) for row in new_rows])
        edits = [(asked.before[at], asked.after[at], row) for at, row in retargeted.items()]
        # A new row that was wrong before the change records a miss, and cannot fail.
        misses = {at for at in range(len(old_rows), len(rows)) if not asked.before[at].is_good}
        if misses or retargeted:
            kept = [at for at in range(len(rows)) if at not in misses and at not in retargeted]
            asked, _ = trial.compare([rows[at] for at in kept], [followed[at] for at in kept], [])
        shared = len(rows) - len(old_rows) - len(misses)
        return asked, result._replace(
            questions=result.questions + shared,
            unshared=len(new_rows) - shared,
            losses=[loss for edit in edits if (loss := retargeted_loss(*edit))],
            new_rows=new,
            retargeted_rows=[Retargeted(old.row, now._replace(row=row)) for old, now, row in edits],
            removed_rows=[rows[at] for at in sorted(removed)],
        )

    def _begin(self, changes: Changes, gold: SideGold, questions: int) -> FleetResult:
        """Return what is known before any question is asked."""
        control, candidate = self._control, changes.candidate
        notices = [*self._gold.notices, *gold.notices]
        changed = []
        if control.settings.gate != candidate.settings.gate:
            changed.append("the gate's settings changed; those from before the change judge this one")
        if self._search == control.settings.search != candidate.settings.search:
            changed.append(f"the setting `search` changed; `{self._search}`, from before, judges this change")
        # A first config replaces no setting of the user's, and matters only to notes edited along with it.
        if changed and control.paths and (control.settings.path or _has_edits(control, candidate)):
            notices += changed
        if line := candidate.settings.lines.get("gate.takeovers"):
            notices.append(f"{candidate.workspace.shown(candidate.settings.path or '')}:{line}: {_TAKEOVERS}")
        return FleetResult(
            Compared(control, self._gold.contents),
            Compared(candidate, gold.contents),
            self._thresholds,
            self._search,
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
        """Return the loss, blamed on the gold files that are gone or emptied, or else on a setting."""
        kept = changes.candidate.snapshot.has
        paths = [path for path in self._sources.control if path in gold.files or not kept(path)]
        causes = [Cause(path, Part.GOLD, Change.REMOVED) for path in paths] or [
            Causes(changes).of_settings("gold", "roots")
        ]
        return QuestionLoss(
            Kind.NO_GOLD, causes=causes, detail="no gold is left, so nothing would be gated again"
        )

    def _control_rows(self, changes: Changes) -> list[GoldRow]:
        is_sound = self._control.paths and not any(file.unknown for file in self._gold.files.values())
        return self._gold.rows if is_sound else self._traced(self._gold.rows, changes)

    def _new_rows(self, gold: SideGold) -> list[GoldRow]:
        if gold.contents == self._gold.contents:
            return []
        known = {question_key(row.question) for row in self._gold.rows}
        return [row for row in gold.rows if question_key(row.question) not in known]

    def _traced(self, rows: Sequence[GoldRow], changes: Changes) -> list[GoldRow]:
        """Return rows that were written for the candidate, with the control's ids. A new note has none."""
        known = self._control.paths
        if not known:
            return []
        traced = (follow(row, changes.old_ids) for row in rows)
        return [row for row in traced if not row.answers or any(answer in known for answer in row.answers)]


def _has_edits(control: Fleet, candidate: Fleet) -> bool:
    return not set(control.content_ids.values()).issuperset(candidate.content_ids.values())


def _metric_loss(shift: MetricShift) -> QuestionLoss:
    detail = (
        f"the metric {shift.name} went from {shift.before:.4f} to {shift.after:.4f}, "
        f"past its tolerance of {shift.tolerance:g}"
    )
    return QuestionLoss(Kind.METRIC, shift.name, loss=abs(shift.after - shift.before), detail=detail)


def _with_removal(loss: Loss, removed: Collection[GoldRow]) -> Loss:
    if isinstance(loss, QuestionLoss) and loss.before and loss.before.row in removed:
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
        if changes.by_text or change.had_keys or change.has_keys
    )
