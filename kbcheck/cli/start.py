"""The entry point. A hook ends here, with next to nothing loaded, if its commit cannot matter to a fleet."""

import gc
import sys

_NOTHING_CHANGED = "Gate passed: compared nothing, as this commit changes no file of a fleet."
# Each hook as it is usually called, and what it then has to say.
_HOOKS = {("hook",): _NOTHING_CHANGED, ("gate", "--hook"): _NOTHING_CHANGED, ("check", "--hook"): ""}


def run() -> None:
    # Modules and an index are many small objects with little garbage among them; looking for it wastes time.
    gc.set_threshold(200_000, 50, 100)
    if (line := _HOOKS.get(tuple(sys.argv[1:]))) is not None:
        from kbcheck.cli.unrelated import is_unrelated_commit

        if is_unrelated_commit():
            sys.stdout.write(line and f"{line}\n")
            return
    from kbcheck.cli import main

    main.run()
