"""`kbcheck [PATH…]`."""

from __future__ import annotations

import argparse

from kbcheck.cli.arguments import PASSED
from kbcheck.cli.fix_flags import add_fix_flags, run_fixes, wants_fixes
from kbcheck.cli.lint_flags import add_lint_flags, report_lint, request_from
from kbcheck.cli.plain_lint import lint_in_view
from kbcheck.errors import UsageError
from kbcheck.linting.run import revise_baseline
from kbcheck.report.terminal import Terminal, plural, show_notices, track


def configure(parser: argparse.ArgumentParser) -> None:
    add_lint_flags(parser)
    parser.add_argument(
        "--stdin-filename", metavar="PATH", help="check the text on stdin as if it were this file"
    )
    baseline = parser.add_mutually_exclusive_group()
    baseline.add_argument("--write-baseline", action="store_true", help="accept today's findings for now")
    baseline.add_argument("--prune-baseline", action="store_true", help="drop entries that no longer occur")
    add_fix_flags(parser)


def run(arguments: argparse.Namespace) -> int:
    if arguments.stdin_filename is not None:
        from kbcheck.cli import stdin

        return stdin.run(arguments)
    if arguments.write_baseline or arguments.prune_baseline:
        return _revise_baseline(arguments)
    if wants_fixes(arguments):
        return run_fixes(arguments)
    return report_lint(arguments, lint_in_view(request_from(arguments)))


def _revise_baseline(arguments: argparse.Namespace) -> int:
    if arguments.hook or arguments.staged or wants_fixes(arguments):
        raise UsageError("a baseline is made from the working tree, without --staged, --hook or a fix flag")
    updates, notices = revise_baseline(request_from(arguments), arguments.write_baseline, track)
    if not updates and not notices:
        notices.append("there is no baseline to prune")
    show_notices(notices)
    if arguments.format == "json":
        Terminal().json({"baselines": [update._asdict() for update in updates], "notices": notices})
    else:
        Terminal().show(
            f"{path} accepts {plural(entries, 'finding')}: {added:,} added, {dropped:,} dropped."
            for path, entries, added, dropped in updates
        )
    return PASSED
