"""Judge one candidate fleet against its control."""

from __future__ import annotations

from collections.abc import Callable, Collection, Mapping, Sequence
from functools import cached_property, partial
from typing import TYPE_CHECKING, NamedTuple, Protocol

from kbcheck.ask.grading import Grading, Outcome
from kbcheck.ask.summary import metric_named
from kbcheck.files.snapshot import content_id
from kbcheck.fleet.fleet import Fleet
from kbcheck.fleet.gold import GoldRow, question_key
from kbcheck.gating.blame import Causes
from kbcheck.gating.by_keys import KeyControl, KeyTrial
from kbcheck.gating.changes import Changes
from kbcheck.gating.comparison import Graded, SearchSide, compare_metrics, regression_kind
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
from kbcheck.gating.result import (
    Cause,
    Change,
    Compared,
    FleetResult,
    Kind,
    Loss,
    MetricShift,
    Part,
    Probed,
    QuestionLoss,
    Retargeted,
    Tracer,
)
from kbcheck.gating.verdict import verdict
from kbcheck.progress import Track, untracked
from kbcheck.search.base import DEPTH, KEYWORD
from kbcheck.search.build import open_index
from kbcheck.search.keywords import KeywordIndex

if TYPE_CHECKING:
    from kbcheck.search.methods import SearchChoice

NO_CHANGE = "no note, alias or gold row changed"
_ROW_REMOVED = "its gold row was removed or reworded in the same change"
_ROW_RETARGETED = "its gold row has a new answer, which is not a hit"
_TAKEOVERS = (
    "`gate.takeovers` no longer does anything, since probes cover it; remove it, and see `gate.probes`"
)


_DEPTH = 10  # notes listed for a question; an answer that falls further is in no near tie


class Trial(Tracer, Protocol):
    """One change, tried on the search that judges it. Call `grade` once, and then `probed`."""

    def reached(self, rows: list[GoldRow]) -> list[GoldRow]:
        """Return the rows whose outcome the change could affect."""

    def grade(
        self, rows: list[GoldRow], followed: list[GoldRow], new_rows: list[GoldRow]
    ) -> tuple[Graded, Graded, Sequence[Outcome]]:
        """Return `rows` as graded on the control, and `followed` and `new_rows` on the candidate."""

    def probed(self) -> Probed: ...


class _AskedGold(NamedTuple):
    before: Graded
    after: Graded
    new_rows: Sequence[Outcome]
    joined: int  # how many of the new rows were right before, and so are in `before` and `after`
    retargeted: list[Retargeted]
    losses: list[QuestionLoss]  # of the retargeted rows
    removed: list[GoldRow]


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
        is_all_needed = self._thresholds.metrics or not is_gold_kept
        asked = self._ask_gold(trial, old_rows if is_all_needed else trial.reached(old_rows), gold)
        metrics = compare_metrics(changes, asked.before, asked.after, self._thresholds.metrics)
        probed = trial.probed()
        others: list[Loss] = [*asked.losses, *(_metric_loss(shift) for shift in metrics if shift.is_worse)]
        if old_rows and gold.is_empty:
            others.append(self._no_gold(changes, gold))
        judged = verdict(
            asked.before,
            asked.after,
            self._thresholds,
            touched=changes.touched,
            renames=changes.renames,
            others=[*others, *probed.losses],
        )

        is_compared = asked.joined or probed.is_probed or (probed.effects and self._control.paths)
        root = candidate.root
        return result._replace(
            questions=len(old_rows) + asked.joined,
            uncompared=None if is_compared else result.uncompared,
            before=asked.before.outcomes,
            after=asked.after.outcomes,
            floor_before=_floor(asked.before),
            floor_after=_floor(asked.after),
            losses=[_with_removal(loss, asked.removed)._replace(fleet=root) for loss in judged.losses],
            warnings=[loss._replace(fleet=root) for loss in judged.warnings],
            drift=[loss._replace(fleet=root) for loss in judged.drift],
            improvements=judged.improvements,
            metrics=metrics,
            effects=probed.effects,
            probes=probed.asked,
            uncovered=_uncovered(changes, gold.every_row),
            new_rows=asked.new_rows,
            retargeted_rows=asked.retargeted,
            removed_rows=asked.removed,
            tracer=trial,
        )

    def _try(self, changes: Changes, track: Track) -> Trial:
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

    def _ask_gold(self, trial: Trial, old_rows: list[GoldRow], gold: SideGold) -> _AskedGold:
        changes = trial.changes
        new_rows = self._new_rows(gold)
        rows = old_rows + self._traced(new_rows, changes)
        match = match_rows(rows, gold.every_row, changes.renames)
        before, after, new = trial.grade(
            rows, match.followed, [follow(row, changes.renames) for row in new_rows]
        )
        retargeted, losses = _judge_retargeted(match, before, after)
        # A new row that was wrong before the change records a miss, and cannot fail.
        misses = {at for at in range(len(old_rows), len(rows)) if not before.outcomes[at].is_good}
        left_out = misses.union(match.retargeted)
        return _AskedGold(
            _without(before, left_out),
            _without(after, left_out),
            new,
            len(rows) - len(old_rows) - len(misses),
            retargeted,
            losses,
            [rows[at] for at in sorted(match.removed)],
        )

    def _begin(self, changes: Changes, gold: SideGold, questions: int) -> FleetResult:
        """Return what is known before any question is asked."""
        control, candidate = self._control, changes.candidate
        notices = [*self._gold.notices, *gold.notices]
        if control.paths and control.settings.gate != candidate.settings.gate:
            notices.append("the gate's settings changed; those from before the change judge this one")
        if control.paths and self._search == control.settings.search != candidate.settings.search:
            notices.append(f"the setting `search` changed; `{self._search}`, from before, judges this change")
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


def _judge_retargeted(
    match: RowMatch, before: Graded, after: Graded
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
        if changes.by_text or any(note and note.keys for note in (change.old, change.new))
    )


def _floor(graded: Graded) -> float:
    return graded.index.floor if isinstance(graded, Grading) else 0.0


def _without(graded: Graded, positions: Collection[int]) -> Graded:
    if not positions:
        return graded
    outcomes = [outcome for at, outcome in enumerate(graded.outcomes) if at not in positions]
    if isinstance(graded, Grading):
        return Grading(graded.index, outcomes, range(len(outcomes)))
    return graded._replace(outcomes=outcomes)
