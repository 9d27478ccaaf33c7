"""What fails the gate, and which of those losses an allowance or a record excuses."""

import math
from collections import Counter, defaultdict
from collections.abc import Collection, Sequence
from typing import NamedTuple

from kbcheck.fleet.gold import question_key
from kbcheck.fleet.records import Acceptance, AcceptedLoss, sealed
from kbcheck.fleet.settings import GateSettings
from kbcheck.gating.question_losses import REVERSED, Comparison, regression_kind
from kbcheck.gating.result import Excuse, FleetResult, Improvement, Kind, Loss, NoteLoss, QuestionLoss

# A rebase or a later edit nearby moves a note's loss by about this much, and must not void its record.
_NOTE_SLACK = 0.05


class Verdict(NamedTuple):
    losses: list[Loss]  # those that fail unless they are excused
    warnings: list[NoteLoss]
    drift: list[QuestionLoss]
    improvements: list[Improvement]

    @property
    def regressions(self) -> list[Loss]:
        return [loss for loss in self.losses if loss.excuse is None]

    @property
    def passed(self) -> bool:
        return not self.regressions


def verdict(asked: Comparison, settings: GateSettings, others: Sequence[Loss] = ()) -> Verdict:
    """Return what fails, what only warns and what got better. It reads no file and blames nothing.

    `others` are the losses that were not found by asking gold questions, such as those of probes.
    """
    worse: list[QuestionLoss] = []
    better: list[Improvement] = []
    for old, new in asked.pairs():
        if (kind := regression_kind(old, new)) and kind in asked.kinds:
            worse.append(QuestionLoss(kind, new.row.question, old, new, asked.drift(old, new)))
        elif (kind := regression_kind(new, old)) and kind in asked.kinds:
            better.append(Improvement(REVERSED[kind], old, new))
    worse.sort(key=lambda loss: (list(Kind).index(loss.kind), loss.drift is not None))
    if overlap := asked.overlap_loss(settings.overlap_tolerance):
        worse.append(overlap)

    losses: list[Loss] = [loss for loss in worse if settings.strict or loss.drift is None]
    warnings = []
    improved = _answers(better) - _answers(worse)
    for loss in others:
        if isinstance(loss, NoteLoss) and not _is_failing(loss, settings, improved):
            warnings.append(loss)
        else:
            losses.append(loss)
    drift = [loss for loss in worse if loss.drift]
    return Verdict(_with_allowances(losses, settings), warnings, drift, better)


def _answers(changes: Sequence[Improvement | QuestionLoss]) -> set[str]:
    return {answer for change in changes if change.after for answer in change.after.row.answers}


def _is_failing(loss: NoteLoss, settings: GateSettings, improved: Collection[str]) -> bool:
    """Return whether the loss fails. Probes cannot fail a note whose gold questions only got better."""
    is_outweighed = loss.subject in improved and loss.kind != Kind.STALE
    return settings.probes == "fail" and loss.is_clear and not is_outweighed


def _with_allowances(losses: Sequence[Loss], settings: GateSettings) -> list[Loss]:
    """Return the losses, with those excused of which there are no more than `gate.allow` lets pass."""
    counts = Counter(loss.kind for loss in losses if loss.excuse is None)
    allowed = {kind for kind, count in counts.items() if count <= settings.allow.get(kind, 0)}
    return [
        loss._replace(excuse=Excuse.ALLOWED) if loss.excuse is None and loss.kind in allowed else loss
        for loss in losses
    ]


def excuse(result: FleetResult, records: Sequence[Acceptance]) -> FleetResult:
    """Return the result with the records applied first, and the allowances to what they leave."""
    accepted = _Accepted(result, records)
    losses: list[Loss] = []
    notices = list(result.notices)
    for loss in result.losses:
        if loss.excuse == Excuse.INHERITED:
            losses.append(loss)
        elif reason := accepted.reason_for(loss):
            losses.append(loss._replace(excuse=Excuse.ACCEPTED, reason=reason))
        else:
            losses.append(loss._replace(excuse=None))
            if accepted.size_of(loss):
                subject = loss.subject or "the gold"
                notices.append(
                    f"a record accepts a smaller loss for {subject} than this one, so it still fails"
                )
    return result._replace(losses=_with_allowances(losses, result.thresholds), notices=notices)


def trades_to_accept(result: FleetResult, records: Sequence[Acceptance]) -> list[AcceptedLoss]:
    """Return an entry for each loss that fails, with the size that the records do not cover yet."""
    accepted = _Accepted(result, records)
    trades = []
    for loss in result.regressions:
        subject = _name_in_record(loss, result)
        has_size = isinstance(loss, NoteLoss) or loss.kind in (Kind.OVERLAP, Kind.METRIC)
        # Rounding up keeps the record from falling short of the very loss that it was written for.
        size = (
            math.ceil(max(accepted.extent_of(loss) - accepted.size_of(loss), 0) * 10_000) / 10_000
            if has_size
            else None
        )
        trades.append(AcceptedLoss(loss.fleet, loss.kind.value, subject, size))
    return trades


def _name_in_record(loss: Loss, result: FleetResult) -> str:
    """Return the loss's subject, or a hash if it is secret, since a record is committed as plain text."""
    if isinstance(loss, NoteLoss):
        for fleet, note_id in ((result.control.fleet, loss.note), (result.candidate.fleet, loss.subject)):
            if note_id in fleet.paths and fleet.is_secret(fleet.paths[note_id]):
                return sealed(loss.subject)
    elif loss.subject and loss.after and result.candidate.fleet.is_secret(loss.after.row.path):
        return sealed(question_key(loss.subject))
    return loss.subject


class _Accepted:
    """The entries of the records that concern one fleet."""

    def __init__(self, result: FleetResult, records: Sequence[Acceptance]) -> None:
        self._settings = result.thresholds
        self._extents: dict[tuple[Kind, str], float] = defaultdict(float)
        for loss in result.losses:
            self._extents[loss.kind, loss.subject] += loss.loss
        self._entries: dict[tuple[str, str], list[tuple[float, str]]] = {}
        for record in records:
            for trade in record.trades:
                if trade.fleet in (result.root, result.control.fleet.root):
                    name = question_key(trade.question) if trade.question else trade.subject
                    size = math.inf if trade.size is None else trade.size
                    self._entries.setdefault((trade.kind, name), []).append((size, record.reason))

    def extent_of(self, loss: Loss) -> float:
        """Return all that this loss's subject lost, since several notes may take from one."""
        return self._extents[loss.kind, loss.subject]

    def size_of(self, loss: Loss) -> float:
        """Return how much of this loss is accepted. A branch may have accepted it in several steps."""
        return sum(size for size, _ in self._entries_for(loss))

    def reason_for(self, loss: Loss) -> str | None:
        """Return the reason given for the loss, unless it has grown past what was accepted."""
        entries = self._entries_for(loss)
        if entries and self.extent_of(loss) <= self.size_of(loss) + self._slack(loss):
            return entries[-1][1]
        return None

    def _entries_for(self, loss: Loss) -> list[tuple[float, str]]:
        if isinstance(loss, NoteLoss):
            # The note may be renamed earlier or later in the branch.
            names = {loss.subject, loss.note, sealed(loss.subject), sealed(loss.note)}
        else:
            names = {loss.subject, question_key(loss.subject), sealed(question_key(loss.subject))}
        return [entry for name in sorted(names) for entry in self._entries.get((loss.kind, name), ())]

    def _slack(self, loss: Loss) -> float:
        if isinstance(loss, NoteLoss):
            return _NOTE_SLACK
        if loss.kind == Kind.METRIC:
            return self._settings.metrics[loss.subject]
        return self._settings.overlap_tolerance
