"""A merge is judged against each parent, and does not answer for losses that were already settled.

A force push is judged in the same way, with the commit that it replaces as its second parent.
"""

from collections.abc import Callable, Sequence

from kbcheck.fleet.gold import question_key
from kbcheck.gating.result import Excuse, FleetResult, Kind, Loss
from kbcheck.gating.sides import MergedParent, Sides

_Subject = tuple[str, str]  # a fleet's root, and the question, note or measure that got worse
_Judge = Callable[[Sides], list[FleetResult]]


def judge_merge(ours: Sequence[FleetResult], sides: Sides, judge: _Judge) -> list[FleetResult]:
    """Return `ours`, the merge as judged against HEAD, with what the other parents add to it and excuse."""
    fleets = {fleet.root: fleet for fleet in ours}
    inherited: set[_Subject] = set()
    old_warnings: set[_Subject] = set()
    for parent in sides.merged:
        theirs = judge(sides._replace(control_files=parent.files))
        losses, warnings = _settled(ours, theirs, parent, sides, judge)
        inherited |= losses
        old_warnings |= warnings
        for fleet in theirs:
            mine = fleets.get(fleet.root, fleet._replace(losses=(), warnings=()))
            known = inherited | _failing([mine])
            if dropped := [loss for loss in fleet.losses if _subject(loss) not in known]:
                explained = [_worked_in(parent.commit, loss, sides) for loss in dropped]
                fleets[fleet.root] = mine._replace(losses=[*mine.losses, *explained], uncompared=None)
    return [
        fleet._replace(
            losses=[
                loss._replace(excuse=Excuse.INHERITED) if _subject(loss) in inherited else loss
                for loss in fleet.losses
            ],
            warnings=[loss for loss in fleet.warnings if _subject(loss) not in old_warnings],
        )
        for fleet in fleets.values()
    ]


def _settled(
    ours: Sequence[FleetResult],
    theirs: Sequence[FleetResult],
    parent: MergedParent,
    sides: Sides,
    judge: _Judge,
) -> tuple[set[_Subject], set[_Subject]]:
    """Return the losses and the warnings that the merge only takes over from one of its parents.

    A loss against one parent is inherited if the other has it too, and has brought it about since the two
    parted. If it was no better there, or had no row yet, the first gained something that the merge drops.
    Only HEAD and the mainline pass losses on. Any other branch needs a record, as it would in a pull request.
    """
    losses, warnings = _failing(theirs) - _failing(ours), set[_Subject]()
    if parent.is_mainline:
        losses |= _failing(ours) - _failing(theirs)
        warnings = _warned(ours) - _failing(theirs) - _warned(theirs)
    if parent.fork is None or not (losses or warnings):
        return losses, warnings
    at_fork = judge(sides._replace(control_files=parent.fork))
    rows_since = {(fleet.root, question_key(new.row.question)) for fleet in at_fork for new in fleet.new_rows}
    since_fork = (_failing(at_fork) | _warned(at_fork)) - rows_since
    # A measure of the whole set moves with the work of both parents, so the fork says nothing of it.
    every_loss = (loss for fleet in (*ours, *theirs) for loss in fleet.losses)
    measures = {_subject(loss) for loss in every_loss if loss.kind in (Kind.OVERLAP, Kind.METRIC)}
    return losses & (since_fork | measures), warnings & since_fork


def _worked_in(commit: str, loss: Loss, sides: Sides) -> Loss:
    if sides.request.replaces:
        detail = f"this worked in {commit[:7]}, which the push replaces"
    else:
        detail = f"this worked in {commit[:7]}, which is being merged in, and the merge loses it"
    return loss._replace(detail=f"{loss.detail}; {detail}" if loss.detail else detail)


def _failing(fleets: Sequence[FleetResult]) -> set[_Subject]:
    return {_subject(loss) for fleet in fleets for loss in fleet.losses}


def _warned(fleets: Sequence[FleetResult]) -> set[_Subject]:
    return {_subject(loss) for fleet in fleets for loss in fleet.warnings}


def _subject(loss: Loss) -> _Subject:
    return loss.fleet, question_key(loss.subject) or loss.kind
