"""`kbcheck init [DIRECTORY]`."""

import argparse
from itertools import chain, zip_longest

from kbcheck.errors import COULD_NOT_RUN, PASSED, KbcheckError, UsageError
from kbcheck.fleet.locate import open_fleets
from kbcheck.fleet.workspace import Workspace
from kbcheck.gating.health import examine
from kbcheck.integrations.init.pre_commit import find_origin
from kbcheck.integrations.init.run import EXTRAS, NEEDS_GITHUB, InitRun, adopt, next_lines, step_lines
from kbcheck.report.formats import fit_to_show
from kbcheck.report.health import worst_lines
from kbcheck.report.terminal import Prompts, Terminal, show_notices, track

_HARDEST_SHOWN = 3


def configure_init(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("directory", nargs="?", default=".", metavar="DIRECTORY", help="where the notes are (default: here)")
    answers = parser.add_mutually_exclusive_group()
    answers.add_argument("-y", "--yes", action="store_true", help="accept every offer")
    answers.add_argument("--no-input", action="store_true", help="ask nothing; only flags accept an offer")
    for extra, about in EXTRAS.items():
        add(f"--{extra}", action=argparse.BooleanOptionalAction, help=about)
    add(
        "--gold",
        action=argparse.BooleanOptionalAction,
        help="a gold file made from titles (not part of --yes)",
    )
    add(
        "--agents", action="store_true", help="a hook and an MCP server for coding agents (not part of --yes)"
    )
    add("--no-hooks", action="store_true", help="leave .pre-commit-config.yaml alone")
    add("--keys-from", default="", metavar="SOURCES", help="where keys come from (default: found by looking)")
    add("--repo", metavar="URL", help="kbcheck's git repository (default: where it was installed from)")
    add("--rev", metavar="TAG", help="the tag or commit of that repository")


def init_command(arguments: argparse.Namespace) -> int:
    origin = find_origin(arguments.repo, arguments.rev)
    if arguments.workflow and not (origin and origin.action):
        raise UsageError(NEEDS_GITHUB)
    prompts, terminal = Prompts(), Terminal()

    def accepts(extra: str, question: str) -> bool:
        chosen: bool | None = getattr(arguments, extra)
        if chosen is not None:
            return chosen
        return bool(arguments.yes) or (not arguments.no_input and prompts.confirm(question))

    keys_from = tuple(arguments.keys_from.replace(",", " ").split())
    steps = []
    adoption = InitRun(
        arguments.directory, origin, keys_from, not arguments.no_hooks, bool(arguments.gold), arguments.agents
    )
    for step in adopt(adoption, accepts, track):
        terminal.show(step_lines(step))
        steps.append(step)
    terminal.show(next_lines(steps))
    if lines := _hardest_notes(arguments.directory):
        terminal.show(["", "Hardest to find (`kbcheck health` says more):", *(f"  {line}" for line in lines)])
    return COULD_NOT_RUN if any(step.by_hand for step in steps) else PASSED


def _hardest_notes(directory: str) -> list[str]:
    """Return health's worst lines, from each fleet in turn. The setup stands even if there are none."""
    try:
        with Workspace(directory) as workspace:
            fleets = open_fleets(workspace, directory)
            lines = [worst_lines(fit_to_show(examine(fleet, track=track), [fleet])) for fleet in fleets]
    except KbcheckError as error:
        show_notices([f"`kbcheck health` cannot run yet: {error}"])
        return []
    return [line for line in chain(*zip_longest(*lines)) if line][:_HARDEST_SHOWN]
