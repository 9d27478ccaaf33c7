"""The entry that adds kbcheck's hook to a pre-commit config."""

from __future__ import annotations

import os
import shlex
import shutil
import sys
from typing import Any

from kbcheck.init.hook_types import HOOK_TYPES
from kbcheck.init.origin import Origin

LINT_HOOK = "kbcheck"
WHOLE_HOOK = "kbcheck-all"
GATE_HOOKS = (WHOLE_HOOK, "kbcheck-gate")
# What `.pre-commit-hooks.yaml` says of the hook, for a config that has no repository to read it from.
LOCAL_HOOK: dict[str, Any] = {
    "id": WHOLE_HOOK,
    "name": "kbcheck",
    "entry": "kbcheck hook",
    "pass_filenames": False,
    "always_run": True,
    "verbose": True,
    "stages": [*HOOK_TYPES, "manual"],
}


def hooks_entry(origin: Origin | None) -> dict[str, Any]:
    if origin is not None:
        return {"repo": origin.repo, "rev": origin.rev, "hooks": [{"id": WHOLE_HOOK}]}
    python = shlex.quote(sys.executable.replace(os.sep, "/"))
    launcher = "" if shutil.which("kbcheck") else f"{python} -m "
    hook = {**LOCAL_HOOK, "entry": launcher + LOCAL_HOOK["entry"], "language": "system"}
    return {"repo": "local", "hooks": [hook]}
