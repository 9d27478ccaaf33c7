"""The gate's result as a report: its losses, what else the change did, the verdict, and what to run next."""

from __future__ import annotations

import os
import shlex
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import partial
from typing import TYPE_CHECKING

from kbcheck.ask.grading import Outcome
from kbcheck.ask.summary import separation_of
from kbcheck.fleet.gold import GoldRow
from kbcheck.fleet.records import REASON_PLACEHOLDER
from kbcheck.gating.result import (
    Change,
    Effect,
    Excuse,
    FleetResult,
    GateResult,
    Kind,
    Loss,
    NoteLoss,
    NoteOutcome,
    Part,
    QuestionLoss,
    Side,
    Source,
)
from kbcheck.linting.rule import ERROR, INFO, WARNING
from kbcheck.linting.targets import LintResult
from kbcheck.report.losses import DRIFTS, LossWriter, describe_outcome
from kbcheck.report.model import Report, Section, Step, as_argument, fleet_flags, listed, quoted
from kbcheck.report.terminal import Terminal, own_command, plural
from kbcheck.search.base import KEYWORD

if TYPE_CHECKING:
    from kbcheck.search.methods import SearchChoice

_EXCUSES = {
    Excuse.ACCEPTED: "Accepted as a trade",
    Excuse.ALLOWED: "Within the allowance",
    Excuse.INHERITED: "Already so in what is being merged",
}
_MOST_WORDS = 4
_PLOT_WIDTH = 78
_PLOT_MARKS = ((10, "#"), (3, "O"), (1, "o"), (0, "."))  # by the fewest scores that each stands for
_PLOT_LEGEND = "| floor, o 1-2, O 3-9, # 10+"


def gate_report(result: GateResult, verbose: bool = False, is_document: bool = False) -> Report:
    """A document is read away from the working directory, so its paths start at the repository's root."""
    locate: Callable[[str], str] = str if is_document else partial(_typed_path, result)
    writer = LossWriter(locate, verbose)
    drift = [loss for fleet in result.fleets if not fleet.thresholds.strict for loss in fleet.drift]
    diagnostics = [
        *(writer.diagnostic(loss, ERROR) for loss in result.regressions),
        *(writer.diagnostic(loss, WARNING) for loss in result.warnings),
        *(writer.diagnostic(loss, INFO) for loss in drift),
    ]
    # A hook that passes says only what got worse. Its last line counts the rest.
    is_brief = result.passed and result.request.hook and not (verbose or is_document)
    effects = [item for item in result.effects if item.change in (Effect.HARDER, Effect.LEFT) or not is_brief]
    originals = _originals(result)
    lists = {"What the change did to retrieval": [_effect(effect, originals, locate) for effect in effects]}
    if not is_brief:
        lists |= _lists(result, locate, verbose)
    sections = [Section(heading, lines) for heading, lines in lists.items()]
    if drift and not is_document:
        lines = [f"{_named(loss, locate)}: {DRIFTS[loss.drift]}" for loss in drift if loss.drift]
        sections.insert(0, Section("Drift, which fails only with --strict", lines, is_warning=True))
    if verbose or is_document or any(loss.kind == Kind.OVERLAP for loss in result.regressions):
        width = _PLOT_WIDTH if is_document else min(Terminal().width, _PLOT_WIDTH)
        for fleet in result.fleets:
            where = f" in {locate(fleet.root) or '.'}" if len(result.fleets) > 1 else ""
            sections.append(
                Section(f"Top scores against the floor{where}", _plot(fleet, width), is_aligned=True)
            )
    return Report(
        "Gate",
        result.passed,
        f"{_summary(result)}.",
        diagnostics,
        sections,
        list(_steps(result)),
        result.notices,
        leads_with_verdict=True,
    )


def hook_report(lint: LintResult | None, gate: GateResult) -> Report:
    """Return the gate's report. Where the lint passed too, its last line is the verdict of both."""
    report = gate_report(gate)
    if lint is None or not (lint.passed and gate.passed):
        return report
    counts = Counter(finding.severity for finding in lint.findings)
    tolerated = [plural(counts[level], f"lint {level}") for level in (ERROR, WARNING) if counts[level]]
    return report._replace(job="Lint and gate", summary="; ".join([*tolerated, report.summary]))


def hook_refusal(is_push: bool, lint: bool | None, gate: bool | None) -> str:
    """Return the last line of a hook that refuses. Each job passed, failed or (None) could not run."""
    words = {True: "passed", False: "failed", None: "could not run"}
    return f"{'Push' if is_push else 'Commit'} refused: the lint {words[lint]}, and the gate {words[gate]}."


def _typed_path(result: GateResult, path: str) -> str:
    return result.fleets[0].candidate.fleet.workspace.shown(path)


def _originals(result: GateResult) -> dict[str, str]:
    """Return the path of each note that was copied, by the path of its copy."""
    losses = (loss for fleet in result.fleets for loss in (*fleet.losses, *fleet.warnings))
    return {
        loss.paths[loss.taker]: loss.paths[loss.subject]
        for loss in losses
        if isinstance(loss, NoteLoss) and loss.is_copy and loss.taker
    }


def _effect(effect: NoteOutcome, originals: Mapping[str, str], locate: Callable[[str], str]) -> str:
    words = listed([*map(quoted, effect.words)], _MOST_WORDS) if effect.words else "some of its words"
    if effect.change == Effect.HARDER:
        detail = f"no longer first for {words}"
    elif effect.change == Effect.EASIER:
        detail = f"now first for {words}"
    elif effect.path in originals:
        detail = f"a copy of {locate(originals[effect.path])}"
    else:
        detail = effect.why
    line = f"{effect.change:<8}{locate(effect.path)}"
    return f"{line}: {detail}" if detail else line


def _lists(result: GateResult, locate: Callable[[str], str], verbose: bool) -> dict[str, list[str]]:
    """Return the lines of each list by its heading."""
    fleets = result.fleets
    excused: dict[str, list[str]] = {}
    for loss in result.excused:
        reason = f", because {quoted(loss.reason)}" if loss.reason else ""
        excused.setdefault(_EXCUSES[loss.excuse or Excuse.ACCEPTED], []).append(_named(loss, locate) + reason)
    # Probes guard a note with no row, so such notes are listed only where probes are off.
    unprobed = [fleet for fleet in fleets if verbose or fleet.thresholds.probes == "off"]
    return {
        **excused,
        "Improved": [f"{gain.kind}: {_graded(gain.after)}" for gain in result.improvements],
        "New gold rows": [_new_row(outcome) for fleet in fleets for outcome in fleet.new_rows],
        "Retargeted gold rows": [
            f"{_new_row(now)}; the answer was {_answers(was)}"
            for fleet in fleets
            for was, now in fleet.retargeted_rows
        ],
        "Removed gold rows": [quoted(row.question) for fleet in fleets for row in fleet.removed_rows],
        "Changed notes that no gold row covers": [
            locate(path) for fleet in unprobed for path in fleet.uncovered
        ],
        "Metrics": [
            f"{metric.name} {metric.before:.4f} -> {metric.after:.4f}"
            for fleet in fleets
            for metric in fleet.metrics
        ],
    }


def _named(loss: Loss, locate: Callable[[str], str]) -> str:
    if isinstance(loss, NoteLoss) and loss.subject in loss.paths:
        return f"{loss.kind}: {locate(loss.paths[loss.subject])}"
    return f"{loss.kind}: {quoted(loss.subject)}" if loss.subject else loss.kind


def _graded(outcome: Outcome) -> str:
    return f"{quoted(outcome.row.question)}: {describe_outcome(outcome)}"


def _new_row(outcome: Outcome) -> str:
    if outcome.is_good:
        return _graded(outcome)
    return f"{_graded(outcome)}, where {_answers(outcome.row)} is expected"


def _answers(row: GoldRow) -> str:
    return " or ".join(row.answers) or "no answer"


def _plot(fleet: FleetResult, width: int) -> list[str]:
    """Return a strip of hits and one of misses for each side; nothing if no answerable row scores."""
    scores = [outcome.routing.score for outcome in (*fleet.before, *fleet.after) if outcome.row.answers]
    if fleet.search != KEYWORD or not any(scores):
        return []
    top, cells = max(*scores, fleet.floor_before, fleet.floor_after), width - len("before misses  ")
    sides = {"before": (fleet.before, fleet.floor_before), "after": (fleet.after, fleet.floor_after)}
    lines = []
    for side, (outcomes, floor) in sides.items():
        hits, misses = (_strip(scores, floor, top, cells) for scores in separation_of(outcomes))
        lines += [f"{side:<7}hits   {hits}", f"{'':<7}misses {misses}"]
    return [*lines, f"{'':<7}score  0{top:>{cells}.0f}", _PLOT_LEGEND.rjust(len(lines[0]))]


def _strip(scores: Sequence[float], floor: float, top: float, cells: int) -> str:
    """The floor has a column of its own, so a score is never drawn on its wrong side."""
    below = min(max(round(floor / top * cells), 1), cells - 1)
    counts = Counter(
        min(int(score / top * cells), below - 1)
        if score < floor
        else min(max(int(score / top * cells), below), cells - 1)
        for score in scores
    )
    marks = [next(mark for least, mark in _PLOT_MARKS if counts[cell] >= least) for cell in range(cells)]
    return "".join([*marks[:below], "|", *marks[below:]])


def _summary(result: GateResult) -> str:
    """Return the line that sums the run up, which holds no text of the user's."""
    is_unchanged = result.uncompared is not None and all(fleet.is_probed_alone for fleet in result.fleets)
    parts: list[str] = []
    if not result.passed:
        parts += _failures(result)
    elif is_unchanged:
        parts.append("nothing changed how a note is found")
    elif result.uncompared is not None:
        parts.append(f"compared nothing, as {result.uncompared}" if result.uncompared else "compared nothing")
    elif result.asked:
        parts.append(plural(result.asked, "question"))
    summary = "; ".join([*parts, *_tallies(result)]) or "no note is harder to find"
    basis = []
    has_probes = any(fleet.thresholds.probes != "off" for fleet in result.fleets)
    if has_probes and not result.asked and (is_unchanged or result.uncompared is None):
        has_gold = any(fleet.candidate.gold for fleet in result.fleets)
        basis.append(f"no gold{' row to compare' if has_gold else ''}, so judged by probes alone")
    basis += sorted({f"search: {fleet.search}" for fleet in result.fleets if fleet.search != KEYWORD})
    if result.control.commit is not None:
        basis.append(f"{_side_name(result.control)} against {_side_name(result.candidate)}")
    return f"{summary} ({'; '.join(basis)})" if basis else summary


def _failures(result: GateResult) -> Iterator[str]:
    questions = Counter(loss.kind for loss in result.regressions if isinstance(loss, QuestionLoss))
    if counts := ", ".join(f"{count:,} {kind}" for kind, count in questions.items()):
        yield f"{counts} of {plural(result.asked, 'question')}" if result.asked else counts
    harmed: dict[str, set[tuple[str, str]]] = {}
    for loss in result.regressions:
        if isinstance(loss, NoteLoss):
            by = " by a copy" if loss.is_copy else " by another note" if loss.taker else ""
            notes = harmed.setdefault(loss.kind + by, set())
            notes.update((loss.fleet, note_id) for note_id in loss.taken_from or [loss.note])
    yield from (f"{plural(len(notes), 'note')} {harm}" for harm, notes in harmed.items())


def _tallies(result: GateResult) -> list[str]:
    fleets = result.fleets
    effects = Counter(effect.change for effect in result.effects if result.passed and not result.uncompared)
    excuses = Counter(str(loss.excuse) for loss in result.excused)
    tallies = [
        *((count, excuse, excuse) for excuse, count in excuses.items()),
        (len(result.drift), "drifted", "drifted"),
        (len(result.improvements), "improved", "improved"),
        (len(result.warnings), "warning", "warnings"),
        (effects[Effect.HARDER], "note harder to find", "notes harder to find"),
        (effects[Effect.EASIER], "note easier to find", "notes easier to find"),
        (effects[Effect.ARRIVED], "note arrived", "notes arrived"),
        (effects[Effect.LEFT], "note left the fleet", "notes left the fleet"),
        (sum(len(fleet.new_rows) for fleet in fleets), "new row", "new rows"),
        (sum(len(fleet.retargeted_rows) for fleet in fleets), "row retargeted", "rows retargeted"),
        (sum(len(fleet.removed_rows) for fleet in fleets), "row removed", "rows removed"),
    ]
    return [plural(count, noun, many) for count, noun, many in tallies if count]


def _side_name(side: Side) -> str:
    if side.commit is not None:
        return "HEAD" if side.ref == "HEAD" else side.commit[:7]
    return "what is staged" if side.source == Source.STAGED else "the working tree"


def _steps(result: GateResult) -> Iterator[Step]:
    request = result.request
    if not result.passed:
        if _can_suggest(result) and (notes := _notes_to_mend(result)):
            flags = fleet_flags(request.include_private, request.config)
            command = f"{own_command()} --fix-suggest {shlex.join([*flags, *notes])}"
            yield Step(f"`{command}` looks for an edit that passes.")
        yield Step("To keep the change as it is, record why:", _accept_command(result))
    elif result.records:
        command = shlex.join(["git", "add", *(_typed_path(result, path) for path in result.records)])
        yield Step("Recorded. It counts once it is committed with this change:", command)
    elif request.accept is not None:
        yield Step("There is no regression to accept, so nothing was recorded.")
        if not request.staged and request.base is None:
            yield Step("For a commit that was refused add --staged, and for a whole branch --base.")


def _can_suggest(result: GateResult) -> bool:
    """`--fix-suggest` mends only uncommitted edits to keys, and no deletion, copy or new text."""
    causes = (cause for loss in result.regressions if isinstance(loss, QuestionLoss) for cause in loss.causes)
    is_note_gone = any((cause.part, cause.change) == (Part.NOTE, Change.REMOVED) for cause in causes)
    is_merged = any(loss.kind == Kind.STRANDED for loss in result.regressions)
    is_of_text = any(
        loss.kind == Kind.STALE or (isinstance(loss, NoteLoss) and loss.is_copy)
        for loss in result.regressions
    )
    is_by_keys = all(fleet.search == KEYWORD for fleet in result.fleets if not fleet.passed)
    is_uncommitted = result.request.base is None and result.request.head is None
    return is_uncommitted and is_by_keys and (is_merged or not is_note_gone) and not is_of_text


def _notes_to_mend(result: GateResult) -> list[str]:
    """Return the notes to blame and those that their text left, so that no other note is edited."""
    paths: list[str] = []
    for fleet in result.fleets:
        notes = fleet.candidate.fleet.paths
        for loss in fleet.regressions:
            if isinstance(loss, NoteLoss):
                note_ids = [loss.subject]
            else:
                note_ids = list(loss.after.row.answers) if loss.after else []
            losers = [notes[note_id] for note_id in note_ids if note_id in notes]
            blamed = [path for path in loss.caused_by if fleet.candidate.fleet.id_at(path) in notes]
            paths += blamed + losers if loss.kind == Kind.STRANDED or not blamed else blamed
    return [as_argument(_typed_path(result, path)) for path in dict.fromkeys(paths)]


def _accept_command(result: GateResult) -> str:
    """Return the command that accepts what this run compared."""
    request = result.request
    # `commit -a` and `commit PATH` stage the working tree into an index that is gone once they are refused.
    is_index_temporary = os.environ.get("GIT_INDEX_FILE", "").endswith(".lock")
    arguments = ["--staged"] if request.staged and not is_index_temporary else []
    options = [
        ("--base", request.base),
        ("--head", request.head),
        ("--replaces", request.replaces),
        ("--config", request.config),
        *_search_options(request.search),
    ]
    for flag, value in (*options, *(("--gold", path) for path in request.gold)):
        if value is not None:
            arguments += [flag, value]
    arguments += [
        flag for flag, is_on in (("--strict", request.strict), ("--all", request.include_private)) if is_on
    ]
    if request.root is not None:
        arguments.append(as_argument(request.root))
    return f'{own_command()} gate --accept --reason "{REASON_PLACEHOLDER}" {shlex.join(arguments)}'.rstrip()


def _search_options(choice: SearchChoice | None) -> Iterator[tuple[str, str | None]]:
    if choice is None:
        return
    from kbcheck.search.models import DOWNLOADED_MODELS

    yield "--method", choice.method
    if choice.engine is not None:
        yield "--engine", choice.engine.command
    if choice.models.embedder != DOWNLOADED_MODELS.embedder:
        yield "--model", choice.models.embedder
    if choice.models.reranker != DOWNLOADED_MODELS.reranker:
        yield "--reranker", choice.models.reranker
