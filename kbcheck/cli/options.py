"""The flags that several commands share, and how a lint's result is printed."""

from __future__ import annotations

import argparse
import sys
from typing import TYPE_CHECKING

from kbcheck.errors import FAILED, PASSED, UsageError
from kbcheck.fleet.workspace import Workspace
from kbcheck.linting.rule import FAILING
from kbcheck.linting.run import lint_paths
from kbcheck.linting.targets import DISK, HOOK, STAGED, LintRequest, LintResult, Source
from kbcheck.progress import untracked
from kbcheck.report.formats import show_lint
from kbcheck.report.terminal import Terminal, show_notices, track

if TYPE_CHECKING:
    import argparse


def add_fleet_flags(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--all", action="store_true", help="also read private folders, and files that git ignores"
    )
    parser.add_argument("--config", metavar="FILE", help="use this file in place of .kbcheck.yaml")
    parser.add_argument("--no-cache", action="store_true", help="neither read nor write the cache")


def add_strict_flag(parser: argparse.ArgumentParser) -> None:
    help_text = "also fail on drift: losses that the author could not have helped"
    parser.add_argument("--strict", action="store_true", help=help_text)


def open_workspace(near: str, arguments: argparse.Namespace) -> Workspace:
    return Workspace(
        near, include_private=arguments.all, use_cache=not arguments.no_cache, config=arguments.config
    )


def positive(text: str) -> int:
    import argparse

    if not text.isascii() or not text.isdigit() or not 0 < int(text[:12]) <= 1_000_000:
        raise argparse.ArgumentTypeError(f"expected a whole number from 1 to 1000000, not `{text}`")
    return int(text)


def lint_in_view(request: LintRequest) -> LintResult:
    """With a progress bar, if someone is watching."""
    return lint_paths(request, track if Terminal(sys.stderr).is_terminal else untracked)


_FORMATS = ("text", "concise", "json", "sarif", "github")


def add_lint_flags(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("paths", nargs="*", metavar="PATH", help="notes, bases or fleets (default: here)")
    add("--select", action="append", metavar="RULES", help="run only these: codes, prefixes or names")
    add("--extend-select", action="append", metavar="RULES", help="run these as well")
    add("--ignore", action="append", metavar="RULES", help="do not run these")
    add("--info", action="store_true", help="run the info rules too")
    add("--fail-on", choices=tuple(FAILING), help="the lowest severity that fails (default: warning)")
    add("--format", choices=_FORMATS, default="text", metavar="FORMAT", help=", ".join(_FORMATS))
    add("--statistics", action="store_true", help="count the findings of each rule, in place of listing them")
    add("--no-baseline", action="store_true", help="report what the baseline accepts, too")
    add("--staged", action="store_true", help="check what is staged, not the working tree")
    add("--hook", action="store_true", help="run as pre-commit's hook")
    add_fleet_flags(parser)


def request_from(arguments: argparse.Namespace) -> LintRequest:
    kind = HOOK if arguments.hook else STAGED if arguments.staged else DISK
    select = None if arguments.select is None else _names(arguments.select)
    if select == ():
        raise UsageError("--select names no rule; `kbcheck explain` lists them")
    if arguments.statistics and arguments.format in ("sarif", "github"):
        raise UsageError(f"--statistics has no {arguments.format} format; use text or json")
    return LintRequest(
        tuple(arguments.paths),
        Source(kind, arguments.all, not arguments.no_cache, arguments.config),
        select,
        _names(arguments.extend_select),
        _names(arguments.ignore),
        arguments.info,
        arguments.fail_on,
        not arguments.no_baseline,
    )


def report_lint(arguments: argparse.Namespace, result: LintResult) -> int:
    """Print the result in the chosen format, and return the exit code."""
    show_notices(result.notices)
    show_lint(result, arguments.format, arguments.statistics)
    return PASSED if result.passed else FAILED


def _names(values: list[str] | None) -> tuple[str, ...]:
    return tuple(name for value in values or () for name in value.replace(",", " ").split())
