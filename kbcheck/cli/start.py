"""The entry point. A hook ends here, with next to nothing loaded, if its commit cannot matter to a fleet."""

import sys

_NOTHING_CHANGED = "Gate passed: compared nothing, as this commit changes no file of a fleet."
# Each hook as it is usually called, and what it then has to say.
_HOOKS = {("hook",): _NOTHING_CHANGED, ("gate", "--hook"): _NOTHING_CHANGED, ("check", "--hook"): ""}


def run() -> None:
    if (line := _HOOKS.get(tuple(sys.argv[1:]))) is not None:
        from kbcheck.cli.unrelated import is_unrelated_commit

        if is_unrelated_commit():
            sys.stdout.write(line and f"{line}\n")
            return
    from kbcheck.cli import main

    main.run()
