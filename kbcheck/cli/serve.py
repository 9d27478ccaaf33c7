"""The commands that other programs start: `serve`, `lsp` and `agent-hook`."""

import argparse
import os
import sys
from typing import NoReturn

from kbcheck.ask.session import Session
from kbcheck.cli.ask import add_question_flags, add_root, open_memory, question_options
from kbcheck.cli.options import add_fleet_flags
from kbcheck.cli.search_options import add_model_flags, models_from
from kbcheck.errors import FAILED, PASSED, UsageError, install_hint
from kbcheck.integrations.agent_hook import AFTER_EDIT, STOP, read_event, reply_to
from kbcheck.integrations.unsaved import has_marker
from kbcheck.limits import MAX_FILE_BYTES
from kbcheck.linting.targets import DISK, Source
from kbcheck.report.terminal import Terminal, show_error, show_notices
from kbcheck.search.methods import METHODS


def configure_serve(parser: argparse.ArgumentParser) -> None:
    add_root(parser)
    parser.add_argument(
        "--method",
        choices=METHODS,
        metavar="NAME",
        help=f"rank kb_retrieve's reading list by {', '.join(METHODS)} "
        "(default: the config's `search`, or `fused`)",
    )
    add_question_flags(parser)
    add_model_flags(parser)


def serve_command(arguments: argparse.Namespace) -> int:
    try:
        from kbcheck.integrations.mcp import build_server
    except ImportError as error:
        raise UsageError(f"serve needs the extra `mcp` ({error}); run {install_hint('mcp')}") from None
    models = models_from(arguments, may_download=arguments.method is not None)
    with open_memory(arguments, models=models, **question_options(arguments)) as memory:

        def require_fleet() -> None:
            # A directory that was named may be a fleet whose first note is still to be written.
            if arguments.root is None and (reason := memory.look(_why_no_fleet)):
                raise UsageError(reason)

        show_notices(filter(None, [memory.look(_why_no_fleet)]))
        build_server(memory, arguments.classify, arguments.method, require_fleet).run("stdio")
    return PASSED


def _why_no_fleet(view: Session) -> str | None:
    fleet = view.fleet
    if view.shared(_is_fleet):
        return None
    return (
        f"{fleet.workspace.absolute(fleet.root)} is in no fleet: it has no config, fleet.txt or agent.txt, "
        "and no note with keys. Start the server as `kbcheck serve DIRECTORY`, or run `kbcheck init` there"
    )


def _is_fleet(view: Session) -> bool:
    return has_marker(view.fleet) or view.index.size > 0


def configure_lsp(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--info", action="store_true", help="run the info rules too")
    parser.add_argument("--stdio", action="store_true", help="changes nothing; some clients always pass it")
    add_fleet_flags(parser)


def lsp_command(arguments: argparse.Namespace) -> int:
    try:
        from kbcheck.integrations.lsp.server import serve
    except ImportError as error:
        raise UsageError(
            f"the language server needs the extra `lsp` ({error}); run {install_hint('lsp')}"
        ) from None
    config = arguments.config and os.path.abspath(arguments.config)
    was_shut_down = serve(Source(DISK, arguments.all, not arguments.no_cache, config), arguments.info)
    return PASSED if was_shut_down else FAILED


# To an agent our usual 2 means "do not stop", so a hook that is set up wrongly would hold it for ever.
_SHOWN_TO_THE_USER = 1


def configure_agent_hook(parser: argparse.ArgumentParser) -> None:
    add_fleet_flags(parser)
    parser.error = _refuse  # type: ignore[method-assign]


def agent_hook_command(arguments: argparse.Namespace) -> int:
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
    if reply := reply_to(event, source):
        Terminal().json(reply)
    return PASSED


def _refuse(message: str) -> NoReturn:
    show_error(message)
    sys.exit(_SHOWN_TO_THE_USER)
