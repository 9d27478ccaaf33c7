"""The eval: every gold row and off-topic prompt, asked of the fleet or of an outside engine."""

from __future__ import annotations

import os
import re
import time
import unicodedata
from collections.abc import Sequence
from typing import NamedTuple

from kbcheck.ask.grading import Outcome, grade
from kbcheck.ask.metrics import Placing, measure, placing_of
from kbcheck.ask.summary import Summary, Sweep, Tie, summarise, sweep_floors, ties_of
from kbcheck.errors import GoldError, InputError
from kbcheck.files.decoding import UndecodableError, decode, split_lines
from kbcheck.files.disk import read_file
from kbcheck.fleet.fleet import Fleet
from kbcheck.fleet.gold import Gold, read_gold, require_sound
from kbcheck.fleet.layout import base_of
from kbcheck.limits import MAX_FILE_BYTES, MAX_GOLD_ROWS, MAX_QUESTION_CHARS
from kbcheck.progress import Track, untracked
from kbcheck.search.build import open_index
from kbcheck.search.external import Engine, Reply, ask_engine
from kbcheck.search.fusion import (
    DEFAULT_TOP,
    ENGINE,
    FUSED,
    KEYWORD,
    fused_ranking,
    keyword_ranking,
    retrieve,
)
from kbcheck.search.keywords import UNROUTED, Routing, fold_agents
from kbcheck.search.terms import HIT, NOTHING
from kbcheck.search.text import TextIndex

_HEADINGS = ("prompt", "prompts", "question", "questions")
_PADDING = " \t,;\xa0"  # what a spreadsheet leaves of empty cells
_DECLINED = re.compile(r"[\t,;] ?-$")
_ANSWERED = re.compile(r"\t[^\t]*\.md$", re.IGNORECASE)


def load_controls(path: str) -> list[str]:
    if not os.path.exists(path):
        raise InputError(path, None, "no such control file")
    data = read_file(path)
    if len(data) > MAX_FILE_BYTES:
        raise InputError(path, None, f"the file is over the limit of {MAX_FILE_BYTES >> 20} MiB")
    try:
        lines = split_lines(decode(data).text)
    except UndecodableError as error:
        raise InputError(path, error.line, error.reason) from None
    prompts: list[str] = []
    for number, line in enumerate(lines, 1):
        if len(line) > MAX_QUESTION_CHARS:
            raise InputError(
                path, number, f"the prompt is over the limit of {MAX_QUESTION_CHARS:,} characters"
            )
        prompt = _DECLINED.sub("", line.strip(_PADDING)).strip(_PADDING + '"')
        if not prompt or prompt.startswith("#") or (not prompts and prompt.lower() in _HEADINGS):
            continue
        if _ANSWERED.search(prompt):
            raise InputError(
                path, number, "the line names a note; a control file holds only off-topic prompts"
            )
        if len(prompts) == MAX_GOLD_ROWS:
            raise InputError(path, number, f"the file is over the limit of {MAX_GOLD_ROWS:,} prompts")
        prompts.append(unicodedata.normalize("NFC", prompt))
    if not prompts:
        raise InputError(path, None, "the file has no prompts; write one on each line")
    return prompts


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


_UNNAMED = "?"  # a reply gives the margin over the runner-up, but not its name


def evaluate_engine(
    fleet: Fleet, gold: Gold, engine: Engine, top: int, track: Track, controls: Sequence[str] = ()
) -> Evaluation:
    replies = ask_engine(engine, fleet, [*(row.question for row in gold.rows), *controls], track)
    to_gold, to_controls = replies[: len(gold.rows)], replies[len(gold.rows) :]
    questions = []
    for row, reply in zip(gold.rows, to_gold, strict=True):
        outcome = Outcome(row, (), _routing(reply, fleet.agents))
        rankings = {ENGINE: reply.results}
        questions.append(
            EvaluatedQuestion(
                outcome,
                reply.results[:top],
                reply.agreement,
                is_ownable(fleet, outcome),
                rankings,
                {},
                outcome.routing.agent,
            )
        )
    return Evaluation(
        entries=open_index(fleet).size,
        agents=len(fleet.agents),
        floor=next((reply.floor for reply in replies if reply.floor is not None), 0.0),
        questions=questions,
        skipped=len(gold.skipped),
        summary=summarise([question.outcome for question in questions], fleet.agents),
        keyword_seconds=0.0,
        fused_seconds=sum(reply.seconds for reply in to_gold),
        top=top,
        coverage=coverage_of(fleet, gold),
        controls=[
            (prompt, _routing(reply, fleet.agents))
            for prompt, reply in zip(controls, to_controls, strict=True)
        ],
        engine=engine.command,
    )


def _routing(reply: Reply, agents: frozenset[str]) -> Routing:
    """An engine with no keyword ranking is judged by its first result, and one with no verdict is sure."""
    top = reply.keyword_top or next(iter(reply.results), None)
    if top is None or reply.verdict == NOTHING:
        return UNROUTED
    score = (reply.first_score or 0.0) if reply.keyword_score is None else reply.keyword_score
    agent = reply.agent or (base_of(top) if base_of(top) in agents else None)
    if score and reply.margin:
        return Routing(top, score, _UNNAMED, score / reply.margin, reply.verdict or HIT, agent)
    return Routing(top, score, None, 0.0, reply.verdict or HIT, agent)
