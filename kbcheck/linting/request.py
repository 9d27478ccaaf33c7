"""What a run of the linter is asked to do, and what it comes back with."""

from __future__ import annotations

from typing import NamedTuple

from kbcheck.linting.finding import LintFinding
from kbcheck.linting.targets import Source


class LintRequest(NamedTuple):
    """Rules are named as typed: by code, code prefix or name. What is None is left to the config."""

    paths: tuple[str, ...] = ()  # with none: here, or for a staged or hook source, what the change touches
    source: Source = Source()
    select: tuple[str, ...] | None = None
    extend_select: tuple[str, ...] = ()
    ignore: tuple[str, ...] = ()
    info: bool = False  # run the `info` rules too, unless `select` names the rules
    fail_on: str | None = None
    use_baseline: bool = True


class LintResult(NamedTuple):
    findings: list[LintFinding]
    notes_checked: int
    notices: list[str]
    passed: bool
    baselined: int = 0  # findings that the baseline hid
