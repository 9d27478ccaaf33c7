"""A job's log is read by more people than hold the key to an encrypted note."""

from __future__ import annotations

from kbcheck.fleet.workspace import Workspace
from kbcheck.linting.rule import LintFinding
from kbcheck.linting.targets import LintResult


def without_filtered_words(result: LintResult, near: str) -> LintResult:
    """A finding in a file that git stores through a filter keeps only its rule and its place."""
    if not result.findings:
        return result
    with Workspace(near, use_cache=False) as workspace:
        files = workspace.working_tree()
        paths = {finding.repository_path for finding in result.findings}
        secret = {path for path in paths if files.filter_of(path)}
    return result._replace(
        findings=[_hidden(found) if found.repository_path in secret else found for found in result.findings]
    )


def _hidden(finding: LintFinding) -> LintFinding:
    return finding._replace(
        message="git stores this file through a filter, so its words are not shown",
        advice="run `kbcheck` in your own clone to see the finding",
        key=None,
        source_line="",
        subject="",
        fix=None,
    )
