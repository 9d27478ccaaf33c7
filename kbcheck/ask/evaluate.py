"""The eval: every gold row and off-topic prompt, asked of one search."""

from __future__ import annotations

import os
import re
import unicodedata
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from kbcheck.ask.grading import Outcome, query_for
from kbcheck.ask.summary import Placing, Summary, Sweep, measure, placing_of, summarise, sweep_floors
from kbcheck.errors import GoldError, InputError, UsageError
from kbcheck.files.decoding import UndecodableError, decode, split_lines
from kbcheck.files.disk import read_file
from kbcheck.fleet.fleet import Fleet
from kbcheck.fleet.gold import Gold, find_gold_paths, read_gold, require_sound
from kbcheck.fleet.layout import base_of, tie_order
from kbcheck.fleet.workspace import Workspace
from kbcheck.limits import MAX_FILE_BYTES, MAX_GOLD_ROWS, MAX_QUESTION_CHARS
from kbcheck.progress import Track, untracked
from kbcheck.search.base import DEFAULT_TOP, DEPTH, FUSED, KEYWORD, Match, Query, Ranking
from kbcheck.search.keyword_index import Routing, fold_agents
from kbcheck.search.keyword_search import open_index
from kbcheck.search.methods import BY_CONFIG, Methods, SearchChoice, agreement_of, fuse, open_search
from kbcheck.search.models import MethodUnavailableError

_HEADINGS = ("prompt", "prompts", "question", "questions")
_PADDING = " \t,;\xa0"  # what a spreadsheet leaves of empty cells
_DECLINED = re.compile(r"[\t,;] ?-$")
_ANSWERED = re.compile(r"\t[^\t]*\.md$", re.IGNORECASE)


def load_controls(path: str, workspace: Workspace) -> list[str]:
    """Return the off-topic prompts in a file, one on each line."""
    if not os.path.exists(path):
        raise InputError(path, None, "no such control file")
    data = read_file(path)
    if len(data) > MAX_FILE_BYTES:
        raise InputError(path, None, f"the file is over the limit of {MAX_FILE_BYTES >> 20} MiB")
    try:
        lines = split_lines(decode(data).text)
    except UndecodableError as error:
        raise InputError(path, error.line, error.reason) from None
    workspace.notice_encoding(data, workspace.relative(path))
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


class Tie(NamedTuple):
    is_tied: bool  # the first two notes score the same
    reversed_top: str | None  # the first note when every tie breaks the other way


class EvaluatedQuestion(NamedTuple):
    outcome: Outcome
    fused: tuple[str, ...]  # the reading list
    agreement: int
    is_ownable: bool  # an agent owns one of its answers
    rankings: dict[str, tuple[str, ...]]  # keyword and fused, or another search's list alone
    ties: dict[str, Tie]  # in the keyword and fused lists
    fused_agent: str | None = None  # chosen from the reading list

    @property
    def is_fused_right(self) -> bool:
        return bool(self.fused) and self.fused[0] in self.outcome.row.answers

    @property
    def has_right_fused_agent(self) -> bool:
        return any(base_of(answer) == self.fused_agent for answer in self.outcome.row.answers)

    def placing(self, ranking: str) -> Placing:
        return placing_of(self.rankings[ranking], self.outcome.row.answers)

    def hangs_on_name(self, ranking: str) -> bool:
        """Return whether the other tie order would turn a right answer wrong, or a wrong one right."""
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
    method: str = KEYWORD
    has_verdict: bool = True  # False for a search with no floor

    @property
    def fused_right(self) -> int:
        return sum(question.is_fused_right for question in self.questions)

    @property
    def fused_agent_right(self) -> int:
        return sum(question.has_right_fused_agent for question in self.questions)

    @property
    def ranking_names(self) -> tuple[str, ...]:
        return (KEYWORD, FUSED) if self.method == KEYWORD else (self.method,)

    def metrics(self) -> dict[str, dict[str, float | None]]:
        return {
            name: measure([question.placing(name) for question in self.questions], self.top)
            for name in self.ranking_names
        }

    def ties(self) -> dict[str, TieCount]:
        return {name: _count_ties(self.questions, name) for name in self.questions[0].ties}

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


def load_gold(fleet: Fleet, path: str | None) -> Gold:
    """Return the gold file at a path from the command line or, with none, all the gold that the gate uses.

    Raises unless every row can be graded.
    """
    if path is None:
        files = [read_gold(fleet, gold_path) for gold_path in find_gold_paths(fleet)]
    elif os.path.exists(path):
        files = [read_gold(fleet, fleet.workspace.relative(path), read_file(path))]
    else:
        raise GoldError(path, None, "no such gold file", as_typed=True)
    if not files:
        raise UsageError(
            'this fleet has no gold file; start one with `kbcheck gold add "QUESTION"`, or name one'
        )
    rows = tuple(row for gold in files for row in gold.rows)
    for gold in files:
        # A file whose rows are all skipped is at fault only if no other file has any.
        require_sound(fleet, gold._replace(rows=rows))
    return files[0]._replace(rows=rows, skipped=tuple(row for gold in files for row in gold.skipped))


def evaluate_fleet(
    fleet: Fleet,
    gold: Gold,
    top: int = DEFAULT_TOP,
    track: Track = untracked,
    controls: Sequence[str] = (),
    choice: SearchChoice = BY_CONFIG,
) -> Evaluation:
    """Grade the chosen search. The search by keys is graded with its fused reading list, as `kb` does."""
    search = open_search(fleet, choice, top)
    if search.shortfall:
        raise MethodUnavailableError(search.shortfall)
    started = search.clock()
    rankings = search.search([*map(query_for, gold.rows), *map(Query, controls)], max(top, DEPTH), track)
    seconds = (search.clock() - started) * len(gold.rows) / len(rankings)
    to_gold, to_controls = rankings[: len(gold.rows)], rankings[len(gold.rows) :]
    questions = [
        _evaluated(fleet, Outcome(row, (), ranking.routing), ranking, search.name, top)
        for row, ranking in zip(gold.rows, to_gold, strict=True)
    ]
    keyword_seconds = 0.0
    if search.name == KEYWORD:
        started = search.clock()
        methods = Methods(fleet)
        questions = [_with_reading_list(question, methods, top) for question in track(questions, "Fusing")]
        keyword_seconds, seconds = seconds, search.clock() - started
    has_verdict = any(ranking.has_verdict for ranking in rankings)
    return Evaluation(
        entries=open_index(fleet).size if has_verdict else len(fleet.paths),
        agents=len(fleet.agents),
        floor=max(ranking.floor for ranking in rankings),
        questions=questions,
        skipped=len(gold.skipped),
        summary=summarise([question.outcome for question in questions], fleet.agents),
        keyword_seconds=keyword_seconds,
        fused_seconds=seconds,
        top=top,
        coverage=coverage_of(fleet, gold),
        controls=[(prompt, ranking.routing) for prompt, ranking in zip(controls, to_controls, strict=True)],
        engine=None if choice.engine is None else choice.engine.command,
        method=search.name,
        has_verdict=has_verdict,
    )


def _evaluated(fleet: Fleet, outcome: Outcome, ranking: Ranking, method: str, top: int) -> EvaluatedQuestion:
    listed = tuple(match.note for match in ranking.matches)
    return EvaluatedQuestion(
        outcome,
        fused=listed[:top],
        agreement=ranking.agreement,
        is_ownable=not fleet.agents.isdisjoint(map(base_of, outcome.row.answers)),
        rankings={method: listed},
        ties={},
        fused_agent=ranking.routing.agent,
    )


def _with_reading_list(question: EvaluatedQuestion, methods: Methods, top: int) -> EvaluatedQuestion:
    index, query = methods.keywords.index, Query(question.outcome.row.question)
    by_keys, by_text = methods.fused(top).lists(query)
    fused = fuse([by_keys, by_text])
    listed = tuple(match.note for match in fused)
    agents = fold_agents(((match.note, match.score) for match in fused[:top]), index.agents)
    keyword_tie, fused_tie = _ties_of(index.scores(index.expand(query.text)), by_keys, by_text)
    return question._replace(
        fused=listed[:top],
        agreement=agreement_of(fused),
        rankings={**question.rankings, FUSED: listed},
        ties={KEYWORD: keyword_tie, FUSED: fused_tie},
        fused_agent=agents[0].agent if agents else None,
    )


def coverage_of(fleet: Fleet, gold: Gold) -> Coverage:
    notes = {note_id for note_id in fleet.paths if not fleet.is_exempt(note_id) or fleet.note(note_id).keys}
    return Coverage(len(notes), sorted(notes.difference(*(row.answers for row in gold.rows))))


def _ties_of(scores: dict[str, float], by_keys: Sequence[Match], by_text: Sequence[Match]) -> tuple[Tie, Tie]:
    """Return the tie of the keyword list, of which `scores` is the whole, and that of the fused list."""
    lowest = by_keys[-1].score if by_keys else 0.0
    contenders = (Match(note_id, score) for note_id, score in scores.items() if score >= lowest)
    keys_reversed = _ties_reversed(contenders)[: len(by_keys)]
    fused_reversed = _ties_reversed(fuse([keys_reversed, _text_ties_reversed(by_text)]))
    return _tie(by_keys, keys_reversed), _tie(fuse([by_keys, by_text]), fused_reversed)


def _tie(matches: Sequence[Match], reversed_matches: Sequence[Match]) -> Tie:
    is_tied = len(matches) > 1 and matches[0].score == matches[1].score
    return Tie(is_tied, reversed_matches[0].note if reversed_matches else None)


def _ties_reversed(matches: Iterable[Match]) -> list[Match]:
    return sorted(matches, key=lambda match: (match.score, tie_order(match.note)), reverse=True)


def _text_ties_reversed(matches: Sequence[Match]) -> list[Match]:
    """Let passages of one base with one score trade places. Scores of different bases are never compared."""
    tied: dict[tuple[str, float], list[Match]] = {}
    for match in matches:
        tied.setdefault((base_of(match.note), match.score), []).append(match)
    return [tied[base_of(match.note), match.score].pop() for match in matches]
