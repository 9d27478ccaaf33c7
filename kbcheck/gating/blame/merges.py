"""A merge is judged against each parent, and answers only for what it does itself."""

from __future__ import annotations

from collections.abc import Callable, Sequence

from kbcheck.gating.gold.row_matching import question_key
from kbcheck.gating.kinds import METRIC, OVERLAP
from kbcheck.gating.result import INHERITED, FleetResult, GateRegression
from kbcheck.gating.sides import Sides
from kbcheck.progress import Track

_Subject = tuple[str, str]


def judge_merge(
    ours: Sequence[FleetResult],
    sides: Sides,
    judge: Callable[[Sides, Track | None], list[FleetResult]],
    track: Track,
) -> list[FleetResult]:
    """`ours` is the merge judged against HEAD.

    A loss against one parent is inherited if the other has it too, and has brought it about since the two
    parted. If it was no better there, or had no row yet, the first gained something that the merge drops.
    """

    worse_than_ours = _subjects(ours)
    fleets = {fleet.root: fleet for fleet in ours}
    inherited: set[_Subject] = set()
    for parent in sides.merged:
        theirs = judge(sides._replace(control_files=parent.files), track)
        worse_than_theirs = _subjects(theirs)
        one_sided = worse_than_ours ^ worse_than_theirs
        if one_sided and parent.fork is not None:
            # A measure of the whole set moves with the work of both parents, so the fork says nothing of it.
            whole = _subjects([*ours, *theirs], (OVERLAP, METRIC))
            at_fork = judge(sides._replace(control_files=parent.fork, merged=()), None)
            one_sided &= _subjects(at_fork) | whole
        inherited |= one_sided
        for fleet in theirs:
            mine = fleets.get(fleet.root, fleet._replace(found=()))
            known = inherited | _subjects([mine])
            dropped = [
                _dropped(found, parent.commit) for found in fleet.found if _subject(fleet, found) not in known
            ]
            if dropped:
                fleets[fleet.root] = mine._replace(found=[*mine.found, *dropped], uncompared=None)
    return [
        fleet._replace(
            found=[
                f._replace(excuse=INHERITED) if _subject(fleet, f) in inherited else f for f in fleet.found
            ]
        )
        for fleet in fleets.values()
    ]


def _dropped(found: GateRegression, commit: str) -> GateRegression:
    detail = f"this worked in {commit[:7]}, which is being merged in, and the merge loses it"
    return found._replace(detail=f"{found.detail}; {detail}" if found.detail else detail)


def _subjects(fleets: Sequence[FleetResult], kinds: Sequence[str] = ()) -> set[_Subject]:
    return {
        _subject(fleet, found)
        for fleet in fleets
        for found in fleet.found
        if not kinds or found.kind in kinds
    }


def _subject(fleet: FleetResult, found: GateRegression) -> _Subject:
    return fleet.root, question_key(found.subject) or found.kind
