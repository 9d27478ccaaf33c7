"""How a fixing run ends: a patch, or the findings that are left."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

from kbcheck.cli.arguments import COULD_NOT_RUN, FAILED, PASSED
from kbcheck.linting.request import LintRequest, LintResult
from kbcheck.linting.run import lint_paths
from kbcheck.report.terminal import Terminal, show_error, show_notices, track

if TYPE_CHECKING:
    from kbcheck.suggest.result import FileChange


def lint_again(request: LintRequest, before: LintResult, written: Sequence[FileChange] | None) -> LintResult:
    if written == []:
        return before
    after = lint_paths(request, track)
    return after._replace(notices=list(dict.fromkeys([*before.notices, *after.notices])))


def print_patch(changes: Sequence[FileChange], result: LintResult) -> int:
    from kbcheck.report.fixes.patch import show_patch

    show_notices(result.notices)
    show_patch(Terminal(), changes)
    return PASSED if result.passed else FAILED


def unless_refused(code: int, refusals: Sequence[str]) -> int:
    for refusal in refusals:
        show_error(refusal)
    return COULD_NOT_RUN if refusals else code
