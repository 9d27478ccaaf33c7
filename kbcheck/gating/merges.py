"""A merge is judged against each parent, and does not answer for losses that were already settled.

A force push is judged in the same way, with the commit that it replaces as its second parent.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence

from kbcheck.fleet.gold import question_key
from kbcheck.gating.result import Excuse, FleetResult, Kind, Loss
from kbcheck.gating.sides import Sides
from kbcheck.progress import Track

_Subject = tuple[str, str]
_WHOLE = (Kind.OVERLAP, Kind.METRIC)


def judge_merge(
    ours: Sequence[FleetResult],
    sides: Sides,
    judge: Callable[[Sides, Track], list[FleetResult]],
    track: Track,
) -> list[FleetResult]:
    """`ours` is the merge judged against HEAD.

    A loss against one parent is inherited if the other has it too, and has brought it about since the two
    parted. If it was no better there, or had no row yet, the first gained something that the merge drops.
    Only HEAD and the mainline pass losses on. Any other branch needs a record, as it would in a pull request.
    """

    fleets = {fleet.root: fleet for fleet in ours}
    inherited: set[_Subject] = set()
    old_warnings: set[_Subject] = set()
    for parent in sides.merged:
        theirs = judge(sides._replace(control_files=parent.files), track)
        one_sided = _subjects(ours) ^ _subjects(theirs)
        warned = _subjects(ours, is_lesser=True) - _subjects(theirs) - _subjects(theirs, is_lesser=True)
        if not parent.is_mainline:
            one_sided, warned = one_sided - _subjects(ours), set()
        if (one_sided or warned) and parent.fork is not None:
            at_fork = judge(sides._replace(control_files=parent.fork, merged=()), track)
            since_fork = _subjects(at_fork) | _subjects(at_fork, is_lesser=True)
            since_fork -= {
                (fleet.root, question_key(new.row.question)) for fleet in at_fork for new in fleet.new_rows
            }
            # A measure of the whole set moves with the work of both parents, so the fork says nothing of it.
            whole = {
                _subject(f, found) for f in (*ours, *theirs) for found in f.losses if found.kind in _WHOLE
            }
            one_sided &= since_fork | whole
            warned &= since_fork
        inherited |= one_sided
        old_warnings |= warned
        for fleet in theirs:
            mine = fleets.get(fleet.root, fleet._replace(losses=(), warnings=()))
            known = inherited | _subjects([mine])
            dropped = [
                _dropped(f, parent.commit, sides) for f in fleet.losses if _subject(fleet, f) not in known
            ]
            if dropped:
                fleets[fleet.root] = mine._replace(losses=[*mine.losses, *dropped], uncompared=None)
    return [
        fleet._replace(
            losses=[
                f._replace(excuse=Excuse.INHERITED) if _subject(fleet, f) in inherited else f
                for f in fleet.losses
            ],
            warnings=[f for f in fleet.warnings if _subject(fleet, f) not in old_warnings],
        )
        for fleet in fleets.values()
    ]


def _dropped(found: Loss, commit: str, sides: Sides) -> Loss:
    if sides.request.replaces:
        detail = f"this worked in {commit[:7]}, which the push replaces"
    else:
        detail = f"this worked in {commit[:7]}, which is being merged in, and the merge loses it"
    return found._replace(detail=f"{found.detail}; {detail}" if found.detail else detail)


def _subjects(fleets: Sequence[FleetResult], is_lesser: bool = False) -> set[_Subject]:
    """Of what fails, or else of what only warns."""
    return {
        _subject(fleet, found)
        for fleet in fleets
        for found in (fleet.warnings if is_lesser else fleet.losses)
    }


def _subject(fleet: FleetResult, found: Loss) -> _Subject:
    return fleet.root, question_key(found.subject) or found.kind
