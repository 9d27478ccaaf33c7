"""Answer the hook events of Claude Code and Codex."""

import json
import os
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from kbcheck.errors import InputError, KbcheckError, UsageError
from kbcheck.files.git import find_repository_root
from kbcheck.files.snapshot import Snapshot, content_id
from kbcheck.fleet.fleet import Fleet
from kbcheck.fleet.gold import find_gold_paths
from kbcheck.fleet.locate import Locator
from kbcheck.fleet.workspace import Workspace, real_path
from kbcheck.gating.result import GateRequest
from kbcheck.gating.run import run_gate
from kbcheck.integrations.unsaved import (
    fleets_of_file,
    has_lost_marker,
    has_marker,
    may_be_in_fleet,
    may_be_ours,
)
from kbcheck.limits import MAX_FILE_BYTES
from kbcheck.linting.linter import lint_files
from kbcheck.linting.rule import ERROR, Finding, LintContext, fails, in_order
from kbcheck.linting.targets import LintRequest, Source
from kbcheck.report.formats import fit_gate_to_show, fit_to_show
from kbcheck.report.gate import gate_report
from kbcheck.report.lint import diagnostic_of
from kbcheck.report.losses import sum_up
from kbcheck.report.model import Diagnostic, by_reason, first_few
from kbcheck.report.terminal import printable

AFTER_EDIT, STOP = "PostToolUse", "Stop"

_PATCHED_FILE = r"(?m)^\*\*\* (?:Add File|Update File|Move to): (.+)$"
# These have a `file_path` too, and someone may have set the hook to follow every tool.
_READING_TOOLS = ("Read", "NotebookRead")


class HookEvent(NamedTuple):
    name: str
    directory: str  # where the agent stands
    paths: list[str]  # absolute: the files that an edit wrote
    is_repeat: bool  # the agent is already going on because of a hook
    is_patch: bool  # the edit came as a patch, as Codex's do


def read_event(data: bytes) -> HookEvent:
    """Return the event that an agent sent. Raises UsageError if it is not one."""
    if len(data) > MAX_FILE_BYTES:
        raise UsageError(f"the hook event is over the limit of {MAX_FILE_BYTES >> 20} MiB")
    try:
        event = json.loads(data)
    except (ValueError, RecursionError):
        event = None
    if not isinstance(event, dict) or not isinstance(name := event.get("hook_event_name"), str):
        raise UsageError("stdin must hold a coding agent's hook event: a JSON object with `hook_event_name`")
    directory = event.get("cwd", ".")
    if not isinstance(directory, str) or not os.path.isdir(directory):
        raise UsageError("the hook event's `cwd` is not a directory")
    directory = os.path.realpath(directory)
    written = [] if event.get("tool_name") in _READING_TOOLS else _written(event.get("tool_input"))
    paths = [os.path.join(directory, path) for path in dict.fromkeys(written)]
    is_patch = name == AFTER_EDIT and bool(written) and "file_path" not in event["tool_input"]
    return HookEvent(name, directory, paths, bool(event.get("stop_hook_active")), is_patch)


def _written(tool_input: object) -> list[str]:
    if not isinstance(tool_input, dict):
        return []
    if isinstance(path := tool_input.get("file_path"), str):
        return [path]
    command = tool_input.get("command")
    parts = command if isinstance(command, list) else [command]
    return [
        path.strip() for part in parts if isinstance(part, str) for path in re.findall(_PATCHED_FILE, part)
    ]


def reply_to(event: HookEvent, source: Source) -> dict[str, object] | None:
    """Check what the event is about, and return the JSON for the agent, or None when all is well."""
    lines: list[str] = []
    check = _check_working_tree if event.name == STOP else _check_edit
    try:
        # The lines come one by one, so that the lint's are kept if the gate cannot run.
        for line in check(event, source):
            lines.append(line)
    except KbcheckError as error:
        lines += ["kbcheck could not finish checking the notes:", *_listed([str(error)], "")]
    if not lines:
        return None
    if event.name == AFTER_EDIT:
        lines.insert(0, "Your edit was saved, so do not make it again.")
    reason = "\n".join([*lines, _ONLY_YOURS])
    if event.is_patch:
        # In Codex a block replaces the tool's result, so the model would take the edit for a failed one.
        return {"hookSpecificOutput": {"hookEventName": AFTER_EDIT, "additionalContext": reason}}
    return {"decision": "block", "reason": reason}


def _check_edit(event: HookEvent, source: Source) -> Iterator[str]:
    findings: list[Finding] = []
    for path in filter(may_be_ours, map(real_path, filter(os.path.isfile, event.paths))):
        with source.open_workspace(path) as workspace:
            relative = workspace.relative(path)
            for fleet in fleets_of_file(workspace, relative):
                findings += fit_to_show(_failing(fleet, [relative]), [fleet])
    return _finding_lines(findings)


def _check_working_tree(event: HookEvent, source: Source) -> Iterator[str]:
    """Check all of the repository, since the agent may have changed directory after it wrote a note."""
    directory, root = event.directory, find_repository_root(event.directory)
    if root is None and not may_be_in_fleet(directory):
        return
    with source.open_workspace(directory) as workspace:
        fleets = _marked_fleets(workspace, root or directory)
        commit = workspace.repository and workspace.repository.resolve_commit("HEAD")
        head = workspace.commit(commit) if commit else None
        if not fleets and not (head and has_lost_marker(head, workspace.working_tree())):
            return
        findings = [finding for fleet in fleets for finding in _uncommitted_findings(fleet, head)]
        yield from _finding_lines(fit_to_show(findings, fleets))
    if head is None:
        return
    request = GateRequest(
        root, include_private=source.include_private, use_cache=source.use_cache, config=source.config
    )
    report = gate_report(fit_gate_to_show(run_gate(request)))
    if groups := by_reason(loss for loss in report.diagnostics if loss.severity == ERROR):
        yield "The uncommitted changes make the notes harder to find:"
        yield from _listed([*map(_loss_line, groups)], "`kbcheck gate`")
        yield _SEARCH_ADVICE


def _marked_fleets(workspace: Workspace, directory: str) -> list[Fleet]:
    snapshot = workspace.working_tree()
    roots = Locator(workspace, snapshot).roots_near(workspace.relative(directory), is_directory=True)
    return [*filter(has_marker, (Fleet.open(workspace, snapshot, root) for root in roots))]


def _failing(fleet: Fleet, paths: Sequence[str]) -> list[Finding]:
    """Return the findings in these files that would fail a commit."""
    findings = lint_files(LintContext(fleet), paths, LintRequest())
    return [finding for finding in findings if fails([finding], fleet.settings.fail_on)]


def _uncommitted_findings(fleet: Fleet, head: Snapshot | None) -> Iterator[Finding]:
    """Yield all the findings in changed files, and elsewhere only those that the change brought about."""
    findings = _failing(fleet, [*fleet.paths.values(), *fleet.alias_paths, *find_gold_paths(fleet)])
    paths = {finding.repository_path for finding in findings}
    old = [] if head is None else _old_findings(fleet, head, paths)
    known = Counter((finding.path, finding.identity) for finding in old)
    for finding in findings:
        known[finding.path, finding.identity] -= 1
        if known[finding.path, finding.identity] < 0:
            yield finding


def _old_findings(fleet: Fleet, head: Snapshot, paths: set[str]) -> list[Finding]:
    """Return the findings that the last commit had in the files that have not changed since."""
    unchanged = [
        path
        for path in paths
        if head.has(path) and content_id(head.read(path)) == content_id(fleet.snapshot.read(path))
    ]
    before = LintContext(Fleet.open(fleet.workspace, head, fleet.root, fleet.settings))
    try:
        return lint_files(before, unchanged, LintRequest(use_baseline=False))
    except InputError:  # the change may be the very repair of that fault
        return []


# The working tree may hold a person's edits. The gate's usual advice is to put something back or to accept
# the loss, and neither is the agent's to decide, so it is not repeated here.
# Together these stay under the 10,000 characters past which an agent is given a file to read instead.
_MOST_LINES = 7
_LONGEST_LINE = 500
_KEPT_END = 150

_SEARCH_ADVICE = (
    "Where your own edit is the cause, change keys or text so that each question finds the note that "
    "answers it, then run `kbcheck gate` to see that it passes. Only the user may give a question up: "
    "whatever kbcheck offers, record no trade, loosen no setting, and neither drop a gold row nor set it "
    "to `-`."
)
_WANTING_KEYS = ("E02", "W06")
_KEYS_ADVICE = (
    "Write the keys yourself: single words and pairs that people would ask with, in each form that they "
    "type, and above all those that the note does not use. To have them measured first, give them as "
    "`keys` to the MCP tool `kb_suggest`, or put them in a file, one a line, and run "
    "`kbcheck --fix-suggest --apply --proposer 'cat FILE' NOTE`."
)
_BAD_GOLD_ROW = "K08"
# The rule's own advice may offer `-` as an answer, which gives the question up.
_GOLD_ADVICE = (
    "name the note that answers it (`kbcheck --fix` follows a rename), or ask the user if none does"
)
_ONLY_YOURS = (
    "Some of this may come from a person's edits. Mend only what you wrote. "
    "Leave the rest as it is, and tell the user about it."
)


def _finding_lines(findings: Sequence[Finding]) -> Iterator[str]:
    if findings:
        yield "kbcheck found problems in the notes:"
        yield from _listed([*map(_finding_line, in_order(findings))], "`kbcheck`")
    if any(finding.code in _WANTING_KEYS for finding in findings):
        yield _KEYS_ADVICE


def _finding_line(finding: Finding) -> str:
    advice = _GOLD_ADVICE if finding.code == _BAD_GOLD_ROW else finding.advice
    return f"{diagnostic_of(finding).place} {finding.code} {finding.message}. To mend it: {advice}"


def _loss_line(losses: Sequence[Diagnostic]) -> str:
    """Word the losses that share a cause."""
    for reason in losses[0].reasons[:1]:
        return f"{reason.place} {sum_up(losses)}, because {reason.sentence}"
    return sum_up(losses)


def _listed(items: Sequence[str], command: str) -> list[str]:
    return [f"- {_shortened(printable(text))}" for text in first_few(items, _MOST_LINES, command)]


def _shortened(text: str) -> str:
    """Cut the middle out, since the end says what became of a long list of keys, or what to do."""
    if len(text) <= _LONGEST_LINE:
        return text
    return f"{text[: _LONGEST_LINE - _KEPT_END]} ... {text[-_KEPT_END:]}"
