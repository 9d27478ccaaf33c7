"""The gate, from a request to its result, and held open for edits that are not saved yet."""

import os
import time
from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

from kbcheck.errors import UsageError
from kbcheck.files.disk import DiskSnapshot
from kbcheck.files.paths import is_within
from kbcheck.fleet.fleet import Fleet
from kbcheck.fleet.gold import question_key
from kbcheck.fleet.locate import notice_left_out
from kbcheck.fleet.records import (
    RECORDS_FOLDER,
    Acceptance,
    make_records,
    new_records,
    path_for,
    record_paths,
    record_text,
)
from kbcheck.fleet.workspace import Workspace
from kbcheck.gating.blame import blame
from kbcheck.gating.fleet_pairs import open_pairs
from kbcheck.gating.gold import GoldSources
from kbcheck.gating.judge import Judge
from kbcheck.gating.merges import judge_merge
from kbcheck.gating.result import FleetResult, GateRequest, GateResult, NoteLoss, Source
from kbcheck.gating.sides import Sides, open_sides
from kbcheck.gating.verdict import excuse, trades_to_accept
from kbcheck.limits import MAX_QUESTION_CHARS
from kbcheck.progress import Track, untracked
from kbcheck.search.keyword_index import KeywordIndex
from kbcheck.search.keyword_search import derive_index

_NO_HISTORY = "there is no earlier commit"
_IGNORED_FLEET = (
    "git ignores fleet/, so that fleet has no history here and the gate cannot judge it; "
    "make fleet/ a git repository of its own, and run the gate there"
)


def run_gate(request: GateRequest, track: Track = untracked) -> GateResult:
    """Return the verdict, or raise KbcheckError. Only `request.accept` makes it write."""
    with request.open_workspace() as workspace:
        result = run_gate_in(workspace, request, track)
        # The rows that the verdict did not need are scored while the index is still open.
        fleets = [fleet._replace(before=[*fleet.before], after=[*fleet.after]) for fleet in result.fleets]
        return result._replace(fleets=fleets)


def run_gate_in(workspace: Workspace, request: GateRequest, track: Track = untracked) -> GateResult:
    if request.accept is not None and not 0 < len(request.accept.strip()) <= MAX_QUESTION_CHARS:
        raise UsageError(
            f"--reason must say why the trade is worth it, in up to {MAX_QUESTION_CHARS:,} characters"
        )
    started = time.perf_counter()
    sides = open_sides(workspace, request)
    judged = _judge(workspace, sides, track)
    if sides.merged:
        judged = judge_merge(judged, sides, partial(_judge, workspace, track=track))
    settled = [parent.files for parent in sides.merged if parent.is_mainline]
    records = new_records(sides.candidate_files, [sides.control_files, *settled])
    if any(trade.kind == "takeover" for record in records for trade in record.trades):
        workspace.notice("a record accepts a takeover, which is no longer a kind of loss and needs none")
    fleets = [excuse(fleet, records) for fleet in judged]
    has_failed = not all(fleet.passed for fleet in fleets)
    if has_failed and sides.request.staged and request.accept is None:
        _notice_unstaged_records(workspace, sides)
    written = []
    if request.accept is not None:
        trades = [trade for fleet in fleets for trade in trades_to_accept(fleet, records)]
        made = make_records(trades, request.accept.strip(), sides.control.commit or "")
        written = [_write(workspace, path_for(record, records), record_text(record)) for record in made]
        fleets = [excuse(fleet, [*records, *made]) for fleet in judged]
    if workspace.ignored_fleet and not request.include_private:
        workspace.notice(_IGNORED_FLEET)
    if sides.control.source == Source.ABSENT and not sides.merged:
        fleets = [fleet._replace(uncompared=_NO_HISTORY) for fleet in fleets]
    notices = [*workspace.notices, *(notice for fleet in fleets for notice in fleet.notices)]
    if has_failed and request.pushed_ref:
        notices.append(f"the commits being pushed as `{request.pushed_ref}` make retrieval worse")
    here = workspace.relative(".")
    return GateResult(
        sides.request,
        sides.control,
        sides.candidate,
        fleets,
        list(dict.fromkeys(notices)),
        workspace.anchor.path if is_within(here, "..") or os.path.isabs(here) else here,
        written,
        time.perf_counter() - started,
    )


def _judge(workspace: Workspace, sides: Sides, track: Track) -> list[FleetResult]:
    pairs = open_pairs(workspace, sides)
    for pair in pairs:
        notice_left_out(pair.candidate)
    results = []
    for control, candidate, gold in pairs:
        judge = Judge(control, gold, strict=sides.request.strict, choice=sides.request.search)
        results.append(blame(judge.judge(candidate, track), track))
    return results


def _notice_unstaged_records(workspace: Workspace, sides: Sides) -> None:
    for path in record_paths(DiskSnapshot(workspace.root)):
        if not sides.candidate_files.has(path):
            workspace.notice(f"{workspace.shown(path)} accepts a trade but is not staged; `git add` it")


def _write(workspace: Workspace, path: str, text: str) -> str:
    from kbcheck.files.writing import write_file  # It loads filelock, which a hook does not need.

    folder = workspace.absolute(RECORDS_FOLDER)
    if os.path.islink(folder) or os.path.islink(workspace.absolute(path)):
        raise UsageError(f"{workspace.shown(path)} would be written through a link; remove the link")
    write_file(workspace.absolute(path), text.encode(), workspace.shown(path))
    return path


class OpenGate(NamedTuple):
    """A control that is held open, for the editor, an agent or the suggester to try many candidates on."""

    control: Fleet
    judge: Judge
    records: Sequence[Acceptance]

    def verdict(self, candidate: Fleet) -> FleetResult:
        """Return what the gate would say. Pass it to `blame` for the causes."""
        return excuse(self.judge.judge(candidate), self.records)

    def can_judge(self, candidate: Fleet) -> bool:
        """Return whether the control has notes. Gold that the gate cannot use raises KbcheckError now."""
        if self.control.paths:
            self.verdict(candidate)
        return bool(self.control.paths)

    def verdict_on_notes(self, candidate: Fleet) -> FleetResult:
        """Return the verdict without the gold rows, which a trade may cost."""
        result = self.verdict(candidate)
        return result._replace(losses=[loss for loss in result.losses if isinstance(loss, NoteLoss)])

    def accepted_questions(self, fleet: Fleet) -> frozenset[str]:
        """Return the questions, by `question_key`, in the records that are not committed yet."""
        trades = (trade for record in self.records for trade in record.trades if trade.fleet == fleet.root)
        return frozenset(question_key(trade.question) for trade in trades if trade.question)


def gate_from(fleet: Fleet, index: KeywordIndex, gold_paths: Sequence[str]) -> OpenGate:
    """Return a gate with the fleet itself as the control, which needs no git."""
    return OpenGate(fleet, Judge(fleet, GoldSources(gold_paths, gold_paths), index=lambda: index), ())


def gate_from_head(fleet: Fleet, index: KeywordIndex) -> OpenGate | None:
    """Return the gate that `kbcheck gate` runs. There is none with no commit, or while main is merged in."""
    workspace = fleet.workspace
    if workspace.repository is None:
        return None
    request = GateRequest(
        workspace.absolute(fleet.root), include_private=workspace.include_private, config=workspace.config
    )
    sides = open_sides(workspace, request)
    # The gate excuses what the main branch brings to a merge, and HEAD alone would blame it on the author.
    if sides.control.commit is None or any(parent.is_mainline for parent in sides.merged):
        return None
    pair = next((pair for pair in open_pairs(workspace, sides) if pair.candidate.root == fleet.root), None)
    if pair is None:
        return None
    control_index = partial(derive_index, index, fleet, pair.control)
    judge = Judge(pair.control, pair.gold, index=control_index)
    return OpenGate(pair.control, judge, new_records(sides.candidate_files, [sides.control_files]))
