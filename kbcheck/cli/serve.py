"""`kbcheck serve [ROOT]`."""

from __future__ import annotations

import argparse

from kbcheck.cli.arguments import PASSED
from kbcheck.cli.asking import add_question_flags, add_root, open_memory, question_options
from kbcheck.cli.model_flags import add_model_flags, models_from
from kbcheck.drafts.markers import has_marker
from kbcheck.errors import UsageError
from kbcheck.extras import install_hint
from kbcheck.memory.view import View
from kbcheck.report.terminal import show_notices
from kbcheck.scorers.methods import FUSED, METHODS


def configure(parser: argparse.ArgumentParser) -> None:
    add_root(parser)
    parser.add_argument(
        "--method",
        choices=METHODS,
        default=FUSED,
        metavar="NAME",
        help=f"rank kb_retrieve's reading list by {', '.join(METHODS)} (default: %(default)s)",
    )
    add_question_flags(parser)
    add_model_flags(parser)


def run(arguments: argparse.Namespace) -> int:
    try:
        from kbcheck.server.stdio import build_server
    except ImportError as error:
        raise UsageError(f"serve needs the extra `mcp` ({error}); run {install_hint('mcp')}") from None
    with open_memory(arguments, models=models_from(arguments), **question_options(arguments)) as memory:

        def require_fleet() -> None:
            # A directory that was named may be a fleet whose first note is still to be written.
            if arguments.root is None and (reason := memory.look(_why_no_fleet)):
                raise UsageError(reason)

        show_notices(filter(None, [memory.look(_why_no_fleet)]))
        build_server(memory, arguments.classify, arguments.method, require_fleet).run("stdio")
    return PASSED


def _why_no_fleet(view: View) -> str | None:
    fleet = view.fleet
    if view.shared(_is_fleet):
        return None
    return (
        f"{fleet.workspace.absolute(fleet.root)} is in no fleet: it has no config, fleet.txt or agent.txt, "
        "and no note with keys. Start the server as `kbcheck serve DIRECTORY`, or run `kbcheck init` there"
    )


def _is_fleet(view: View) -> bool:
    return has_marker(view.fleet) or view.index.size > 0
