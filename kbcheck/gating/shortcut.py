"""Most commits reach a few questions and harm none. The others then need no score at all."""

from __future__ import annotations

from kbcheck.evaluation.affected import AffectedQuestions
from kbcheck.evaluation.grading import Outcome, grade
from kbcheck.gating.changes import Changes
from kbcheck.gating.kinds import regression_kind
from kbcheck.gold.rows import GoldRow
from kbcheck.index.keywords import KeywordIndex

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
