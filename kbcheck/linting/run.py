"""One run of the linter, from paths to sorted findings."""

from __future__ import annotations

from contextlib import ExitStack

from kbcheck.linting.engine import Linter
from kbcheck.linting.finding import Finding, fails, in_order
from kbcheck.linting.request import LintRequest, LintResult
from kbcheck.linting.rule import FleetView
from kbcheck.linting.selection import require_known_rules
from kbcheck.linting.targets import open_targets
from kbcheck.progress import Track, untracked

__all__ = ["LintRequest", "LintResult", "lint_paths"]


def lint_paths(request: LintRequest, track: Track = untracked) -> LintResult:
    require_known_rules(request)
    findings: list[Finding] = []
    notices: list[str] = []
    checked, passed = 0, True
    with ExitStack() as stack:
        for workspace, targets in open_targets(stack, request.paths, request.source):
            for target in targets:
                linter, note_ids = Linter(FleetView(target.fleet), request), target.note_ids()
                checked += len(note_ids)
                found = [
                    finding
                    for note_id in track(note_ids, "Checking")
                    for finding in linter.check_note(note_id)
                ]
                passed &= not fails(found, request.fail_on or target.fleet.settings.fail_on)
                findings += found
            notices += workspace.notices
    return LintResult(in_order(findings), checked, notices, passed)
