"""Pick the command, run it, and turn its errors into one message and an exit code."""

import argparse
import gc
import os
import sys
from collections.abc import Sequence
from importlib import import_module
from typing import NoReturn

from kbcheck.errors import COULD_NOT_RUN, KbcheckError, UsageError
from kbcheck.report.terminal import show_error
from kbcheck.version import __version__

_HELP_WIDTH = 100


class Parser(argparse.ArgumentParser):
    def __init__(self, prog: str, description: str, epilog: str | None = None) -> None:
        def formatter(prog: str) -> argparse.HelpFormatter:
            return argparse.RawDescriptionHelpFormatter(prog, max_help_position=28, width=_HELP_WIDTH)

        super().__init__(prog, None, description, epilog, formatter_class=formatter, allow_abbrev=False)

    def error(self, message: str) -> NoReturn:
        raise UsageError(f"{message}; see `{self.prog} --help`")


# Each command with its module, which is imported only when it is the one to run, and its summary.
COMMANDS = {
    "check": ("check", "lint notes, bases or a fleet (the default command)"),
    "gate": ("gate", "fail if a change makes notes harder to find"),
    "hook": ("hook", "lint and gate a commit or a push, as a git hook"),
    "health": ("health", "show which notes are hardest to find, copies or stale"),
    "eval": ("evaluate", "grade the notes on a gold file of questions and answers"),
    "gold": ("gold", "add questions to the gold file, or review the logged ones"),
    "init": ("init", "set a repository up for kbcheck"),
    "explain": ("check", "show a rule's page, or list the rules"),
    "route": ("ask", "ask the fleet a question"),
    "show": ("ask", "print a passage or a note"),
    "misses": ("ask", "list the questions that found nothing"),
    "remember": ("ask", "say whether the fleet already holds a claim"),
    "serve": ("serve", "answer over MCP, on stdin and stdout"),
    "lsp": ("serve", "run the language server, for editors"),
    "agent-hook": ("serve", "check a coding agent's edits, from its hook event"),
    "compare": ("evaluate", "grade other ways of searching on a gold file"),
    "index": ("ask", "build the cache, and count the notes that have keys"),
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
    """Run the `kbcheck` command, and exit with its code."""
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
        listing = "".join(f"\n  {command:<12}{summary}" for command, (_, summary) in COMMANDS.items())
        parser = Parser("kbcheck", _DESCRIPTION, f"commands:{listing}")
    else:
        summary = COMMANDS[name][1]
        parser = Parser(f"kbcheck {name}", f"{summary[0].upper()}{summary[1:]}.")
    parser.add_argument("--version", action="version", version=f"kbcheck {__version__}")
    name = name or _DEFAULT_COMMAND
    module, stem = import_module(f"kbcheck.cli.{COMMANDS[name][0]}"), name.replace("-", "_")
    getattr(module, f"configure_{stem}")(parser)
    command = getattr(module, f"{stem}_command")
    if "--" in argv:
        return int(command(parser.parse_args(argv)))
    # pre-commit puts no `--` before file names, so a note called `--x.md` would look like an option.
    argv = [
        f"./{word}" if word.startswith("-") and "." in word and os.path.isfile(word) else word
        for word in argv
    ]
    return int(command(parser.parse_intermixed_args(argv)))


def _refuse_misspelt_command(argv: list[str]) -> None:
    if argv and argv[0].isalpha() and not os.path.lexists(argv[0]):
        from kbcheck.spelling import nearest

        meant = nearest(argv[0], COMMANDS, likeness=0.75)
        advice = f"did you mean `kbcheck {meant}`?" if meant else "see `kbcheck --help`"
        raise UsageError(f"{argv[0]}: no such file, directory or command; {advice}")
