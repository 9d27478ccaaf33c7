"""Pick the command, run it, and turn its errors into one message and an exit code."""

from __future__ import annotations

import gc
import os
import sys
from collections.abc import Sequence
from importlib import import_module
from typing import NoReturn

from kbcheck.cli.arguments import COULD_NOT_RUN
from kbcheck.cli.parser import Parser
from kbcheck.errors import KbcheckError, UsageError
from kbcheck.report.terminal import show_error
from kbcheck.version import __version__

# Each is a module of this package, imported only when it is the one to run.
COMMANDS = {
    "check": "lint notes, bases or a fleet (the default command)",
    "gate": "fail if a change makes notes harder to find",
    "hook": "lint and gate a commit or a push, as a git hook",
    "eval": "grade the notes on a gold file of questions and answers",
    "gold": "add questions to the gold file, or review the logged ones",
    "init": "set a repository up for kbcheck",
    "explain": "show a rule's page, or list the rules",
    "route": "ask the fleet a question",
    "show": "print a passage or a note",
    "misses": "list the questions that found nothing",
    "remember": "say whether the fleet already holds a claim",
    "serve": "answer over MCP, on stdin and stdout",
    "lsp": "run the language server, for editors",
    "agent-hook": "check a coding agent's edits, from its hook event",
    "compare": "grade other ways of searching on a gold file",
    "index": "build the cache, and count the notes that have keys",
}
_DESCRIPTION = (
    "Lint Markdown notes that agents search. A base is a folder of notes, and a fleet is the bases\n"
    "that are searched together. Run `kbcheck init` to set a repository up."
)
_DEFAULT_COMMAND = "check"
_INTERRUPTED = 130


def main(argv: Sequence[str] | None = None) -> int:
    try:
        return _dispatch(list(sys.argv[1:] if argv is None else argv))
    except KbcheckError as error:
        show_error(str(error))
        return COULD_NOT_RUN
    except BrokenPipeError:
        # The reader has gone. Python would complain again when it flushes at exit.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return COULD_NOT_RUN
    except OSError as error:
        show_error(f"{error.filename}: {error.strerror}" if error.filename else str(error))
        return COULD_NOT_RUN
    except KeyboardInterrupt:
        return _INTERRUPTED


def run() -> NoReturn:
    """The entry point of the `kbcheck` command."""
    # Modules and an index are many small objects with little garbage among them, so collecting wastes time.
    gc.set_threshold(200_000, 50, 100)
    try:
        code = main()
    except Exception:
        import traceback

        # Python's own exit code for this would be 1, which here means "findings".
        traceback.print_exc()
        show_error("this is a bug in kbcheck, and the job was not done; please report it")
        code = COULD_NOT_RUN
    gc.freeze()
    sys.exit(code)


def _dispatch(argv: list[str]) -> int:
    name = argv.pop(0) if argv and argv[0] in COMMANDS else None
    if name is None:
        _refuse_misspelt_command(argv)
    if name is None:
        listing = "".join(f"\n  {command:<12}{summary}" for command, summary in COMMANDS.items())
        parser = Parser("kbcheck", _DESCRIPTION, f"commands:{listing}")
    else:
        parser = Parser(f"kbcheck {name}", f"{COMMANDS[name][0].upper()}{COMMANDS[name][1:]}.")
    parser.add_argument("--version", action="version", version=f"kbcheck {__version__}")
    command = import_module("kbcheck.cli." + (name or _DEFAULT_COMMAND).replace("-", "_"))
    command.configure(parser)
    if "--" in argv:
        return int(command.run(parser.parse_args(argv)))
    # pre-commit puts no `--` before file names, so a note called `--x.md` would look like an option.
    argv = [
        f"./{word}" if word.startswith("-") and "." in word and os.path.isfile(word) else word
        for word in argv
    ]
    return int(command.run(parser.parse_intermixed_args(argv)))


def _refuse_misspelt_command(argv: list[str]) -> None:
    if argv and argv[0].isalpha() and not os.path.lexists(argv[0]):
        from kbcheck.spelling import nearest

        meant = nearest(argv[0], COMMANDS, likeness=0.75)
        advice = f"did you mean `kbcheck {meant}`?" if meant else "see `kbcheck --help`"
        raise UsageError(f"{argv[0]}: no such file, directory or command; {advice}")
