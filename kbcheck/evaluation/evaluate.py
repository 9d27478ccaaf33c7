"""The eval: every gold row asked of both scorers."""

from __future__ import annotations

import os
import time
from typing import NamedTuple

from kbcheck.errors import GoldError
from kbcheck.evaluation.grading import Outcome, grade
from kbcheck.evaluation.summary import Summary, summarise
from kbcheck.files.disk import read_file
from kbcheck.fleet.fleet import Fleet
from kbcheck.fleet.gold import Gold, read_gold, require_sound
from kbcheck.fleet.ids import base_of
from kbcheck.index.build import open_index
from kbcheck.index.fusion import DEFAULT_TOP, retrieve
from kbcheck.index.text import TextIndex
from kbcheck.progress import Track, untracked


class Question(NamedTuple):
    outcome: Outcome
    fused: tuple[str, ...]
    agreement: int
    is_ownable: bool  # an agent owns one of its answers

    @property
    def is_fused_right(self) -> bool:
        return bool(self.fused) and self.fused[0] in self.outcome.row.answers


class Evaluation(NamedTuple):
    entries: int
    agents: int
    floor: float
    questions: list[Question]
    skipped: int
    summary: Summary
    keyword_seconds: float
    fused_seconds: float

    @property
    def fused_right(self) -> int:
        return sum(question.is_fused_right for question in self.questions)


def load_gold(fleet: Fleet, path: str) -> Gold:
    """The gold file at a path from the command line. Raises unless every row can be graded."""
    if not os.path.exists(path):
        raise GoldError(path, None, "no such gold file")
    gold = read_gold(fleet, fleet.workspace.relative(path), read_file(path))
    require_sound(fleet, gold)
    return gold


def evaluate_fleet(fleet: Fleet, gold: Gold, top: int = DEFAULT_TOP, track: Track = untracked) -> Evaluation:
    index, text = open_index(fleet), TextIndex(fleet)
    started = time.perf_counter()
    outcomes = grade(index, gold.rows).outcomes
    keyword_seconds = time.perf_counter() - started
    questions = []
    for outcome in track(outcomes, "Asking"):
        found = retrieve(index, text, outcome.asked, top)
        is_ownable = not index.agents.isdisjoint(map(base_of, outcome.row.answers))
        questions.append(
            Question(outcome, tuple(fused.note_id for fused in found.fused), found.agreement, is_ownable)
        )
    fused_seconds = time.perf_counter() - started - keyword_seconds
    summary = summarise(outcomes, index.agents)
    return Evaluation(
        index.size,
        len(index.agents),
        index.floor,
        questions,
        len(gold.skipped),
        summary,
        keyword_seconds,
        fused_seconds,
    )
