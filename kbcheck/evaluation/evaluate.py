"""The eval: every gold row asked of both scorers, or of an outside engine."""

from __future__ import annotations

import os
import time
from collections.abc import Sequence
from typing import NamedTuple

from kbcheck.errors import GoldError
from kbcheck.evaluation.grading import Outcome, grade
from kbcheck.evaluation.metrics import Placing, measure, placing_of
from kbcheck.evaluation.rankings import ENGINE, FUSED, KEYWORD, fused_ranking, keyword_ranking
from kbcheck.evaluation.summary import Summary, summarise
from kbcheck.evaluation.sweep import Sweep, sweep_floors
from kbcheck.evaluation.ties import Tie, ties_of
from kbcheck.files.disk import read_file
from kbcheck.fleet.fleet import Fleet
from kbcheck.fleet.ids import base_of
from kbcheck.gold.rows import Gold, read_gold, require_sound
from kbcheck.index.agents import fold_agents
from kbcheck.index.build import open_index
from kbcheck.index.fusion import DEFAULT_TOP, retrieve
from kbcheck.index.keywords import Routing
from kbcheck.index.text import TextIndex
from kbcheck.progress import Track, untracked


class EvaluatedQuestion(NamedTuple):
    outcome: Outcome
    fused: tuple[str, ...]  # the reading list
    agreement: int
    is_ownable: bool  # an agent owns one of its answers
    rankings: dict[str, tuple[str, ...]]  # keyword and fused, or the engine's results alone
    ties: dict[str, Tie]  # in the same lists; an engine's are not known
    fused_agent: str | None = None  # chosen from the reading list

    @property
    def is_fused_right(self) -> bool:
        return bool(self.fused) and self.fused[0] in self.outcome.row.answers

    def placing(self, ranking: str) -> Placing:
        return placing_of(self.rankings[ranking], self.outcome.row.answers)

    def hangs_on_name(self, ranking: str) -> bool:
        """Whether the other tie order would turn a right answer wrong, or a wrong one right."""
        answers = self.outcome.row.answers
        return (self.ties[ranking].reversed_top in answers) != self.placing(ranking).is_right_first


class Coverage(NamedTuple):
    notes: int  # less those that are exempt and have no keys
    unasked: list[str]  # those that no row names


class Evaluation(NamedTuple):
    entries: int
    agents: int
    floor: float
    questions: list[EvaluatedQuestion]
    skipped: int
    summary: Summary
    keyword_seconds: float
    fused_seconds: float
    top: int
    coverage: Coverage
    controls: list[tuple[str, Routing]]
    engine: str | None = None

    @property
    def fused_right(self) -> int:
        return sum(question.is_fused_right for question in self.questions)

    @property
    def fused_agent_right(self) -> int:
        return sum(one.fused_agent in {*map(base_of, one.outcome.row.answers)} for one in self.questions)

    @property
    def ranking_names(self) -> tuple[str, ...]:
        return (KEYWORD, FUSED) if self.engine is None else (ENGINE,)

    def metrics(self) -> dict[str, dict[str, float | None]]:
        return {
            name: measure([question.placing(name) for question in self.questions], self.top)
            for name in self.ranking_names
        }

    def ties(self) -> dict[str, TieCount]:
        names = self.ranking_names if self.engine is None else ()
        return {name: _count_ties(self.questions, name) for name in names}

    def sweep(self) -> Sweep:
        outcomes = [question.outcome for question in self.questions]
        return sweep_floors(outcomes, [routing for _, routing in self.controls], self.floor)


class TieCount(NamedTuple):
    tops: int  # answerable questions that have a first note
    tied: int
    lucky: list[EvaluatedQuestion]  # right, and wrong with ties reversed
    unlucky: list[EvaluatedQuestion]

    @property
    def share(self) -> float | None:
        return self.tied / self.tops if self.tops else None


def _count_ties(questions: Sequence[EvaluatedQuestion], ranking: str) -> TieCount:
    topped = [
        question for question in questions if question.outcome.row.answers and question.rankings[ranking]
    ]
    hanging = [question for question in topped if question.hangs_on_name(ranking)]
    return TieCount(
        len(topped),
        sum(question.ties[ranking].is_tied for question in topped),
        [question for question in hanging if question.placing(ranking).is_right_first],
        [question for question in hanging if not question.placing(ranking).is_right_first],
    )


def load_gold(fleet: Fleet, path: str) -> Gold:
    """The gold file at a path from the command line. Raises unless every row can be graded."""
    if not os.path.exists(path):
        raise GoldError(path, None, "no such gold file", as_typed=True)
    gold = read_gold(fleet, fleet.workspace.relative(path), read_file(path))
    require_sound(fleet, gold)
    return gold


def evaluate_fleet(
    fleet: Fleet, gold: Gold, top: int = DEFAULT_TOP, track: Track = untracked, controls: Sequence[str] = ()
) -> Evaluation:
    index, text = open_index(fleet), TextIndex(fleet)
    started = time.perf_counter()
    outcomes = grade(index, gold.rows).outcomes
    keyword_seconds, fused_seconds = time.perf_counter() - started, 0.0
    questions = []
    for outcome in track(outcomes, "Asking"):
        started = time.perf_counter()
        found = retrieve(index, text, outcome.asked, top)
        fused_seconds += time.perf_counter() - started
        lists = {KEYWORD: keyword_ranking(index, outcome.asked, top), FUSED: fused_ranking(found)}
        rankings = {name: tuple(note_id for note_id, _ in ranking) for name, ranking in lists.items()}
        ties = dict(zip(lists, ties_of(index.scores(outcome.asked), found, lists[FUSED], top), strict=True))
        agent = next((best.agent for best in fold_agents(lists[FUSED][:top], index.agents)), None)
        questions.append(
            EvaluatedQuestion(
                outcome,
                rankings[FUSED][:top],
                found.agreement,
                is_ownable(fleet, outcome),
                rankings,
                ties,
                agent,
            )
        )
    return Evaluation(
        entries=index.size,
        agents=len(index.agents),
        floor=index.floor,
        questions=questions,
        skipped=len(gold.skipped),
        summary=summarise(outcomes, index.agents),
        keyword_seconds=keyword_seconds,
        fused_seconds=fused_seconds,
        top=top,
        coverage=coverage_of(fleet, gold),
        controls=[(prompt, index.route(index.expand(prompt))) for prompt in controls],
    )


def is_ownable(fleet: Fleet, outcome: Outcome) -> bool:
    return not fleet.agents.isdisjoint(map(base_of, outcome.row.answers))


def coverage_of(fleet: Fleet, gold: Gold) -> Coverage:
    notes = {note_id for note_id in fleet.paths if not fleet.is_exempt(note_id) or fleet.note(note_id).keys}
    return Coverage(len(notes), sorted(notes.difference(*(row.answers for row in gold.rows))))
