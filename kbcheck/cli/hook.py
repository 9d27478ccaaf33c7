"""`kbcheck hook`, which lints and gates a commit or a push on one reading of the repository."""

import argparse

from kbcheck.cli.options import add_fleet_flags, add_strict_flag, open_workspace, pass_if_no_fleet_changed
from kbcheck.errors import PASSED
from kbcheck.files.hooks import is_run_by_hand


def configure_hook(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("--push", nargs="*", metavar="REMOTE", help="run as git's pre-push hook, with that hook's arguments")
    add_strict_flag(parser)
    add_fleet_flags(parser)


def hook_command(arguments: argparse.Namespace) -> int:
    remote = None if arguments.push is None else next(iter(arguments.push), "")
    with open_workspace(".", arguments) as workspace:
        if not is_run_by_hand() and pass_if_no_fleet_changed(workspace, "Lint and gate", remote):
            return PASSED
        # Most of a hook's time goes on loading the lint and the gate.
        from kbcheck.cli.gate import lint_and_gate

        return lint_and_gate(workspace, arguments, remote)
