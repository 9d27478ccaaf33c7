"""The second step of the gate: give each loss of a verdict the changes that caused it."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from functools import cached_property
from typing import TypeVar

from kbcheck.files.snapshot import Snapshot
from kbcheck.gating.causes import MOST_CAUSES, changed_reading, layout_causes
from kbcheck.gating.result import Cause, Change, FleetResult, Kind, Loss, NoteLoss, Part, QuestionLoss, Tracer
from kbcheck.note.model import Span
from kbcheck.progress import Track, untracked

AnyLoss = TypeVar("AnyLoss", QuestionLoss, NoteLoss)


def blame(result: FleetResult, track: Track = untracked) -> FleetResult:
    """Return the same verdict, with the causes, scores and examples of every loss."""
    if result.tracer is None:
        return result
    blamer = _Blamer(result, result.tracer)
    losses: list[Loss] = []
    for loss in track(result.losses, "Tracing regressions"):
        losses.append(
            blamer.of_note(loss) if isinstance(loss, NoteLoss) else blamer.of_question(loss, losses)
        )
    return result._replace(
        losses=losses,
        warnings=[blamer.of_note(loss) for loss in result.warnings],
        drift=[blamer.of_question(loss, ()) for loss in result.drift],
    )


class _Blamer:
    def __init__(self, result: FleetResult, tracer: Tracer) -> None:
        self._result = result
        self._tracer = tracer
        self._changes = tracer.changes
        self._retargeted = {was: now.row for was, now in result.retargeted_rows}

    def of_note(self, loss: NoteLoss) -> NoteLoss:
        loss = self._tracer.of_note(loss)
        named = {loss.subject, loss.note, loss.home, loss.taker, *loss.taken_from}
        named.update(example.top for example in loss.examples)
        fleets = self._changes.control, self._changes.candidate
        paths = {
            name: fleet.paths[name] for fleet in fleets for name in named if name and name in fleet.paths
        }
        return self._finished(loss._replace(paths=paths))

    def of_question(self, loss: QuestionLoss, earlier: Sequence[Loss]) -> QuestionLoss:
        """`earlier` are the losses that are already traced, whose causes explain a fallen metric."""
        if loss.kind == Kind.OVERLAP:
            loss = self._tracer.of_overlap(loss, self._result.before, self._result.after)
        elif loss.kind == Kind.METRIC:
            firsts = Counter(
                other.causes[0] for other in earlier if other.causes and other.kind != Kind.METRIC
            )
            causes = [cause for cause, _ in firsts.most_common(MOST_CAUSES)]
            loss = loss._replace(causes=causes or self._tracer.of_largest_changes())
        else:
            loss = self._with_row_edit(self._tracer.of_question(loss))
        return self._finished(loss)

    def _with_row_edit(self, loss: QuestionLoss) -> QuestionLoss:
        """A row with a new answer is a cause, and the only one if the old answer is still found."""
        row = self._retargeted.get(loss.before.row) if loss.before else None
        if row is None or loss.after is None:
            return loss
        edit = Cause(row.path, Part.GOLD, Change.CHANGED, "|".join(row.answers) or "-", Span(row.line, 1, 1))
        return loss._replace(causes=[edit] if loss.after.row == row else [*loss.causes, edit])

    def _finished(self, loss: AnyLoss) -> AnyLoss:
        shared = self._shared_cause
        if shared is None:
            return loss
        # One file changed how every note is read, so the files that the change left alone are not to blame.
        causes = [
            cause
            for cause in loss.causes
            if self._is_touched(cause.path) and (cause.path != shared.path or cause.part == Part.SETTINGS)
        ]
        if not causes or causes[0] != loss.causes[0]:
            causes.insert(0, shared)
        return loss._replace(causes=list(dict.fromkeys(causes)))

    @cached_property
    def _shared_cause(self) -> Cause | None:
        control, candidate = self._changes.control, self._changes.candidate
        return next(layout_causes(control, candidate), None) or changed_reading(control, candidate)

    def _is_touched(self, path: str) -> bool:
        return _content(self._changes.control.snapshot, path) != _content(
            self._changes.candidate.snapshot, path
        )


def _content(files: Snapshot, path: str) -> str | None:
    return files.content_id(path) if not path.startswith("../") and files.has(path) else None
