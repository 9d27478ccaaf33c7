"""The flags and the steps that several commands share. It loads neither the lint nor the gate."""

from __future__ import annotations

import argparse
from typing import TYPE_CHECKING

from kbcheck.errors import FAILED, PASSED
from kbcheck.fleet.workspace import Workspace
from kbcheck.report.terminal import Terminal, show_notices

if TYPE_CHECKING:
    from kbcheck.linting.targets import LintResult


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
    if not text.isascii() or not text.isdigit() or not 0 < int(text[:12]) <= 1_000_000:
        raise argparse.ArgumentTypeError(f"expected a whole number from 1 to 1000000, not `{text}`")
    return int(text)


def pass_if_no_fleet_changed(workspace: Workspace, job: str, remote: str | None = None) -> bool:
    """Tell whether a hook runs for a commit that changes no file of any fleet, and if so, say that."""
    from kbcheck.files.hooks import find_push, named_range
    from kbcheck.fleet.staged import may_change_a_fleet

    if find_push(remote) or named_range() or may_change_a_fleet(workspace):
        return False
    show_notices(workspace.notices)
    Terminal().show([f"{job} passed: compared nothing, as the commit changes no note, alias or gold row."])
    return True


def report_lint(arguments: argparse.Namespace, result: LintResult) -> int:
    """Print the result in the chosen format, and return the exit code."""
    from kbcheck.report.formats import show_lint

    show_notices(result.notices)
    show_lint(result, arguments.format, arguments.statistics)
    return PASSED if result.passed else FAILED
