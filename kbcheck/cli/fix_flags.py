"""The flags that turn a lint run into a fixing run. The hook loads this module, so it imports little."""

from __future__ import annotations

import argparse

from kbcheck.cli.lint_flags import request_from
from kbcheck.errors import UsageError


def add_fix_flags(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group("fixes")
    either = group.add_mutually_exclusive_group().add_argument
    either("--fix", action="store_true", help="apply the fixes that need no judgement")
    either("--fix-suggest", action="store_true", help="show edits, each with its measured effect")
    either = group.add_mutually_exclusive_group().add_argument
    either("--apply", action="store_true", help="with --fix-suggest: write them")
    either("--diff", action="store_true", help="print the fixes as a patch, and write nothing")
    group.add_argument(
        "--interactive", action="store_true", help="with --fix-suggest: take, skip or edit each key"
    )
    group.add_argument(
        "--allow-trades",
        action="store_true",
        help="with --fix-suggest: also edits that gain more than they lose",
    )
    group.add_argument(
        "--encoding",
        metavar="NAME",
        help="with --fix: save files that are not UTF-8 as UTF-8, reading them as NAME",
    )


def wants_fixes(arguments: argparse.Namespace) -> bool:
    return any(
        (
            arguments.fix,
            arguments.fix_suggest,
            arguments.diff,
            arguments.encoding is not None,
            *_for_suggestions(arguments),
        )
    )


def run_fixes(arguments: argparse.Namespace) -> int:
    _require_sense(arguments)
    if arguments.fix_suggest:
        from kbcheck.cli.fix_suggest import run
    elif arguments.encoding is not None:
        from kbcheck.cli.fix_encoding import run
    else:
        from kbcheck.cli.fix import run

    return run(arguments, request_from(arguments))


def _for_suggestions(arguments: argparse.Namespace) -> list[str]:
    """The flags given that mean something only with --fix-suggest."""
    flags = ("apply", "allow_trades", "interactive")
    return [f"--{name.replace('_', '-')}" for name in flags if getattr(arguments, name)]


def _require_sense(arguments: argparse.Namespace) -> None:
    if (flags := _for_suggestions(arguments)) and not arguments.fix_suggest:
        raise UsageError(f"{flags[0]} goes with --fix-suggest")
    if arguments.interactive and (arguments.diff or arguments.format != "text" or arguments.statistics):
        raise UsageError("--interactive does not go with --diff, --format or --statistics")
    if arguments.diff and (arguments.format != "text" or arguments.statistics):
        raise UsageError("--diff prints only a patch, so it takes no --format or --statistics")
    if arguments.encoding is not None and (arguments.fix_suggest or not (arguments.fix or arguments.diff)):
        raise UsageError("--encoding goes with --fix")
    if arguments.staged:
        raise UsageError("fixes are made to the working tree, so they do not go with --staged")
