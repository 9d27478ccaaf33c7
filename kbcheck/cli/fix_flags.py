"""The flags that turn a lint run into a fixing run. The hook loads this module, so it imports little."""

from __future__ import annotations

import argparse


def add_fix_flags(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group("fixes")
    either = group.add_mutually_exclusive_group().add_argument
    either("--fix", action="store_true", help="apply the fixes that need no judgement")
    either("--fix-suggest", action="store_true", help="show edits, each with its measured effect")
    either = group.add_mutually_exclusive_group().add_argument
    either("--apply", action="store_true", help="with --fix-suggest: write them")
    either("--diff", action="store_true", help="print the fixes as a patch, and write nothing")
    group.add_argument(
        "--allow-trades",
        action="store_true",
        help="with --fix-suggest: also edits that gain more than they lose",
    )


def wants_fixes(arguments: argparse.Namespace) -> bool:
    return any(
        (arguments.fix, arguments.fix_suggest, arguments.apply, arguments.diff, arguments.allow_trades)
    )


def run_fixes(arguments: argparse.Namespace) -> int:
    from kbcheck.cli.fix import run

    return run(arguments)
