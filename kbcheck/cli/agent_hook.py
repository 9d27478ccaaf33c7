"""`kbcheck agent-hook`."""

from __future__ import annotations

import argparse
import os
import sys
from typing import NoReturn

from kbcheck.agent_hook.checks import check_edit, check_working_tree
from kbcheck.agent_hook.events import AFTER_EDIT, STOP, read_event
from kbcheck.agent_hook.reason import reason_for
from kbcheck.cli.arguments import PASSED, add_fleet_flags
from kbcheck.errors import UsageError
from kbcheck.limits import MAX_FILE_BYTES
from kbcheck.linting.targets import DISK, Source
from kbcheck.report.terminal import Terminal, show_error

# To an agent our usual 2 means "do not stop", so a hook that is set up wrongly would hold it for ever.
_SHOWN_TO_THE_USER = 1


def configure(parser: argparse.ArgumentParser) -> None:
    add_fleet_flags(parser)
    parser.error = _refuse  # type: ignore[method-assign]


def run(arguments: argparse.Namespace) -> int:
    if sys.stdin is None or sys.stdin.isatty():
        _refuse("this command is for a coding agent to run; `kbcheck init --agents` sets that up")
    try:
        event = read_event(sys.stdin.buffer.read(MAX_FILE_BYTES + 1))
    except UsageError as error:
        _refuse(str(error))
    if event.is_repeat or event.name not in (AFTER_EDIT, STOP):
        return PASSED
    config = arguments.config and os.path.abspath(arguments.config)
    source = Source(DISK, arguments.all, not arguments.no_cache, config)
    os.chdir(event.directory)  # so that paths are given as the agent would type them
    is_stop = event.name == STOP
    report = check_working_tree(event.directory, source) if is_stop else check_edit(event.paths, source)
    if reason := reason_for(report):
        Terminal().json({"decision": "block", "reason": reason})
    return PASSED


def _refuse(message: str) -> NoReturn:
    show_error(message)
    sys.exit(_SHOWN_TO_THE_USER)
