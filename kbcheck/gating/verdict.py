"""What fails the gate, from the outcomes on each side of a change."""

from __future__ import annotations

from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from types import MappingProxyType
from typing import NamedTuple

from kbcheck.ask.grading import Grading
from kbcheck.ask.summary import OVERLAPS, SEPARATES
from kbcheck.fleet.settings import GateSettings
from kbcheck.gating.comparison import REVERSED, KeyRules, Searched, TextRules, narrows_lead, regression_kind
from kbcheck.gating.result import (
    Drift,
    Excuse,
    Improvement,
    Kind,
    Loss,
    NoteLoss,
    QuestionLoss,
    ScoreOverlap,
)

Graded = Grading | Searched


class Verdict(NamedTuple):
    losses: list[Loss]  # those that fail unless they are excused
    warnings: list[NoteLoss]
    drift: list[QuestionLoss]
    improvements: list[Improvement]
    rules: KeyRules | TextRules

    @property
    def overlap(self) -> ScoreOverlap:
        return self.rules.overlap()

    @property
    def regressions(self) -> list[Loss]:
        return [loss for loss in self.losses if loss.excuse is None]

    @property
    def passed(self) -> bool:
        return not self.regressions


def verdict(
    before: Graded,
    after: Graded,
    settings: GateSettings,
    *,
    touched: Collection[str],
    renames: Mapping[str, str] = MappingProxyType({}),
    others: Sequence[Loss] = (),
) -> Verdict:
    """Return what fails, what only warns and what got better. It reads no file and blames nothing.

    Both gradings hold the same questions in the same order. `touched` has the ids, on either side, of the
    notes that are scored differently, are new or are gone. `renames` maps a moved note's old id to its new
    one. `others` are the losses that were found in another way, such as by probes.
    """
    rules = _rules(before, after, touched, renames)
    worse: list[QuestionLoss] = []
    better: list[Improvement] = []
    pairs = rules.changed()
    for old, new in pairs:
        if (kind := regression_kind(old, new)) and kind in rules.kinds:
            worse.append(QuestionLoss(kind, new.row.question, old, new, rules.drift(old, new)))
        elif (kind := regression_kind(new, old)) and kind in rules.kinds:
            better.append(Improvement(REVERSED[kind], old, new))
    worse.sort(key=lambda loss: (list(Kind).index(loss.kind), loss.drift is not None))
    # The overlap takes every row's score, so it is worked out only if it can have grown.
    may_overlap_more = any(narrows_lead(old, new) for old, new in pairs)
    if may_overlap_more and (overlap := rules.overlap()).is_worse(settings.overlap_tolerance):
        is_drift = rules.is_overlap_drift(settings.overlap_tolerance)
        worse.append(
            QuestionLoss(
                Kind.OVERLAP,
                loss=overlap.rise,
                detail=_describe(overlap),
                drift=Drift.FLEET_SIZE if is_drift else None,
            )
        )

    losses: list[Loss] = [loss for loss in worse if settings.strict or loss.drift is None]
    warnings = []
    improved = _answers(better) - _answers(worse)
    for loss in others:
        if isinstance(loss, NoteLoss) and not _is_failing(loss, settings, improved):
            warnings.append(loss)
        else:
            losses.append(loss)
    drift = [loss for loss in worse if loss.drift]
    return Verdict(with_allowances(losses, settings), warnings, drift, better, rules)


def _rules(
    before: Graded, after: Graded, touched: Collection[str], renames: Mapping[str, str]
) -> KeyRules | TextRules:
    if isinstance(before, Grading) and isinstance(after, Grading):
        return KeyRules(before, after, touched, renames)
    if isinstance(before, Searched) and isinstance(after, Searched):
        return TextRules(before, after, touched, renames)
    raise TypeError("both sides must be graded on the same search")


def _answers(changes: Sequence[Improvement | QuestionLoss]) -> set[str]:
    return {answer for change in changes if change.after for answer in change.after.row.answers}


def _is_failing(loss: NoteLoss, settings: GateSettings, improved: Collection[str]) -> bool:
    """People's questions outweigh made ones, so probes cannot fail a note whose gold only got better."""
    is_outweighed = loss.subject in improved and loss.kind != Kind.STALE
    return settings.probes == "fail" and loss.is_clear and not is_outweighed


def _describe(overlap: ScoreOverlap) -> str:
    shares = f"{overlap.before.inverted_share:.4f} to {overlap.after.inverted_share:.4f}"
    if (overlap.before.status, overlap.after.status) == (SEPARATES, OVERLAPS):
        return (
            f"hit and miss scores went from {SEPARATES} to {OVERLAPS}, and the inverted share from {shares}"
        )
    return f"more misses now score as high as hits: the inverted share went from {shares}"


def with_allowances(losses: Sequence[Loss], settings: GateSettings) -> list[Loss]:
    """Return the losses, with those excused of which there are no more than `gate.allow` lets pass."""
    counts = Counter(loss.kind for loss in losses if loss.excuse is None)
    allowed = {kind for kind, count in counts.items() if count <= settings.allow.get(kind, 0)}
    return [
        loss._replace(excuse=Excuse.ALLOWED) if loss.excuse is None and loss.kind in allowed else loss
        for loss in losses
    ]
