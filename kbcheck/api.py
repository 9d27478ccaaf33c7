"""`kbcheck.lint`, `evaluate`, `gate` and `health`. Their results may gain a field, but never change one."""

from __future__ import annotations

import os
from collections.abc import Iterable
from dataclasses import dataclass, fields
from typing import TYPE_CHECKING, Literal, TypeVar

from kbcheck.ask.evaluate import EvaluatedQuestion, evaluate_fleet, load_gold
from kbcheck.ask.results import StrPath, Verdict
from kbcheck.errors import UsageError
from kbcheck.fleet.locate import open_fleet
from kbcheck.fleet.workspace import Workspace
from kbcheck.gating.health import NoteHealth, examine
from kbcheck.gating.result import GateRequest, Loss, Part
from kbcheck.gating.run import run_gate
from kbcheck.linting.run import lint_paths
from kbcheck.linting.targets import DISK, LintRequest, Source
from kbcheck.report.formats import fit_gate_to_show, fit_to_show, is_shared
from kbcheck.report.json import regression_json
from kbcheck.search.external import Engine
from kbcheck.search.methods import SearchChoice

if TYPE_CHECKING:
    from _typeshed import DataclassInstance

_T = TypeVar("_T", bound="DataclassInstance")


@dataclass(frozen=True, kw_only=True)
class Finding:
    """Lines and columns start at 1 and count characters; `end_column` is one past the last."""

    code: str
    name: str
    severity: Literal["error", "warning", "info"]
    path: str
    line: int
    column: int
    end_column: int
    message: str
    advice: str
    key: str | None


@dataclass(frozen=True, kw_only=True)
class LintReport:
    passed: bool
    findings: tuple[Finding, ...]
    notes_checked: int
    notices: tuple[str, ...]


@dataclass(frozen=True, kw_only=True)
class GradedQuestion:
    question: str
    expected: tuple[str, ...]  # empty for a question to decline
    keyword_top: str | None
    fused_top: str | None
    score: float
    margin: float
    verdict: Verdict
    agent: str | None


@dataclass(frozen=True, kw_only=True)
class EvalReport:
    questions: tuple[GradedQuestion, ...]
    entries: int
    floor: float
    answerable: int
    keyword_right: int
    fused_right: int
    agent_right: int
    demoted: int
    refused: int  # this and the next two count the questions to decline
    hedged: int
    answered: int
    inverted_share: float
    skipped: int
    notices: tuple[str, ...]


@dataclass(frozen=True, kw_only=True)
class Regression:
    kind: str
    question: str | None  # None where it is about a note or the whole set
    top_before: str | None
    top_after: str | None
    caused_by: tuple[str, ...]  # paths from the repository's root, most to blame first
    detail: str | None
    note: str | None = None  # the id of the note that is `weakened`, `stranded`, `stale` or has `left`
    keys: tuple[str, ...] = ()  # those to blame, most first
    examples: tuple[str, ...] = ()  # questions that found the note and now do so less well


@dataclass(frozen=True, kw_only=True)
class ChangedNote:
    note: str
    path: str
    change: Literal["easier", "harder", "arrived", "left"]
    probes: int  # of an easier or harder note: the questions made from it
    found_before: int  # how many of those put it first
    found_after: int
    why: str | None  # it left


@dataclass(frozen=True, kw_only=True)
class GateReport:
    passed: bool
    questions: int
    compared_nothing: str | None  # why, if no gold question and no note was compared
    regressions: tuple[Regression, ...]
    drift: tuple[Regression, ...]
    improved: tuple[str, ...]  # questions
    notices: tuple[str, ...]
    warnings: tuple[Regression, ...] = ()
    probes: int = 0
    notes: tuple[ChangedNote, ...] = ()


@dataclass(frozen=True, kw_only=True)
class ExaminedNote:
    note: str
    path: str
    findable: float  # the share of its probes that find it first
    lost: dict[str | None, tuple[str, ...]]  # its words, by the path of the note that takes them, if one does
    gold_rows: int
    gold_right: int
    misses: int


@dataclass(frozen=True, kw_only=True)
class HistoryPoint:
    commit: str
    date: str
    findable: float | None
    gold_right: int
    harder: tuple[str, ...]  # the paths of the notes that lost most


@dataclass(frozen=True, kw_only=True)
class HealthReport:
    search: str
    findable: float | None  # None for a fleet with no notes
    gold_rows: int
    gold_right: int
    notes: tuple[ExaminedNote, ...]  # the worst first
    duplicates: tuple[tuple[str, ...], ...]  # this and the next two hold paths
    stale: tuple[str, ...]
    ask_next: tuple[str, ...]
    history: tuple[HistoryPoint, ...]
    notices: tuple[str, ...]


def lint(
    paths: StrPath | Iterable[StrPath] = ".",
    *,
    select: str | Iterable[str] | None = None,
    ignore: str | Iterable[str] = (),
    info: bool = False,
    include_private: bool = False,
    config: StrPath | None = None,
    use_cache: bool = True,
) -> LintReport:
    """Lint notes, bases or fleets as they are on disk. Rules go by code, code prefix or name."""
    # To the linter no path means the working directory, which an empty glob never meant.
    if not (named := _each(paths)):
        raise UsageError("there is no path to lint")
    request = LintRequest(
        paths=named,
        source=Source(DISK, include_private, use_cache, _typed(config)),
        select=None if select is None else _each(select),
        ignore=_each(ignore),
        info=info,
    )
    result = lint_paths(request)
    result = fit_to_show(result, result.fleets)
    return _public(LintReport, result, findings=[_public(Finding, finding) for finding in result.findings])


def evaluate(
    gold: StrPath | None = None,
    root: StrPath | None = None,
    *,
    method: str | None = None,
    include_private: bool = False,
    config: StrPath | None = None,
    use_cache: bool = True,
) -> EvalReport:
    """Grade a fleet's search against a gold file, or with none against the gold that the gate uses.

    With no `root`, it is the fleet that the gold file is in. `method` overrides the `search` setting.
    """
    gold, root = _typed(gold), _typed(root)
    with Workspace(
        root or gold or ".", include_private=include_private, use_cache=use_cache, config=_typed(config)
    ) as workspace:
        fleet = open_fleet(workspace, root, near=gold or ".")
        evaluation = evaluate_fleet(fleet, load_gold(fleet, gold), choice=SearchChoice(method))
        evaluation = fit_to_show(evaluation, [fleet])
    summary, questions = evaluation.summary, [*map(_graded, evaluation.questions)]
    return _public(EvalReport, evaluation, summary, summary.separation, workspace, questions=questions)


def gate(
    root: StrPath | None = None,
    *,
    base: str | None = None,
    head: str | None = None,
    staged: bool = False,
    gold: StrPath | Iterable[StrPath] = (),
    strict: bool = False,
    method: str | None = None,
    engine: str | None = None,
    include_private: bool = False,
    config: StrPath | None = None,
    use_cache: bool = True,
) -> GateReport:
    """Return whether a change makes retrieval worse. By default it compares HEAD with the working tree.

    `method` overrides the `search` setting, and so does `engine`, the command of an outside search.
    """
    request = GateRequest(
        root=_typed(root),
        base=base,
        head=head,
        staged=staged,
        gold=_each(gold),
        strict=strict,
        search=SearchChoice(method, engine=None if engine is None else Engine(engine)),
        include_private=include_private,
        use_cache=use_cache,
        config=_typed(config),
    )
    result = fit_gate_to_show(run_gate(request), "json")
    return _public(
        GateReport,
        result,
        compared_nothing=result.uncompared,
        regressions=[*map(_regression, result.regressions)],
        drift=[*map(_regression, result.drift)],
        warnings=[*map(_regression, result.warnings)],
        improved=[shift.after.row.question for shift in result.improvements],
        notes=[
            _public(ChangedNote, note, change=note.change.value, why=note.why or None)
            for note in result.effects
        ],
    )


def health(
    root: StrPath | None = None,
    *,
    since: str | None = None,
    method: str | None = None,
    include_private: bool = False,
    config: StrPath | None = None,
    use_cache: bool = True,
) -> HealthReport:
    """Return which notes are hard to find, copies or stale and, with `since`, the trend from that commit."""
    root = _typed(root)
    with Workspace(
        root or ".", include_private=include_private, use_cache=use_cache, config=_typed(config)
    ) as workspace:
        fleet = open_fleet(workspace, root)
        result = fit_to_show(examine(fleet, SearchChoice(method), since, not is_shared()), [fleet])
    return _public(
        HealthReport,
        result,
        notes=[*map(_examined, result.notes)],
        duplicates=[tuple(note.path for note in group) for group in result.duplicates],
        stale=[note.path for note in result.stale],
        ask_next=[note.path for note in result.ask_next],
        history=[
            _public(HistoryPoint, point, point.commit, commit=point.commit.id)
            for point in result.history or ()
        ],
    )


def _public(kind: type[_T], *sources: object, **given: object) -> _T:
    """Return a result with tuples for lists. A field not given comes from the first source with it."""
    for name in {field.name for field in fields(kind)} - given.keys():
        given[name] = next(getattr(source, name) for source in sources if hasattr(source, name))
    return kind(**{name: tuple(value) if isinstance(value, list) else value for name, value in given.items()})


def _examined(note: NoteHealth) -> ExaminedNote:
    return _public(ExaminedNote, note, lost={loss.to: tuple(loss.words) for loss in note.lost})


def _typed(path: StrPath | None) -> str | None:
    return None if path is None else os.fspath(path)


def _each(given: StrPath | Iterable[StrPath]) -> tuple[str, ...]:
    return tuple(os.fspath(path) for path in ([given] if isinstance(given, str | os.PathLike) else given))


def _graded(question: EvaluatedQuestion) -> GradedQuestion:
    row, routing = question.outcome.row, question.outcome.routing
    fused_top = question.fused[0] if question.fused else None
    return _public(
        GradedQuestion, row, routing, expected=row.answers, keyword_top=routing.top, fused_top=fused_top
    )


def _regression(loss: Loss) -> Regression:
    """Return the loss with the same values as it has in the gate's JSON."""
    data = regression_json(loss)
    return Regression(
        kind=loss.kind.value,
        question=data["question"],
        top_before=data["before"] and data["before"]["keyword_top"],
        top_after=data["after"] and data["after"]["keyword_top"],
        caused_by=tuple(loss.caused_by),
        detail=data["detail"],
        note=data["note"],
        keys=tuple(cause.text for cause in loss.causes if cause.part == Part.KEY and cause.text),
        examples=tuple(example["question"] for example in data["examples"]),
    )
