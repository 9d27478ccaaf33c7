"""One run of the linter, from paths to sorted findings."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import ExitStack
from typing import NamedTuple

from kbcheck.linting.engine import lint_notes
from kbcheck.linting.finding import INFO, Finding
from kbcheck.linting.rule import FleetView
from kbcheck.linting.targets import Source, open_targets
from kbcheck.progress import Track, untracked


class LintResult(NamedTuple):
    findings: list[Finding]
    notes_checked: int
    notices: list[str]
    passed: bool


def lint_paths(paths: Sequence[str], source: Source, track: Track = untracked) -> LintResult:
    findings: list[Finding] = []
    notices: list[str] = []
    checked = 0
    with ExitStack() as stack:
        for workspace, targets in open_targets(stack, paths, source):
            for target in targets:
                note_ids = target.note_ids()
                checked += len(note_ids)
                findings += lint_notes(FleetView(target.fleet), track(note_ids, "Checking"))
            notices += workspace.notices
    findings.sort(key=lambda finding: (finding.path, finding.line, finding.column, finding.code))
    return LintResult(findings, checked, notices, all(finding.severity == INFO for finding in findings))
