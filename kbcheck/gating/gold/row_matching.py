"""Match the control's gold rows with the candidate's, and judge those whose answer was changed."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from kbcheck.evaluation.grading import Outcome
from kbcheck.gating.kinds import DEMOTED, LOST, regression_kind
from kbcheck.gold.rows import GoldRow


class RowMatch(NamedTuple):
    """Positions are those of the control's rows."""

    followed: list[GoldRow]  # each with the control's answers under their new names, at its present line
    removed: set[int]
    retargeted: dict[int, GoldRow]
    new: list[GoldRow]


def question_key(question: str) -> str:
    return " ".join(question.casefold().split())


def follow(row: GoldRow, renames: Mapping[str, str]) -> GoldRow:
    if not renames or renames.keys().isdisjoint(row.answers):
        return row
    return row._replace(answers=tuple(renames.get(answer, answer) for answer in row.answers))


def match_rows(old: Sequence[GoldRow], new: Sequence[GoldRow], renames: Mapping[str, str]) -> RowMatch:
    """A question is the same in any gold file of the fleet. Reworded, it is one removed and one new."""
    match = RowMatch([follow(row, renames) for row in old], set(), {}, [])
    if old == new:
        return match
    by_question: dict[str, dict[frozenset[str], GoldRow]] = {}
    for row in new:
        row = follow(row, renames)
        by_question.setdefault(question_key(row.question), {}).setdefault(frozenset(row.answers), row)
    for at, row in enumerate(match.followed):
        alike = by_question.get(question_key(row.question))
        if alike is None:
            match.removed.add(at)
        elif (kept := alike.get(frozenset(row.answers))) is not None:
            match.followed[at] = row._replace(path=kept.path, line=kept.line)
        else:
            match.retargeted[at] = next(iter(alike.values()))
    asked = {question_key(row.question) for row in old}
    match.new.extend(follow(row, renames) for row in new if question_key(row.question) not in asked)
    return match


def retargeted_kind(before: Outcome, unedited: Outcome, edited: Outcome) -> str | None:
    """`unedited` and `edited` are the candidate's outcome with the old answers and with the new."""
    if edited.is_right and edited.is_hit:
        return None
    if kind := regression_kind(before, unedited):
        return kind
    if not before.is_good or not edited.row.answers or (edited.is_right and unedited.is_right):
        return None
    return DEMOTED if edited.is_right else LOST
