"""What "worse" means on the gold, question by question and by ranking metrics."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import closing
from functools import cached_property
from typing import NamedTuple

from kbcheck.ask.grading import AffectedQuestions, Grading, Outcome, grade
from kbcheck.ask.metrics import FUSED_PREFIX, ZERO_HIT_RATE, Placing, metric_named, placing_of
from kbcheck.ask.summary import OVERLAPS, SEPARATES, Separation, separation_of
from kbcheck.fleet.fleet import Fleet
from kbcheck.fleet.gold import GoldRow
from kbcheck.fleet.settings import DEFAULT_TOLERANCE
from kbcheck.gating.changes import Changes
from kbcheck.search.fusion import DEFAULT_TOP, fused_ranking, keyword_ranking, retrieve
from kbcheck.search.keywords import KeywordIndex
from kbcheck.search.text import TextIndex

LOST, DEMOTED, MISROUTED, BAITED, OVERLAP = KINDS = "lost", "demoted", "misrouted", "baited", "overlap"
# These are found outside the question-by-question comparison, and have no allowance.
NO_GOLD, METRIC, TAKEOVER = "no-gold", "metric", "takeover"
WEAKENED, STRANDED = NOTE_KINDS = "weakened", "stranded"
ALL_KINDS = (*KINDS, NO_GOLD, METRIC, TAKEOVER, *NOTE_KINDS)
GAINED, PROMOTED, REROUTED, UNBAITED = "gained", "promoted", "rerouted", "unbaited"

_REVERSED = {LOST: GAINED, DEMOTED: PROMOTED, MISROUTED: REROUTED, BAITED: UNBAITED}


def regression_kind(before: Outcome, after: Outcome) -> str | None:
    """The first kind that fits."""
    if before.is_right and not after.is_right:
        return LOST
    if before.is_right and before.is_hit and not after.is_hit:
        return DEMOTED
    if before.has_right_agent and not after.has_right_agent:
        return MISROUTED
    if after.is_confidently_wrong and not before.is_confidently_wrong:
        return BAITED
    return None


def improvement_kind(before: Outcome, after: Outcome) -> str | None:
    return _REVERSED.get(regression_kind(after, before) or "")


class ScoreOverlap(NamedTuple):
    """Hit and miss scores on each side, over the questions that are right on both or wrong on both."""

    before: Separation
    after: Separation

    @property
    def rise(self) -> float:
        return self.after.inverted_share - self.before.inverted_share

    def is_worse(self, tolerance: float) -> bool:
        return (self.before.status, self.after.status) == (SEPARATES, OVERLAPS) or self.rise > tolerance


def paired_overlap(before: Sequence[Outcome], after: Sequence[Outcome]) -> ScoreOverlap:
    pairs = [(old, new) for old, new in zip(before, after, strict=True) if old.is_right == new.is_right]
    return ScoreOverlap(separation_of(old for old, _ in pairs), separation_of(new for _, new in pairs))


FLEET_SIZE, SWAP, TIE = "fleet-size", "swap", "tie"


class QuestionChange(NamedTuple):
    """One question that got worse or better."""

    kind: str
    before: Outcome
    after: Outcome
    drift: str | None = None  # why the author could not have helped it


class Comparison(NamedTuple):
    regressions: list[QuestionChange]
    drift: list[QuestionChange]
    improvements: list[QuestionChange]
    overlap: ScoreOverlap
    is_overlap_worse: bool
    is_overlap_drift: bool

    @property
    def is_worse(self) -> bool:
        return bool(self.regressions) or self.is_overlap_worse


def compare(
    control: Grading,
    candidate: Grading,
    touched: Collection[str],
    renames: Mapping[str, str] | None = None,
    tolerance: float = DEFAULT_TOLERANCE,
) -> Comparison:
    """Both gradings hold the same questions in the same order.

    `touched` has the ids, on either side, of the notes that post different terms, are new or are gone.
    A note that only moved is not touched; `renames` maps its old id to its new one.
    """
    judge = _DriftJudge(control, candidate, touched, renames or {})
    regressions: list[QuestionChange] = []
    drift: list[QuestionChange] = []
    improvements: list[QuestionChange] = []
    for before, after in zip(control.outcomes, candidate.outcomes, strict=True):
        if before is after:
            continue
        if kind := regression_kind(before, after):
            reason = judge.reason(before, after)
            (drift if reason else regressions).append(QuestionChange(kind, before, after, reason))
        elif kind := improvement_kind(before, after):
            improvements.append(QuestionChange(kind, before, after))
    overlap = paired_overlap(control.outcomes, candidate.outcomes)
    is_worse = overlap.is_worse(tolerance)
    is_drift = is_worse and not judge.overlap_at_control_size().is_worse(tolerance)
    return Comparison(regressions, drift, improvements, overlap, is_worse and not is_drift, is_drift)


class _DriftJudge:
    def __init__(
        self, control: Grading, candidate: Grading, touched: Collection[str], renames: Mapping[str, str]
    ) -> None:
        self._control = control
        self._candidate = candidate
        self._touched = touched
        self._renames = renames
        self._old_ids = {new: old for old, new in renames.items()}

    @cached_property
    def _at_control_size(self) -> KeywordIndex:
        """Any new entry moves every idf and the floor. This is the candidate without that effect."""
        index, size = self._candidate.index, self._control.index.size
        return index if index.size == size else index.what_if(size=size)

    def overlap_at_control_size(self) -> ScoreOverlap:
        outcomes = self._candidate.outcomes
        if self._at_control_size is not self._candidate.index:
            outcomes = grade(self._at_control_size, [outcome.row for outcome in outcomes]).outcomes
        return paired_overlap(self._control.outcomes, outcomes)

    def reason(self, before: Outcome, after: Outcome) -> str | None:
        after = after._replace(routing=self._at_control_size.route(after.asked))
        kind = regression_kind(before, after)
        if kind is None:
            return FLEET_SIZE
        old_top, new_top = before.routing.top, after.routing.top
        if kind == DEMOTED or before.asked != after.asked or old_top is None or new_top is None:
            return None
        if kind == MISROUTED and self._candidate.index.agents != self._control.index.agents:
            return None
        old_scores = self._control.index.scores(before.asked)
        new_scores = self._at_control_size.scores(after.asked)
        fallen, risen = self._renames.get(old_top, old_top), self._old_ids.get(new_top, new_top)
        if fallen == new_top:
            is_untouched = not any(note_id in self._touched for note_id in (*old_scores, *new_scores))
            return SWAP if kind == MISROUTED and is_untouched and not self._renames else None
        was_tied = old_scores.get(risen) == before.routing.score
        if (
            was_tied
            and new_scores.get(fallen) == after.routing.score
            and (fallen, risen) != (old_top, new_top)
        ):
            return TIE
        if kind == LOST and before.is_hit and new_scores.get(fallen, 0.0) < self._at_control_size.floor:
            return None  # it would be demoted even if nothing had overtaken it
        return None if any(note_id in self._touched for note_id in (old_top, new_top)) else SWAP


# A loss of exactly the tolerance passes, however the subtraction rounds.
_ROUNDING = 1e-12


class MetricShift(NamedTuple):
    name: str
    before: float
    after: float
    tolerance: float
    is_worse: bool


def compare_metrics(
    control_fleet: Fleet,
    candidate_fleet: Fleet,
    control_grading: Grading,
    candidate_grading: Grading,
    tolerances: Mapping[str, float],
) -> list[MetricShift]:
    """Both gradings hold the same questions in the same order. Those answerable on both sides count.

    With no such question there is nothing to compare, and the list is empty.
    """
    pairs = [
        (before, after)
        for before, after in zip(control_grading.outcomes, candidate_grading.outcomes, strict=True)
        if before.row.answers and after.row.answers
    ]
    if not pairs:
        return []
    names = list(tolerances)
    befores = list(_values(control_fleet, control_grading.index, [pair[0] for pair in pairs], names))
    afters = _values(candidate_fleet, candidate_grading.index, [pair[1] for pair in pairs], names)
    shifts = []
    for name, before, after in zip(names, befores, afters, strict=True):
        loss = after - before if metric_named(name).kind == ZERO_HIT_RATE else before - after
        shifts.append(MetricShift(name, before, after, tolerances[name], loss > tolerances[name] + _ROUNDING))
    return shifts


def _values(
    fleet: Fleet, index: KeywordIndex, outcomes: Sequence[Outcome], names: Sequence[str]
) -> Iterator[float]:
    """Each metric as `eval --top K` prints it, K being its cutoff."""
    placings: dict[tuple[bool, int], list[Placing]] = {}
    for name in names:
        metric = metric_named(name)
        is_fused, top = which = name.startswith(FUSED_PREFIX), metric.cutoff or DEFAULT_TOP
        if which not in placings:
            placings[which] = [
                placing_of([note_id for note_id, _ in ranking], outcome.row.answers)
                for ranking, outcome in zip(
                    _rankings(fleet, index, outcomes, is_fused, top), outcomes, strict=True
                )
            ]
        yield metric.mean(placings[which]) or 0.0


def _rankings(
    fleet: Fleet, index: KeywordIndex, outcomes: Sequence[Outcome], is_fused: bool, top: int
) -> Iterator[list[tuple[str, float]]]:
    if is_fused:
        with closing(TextIndex(fleet)) as text:
            yield from (fused_ranking(retrieve(index, text, outcome.asked, top)) for outcome in outcomes)
    else:
        yield from (keyword_ranking(index, outcome.asked, top) for outcome in outcomes)


_MOST_TERMS = 100  # past this, looking for them costs more than it is likely to save


def rows_that_decide(
    rows: list[GoldRow], changes: Changes, control: KeywordIndex, candidate: KeywordIndex
) -> list[GoldRow]:
    """The rows that the change can reach, or all of them if one of those is any worse off."""
    terms = {term for change in changes.notes for term in change.terms}
    is_local = (
        changes.is_read_alike
        and not changes.renames
        and len(terms) <= _MOST_TERMS
        and (control.size, control.agents) == (candidate.size, candidate.agents)
        and control.aliases.aliases == candidate.aliases.aliases
    )
    if not is_local:
        return rows
    if not terms:
        return []
    affected = AffectedQuestions(control, [control.expand(row.question) for row in rows])
    reached = [rows[at] for at in sorted(affected.of(candidate.changed_terms))]
    if 2 * len(reached) > len(rows):
        return rows
    before = grade(control, reached)
    return rows if any(map(_is_worse_off, before.outcomes, before.after(candidate).outcomes)) else reached


def _is_worse_off(before: Outcome, after: Outcome) -> bool:
    """The overlap, which is taken over every question, can only grow if a hit falls or a miss rises."""
    if regression_kind(before, after):
        return True
    if not before.row.answers or before.is_right != after.is_right:
        return False
    rise = after.routing.score - before.routing.score
    return rise < 0 if after.is_right else rise > 0
