"""How a fixing run ends: a patch, or the findings that are left."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

from kbcheck.cli.arguments import COULD_NOT_RUN, FAILED, PASSED
from kbcheck.linting.request import LintResult
from kbcheck.report.terminal import Terminal, show_error, show_notices

if TYPE_CHECKING:
    from kbcheck.suggest.result import FileChange


def with_notices(result: LintResult, notices: Sequence[str]) -> LintResult:
    return result._replace(notices=list(dict.fromkeys([*result.notices, *notices])))


def print_patch(changes: Sequence[FileChange], result: LintResult) -> int:
    from kbcheck.report.fixes.patch import show_patch

    show_notices(result.notices)
    show_patch(Terminal(), changes)
    return PASSED if result.passed else FAILED


def unless_refused(code: int, refusals: Sequence[str]) -> int:
    for refusal in refusals:
        show_error(refusal)
    return COULD_NOT_RUN if refusals else code
