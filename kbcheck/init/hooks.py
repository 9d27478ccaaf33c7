"""The entry that adds both hooks to a pre-commit config."""

from __future__ import annotations

import os
import shlex
import shutil
import sys
from typing import Any

from kbcheck.init.origin import Origin

_STAGES = ["pre-commit", "pre-merge-commit", "pre-push", "manual"]
# What `.pre-commit-hooks.yaml` says of each hook, for a config that has no repository to read it from.
LOCAL_HOOKS: dict[str, dict[str, Any]] = {
    "kbcheck": {
        "name": "kbcheck",
        "entry": "kbcheck check --hook",
        "files": r"(?i)\.(md|tsv|csv)$|(^|/)((fleet|agent|kb-aliases)\.txt|\.kbcheck[^/]*|\.gitignore)$",
        "always_run": True,
        "require_serial": True,
        "stages": _STAGES,
    },
    "kbcheck-gate": {
        "name": "kbcheck gate",
        "entry": "kbcheck gate --hook",
        "pass_filenames": False,
        "always_run": True,
        "verbose": True,
        "stages": _STAGES,
    },
}


def hooks_entry(origin: Origin | None) -> dict[str, Any]:
    if origin is not None:
        return {"repo": origin.repo, "rev": origin.rev, "hooks": [{"id": name} for name in LOCAL_HOOKS]}
    python = shlex.quote(sys.executable.replace(os.sep, "/"))
    launcher = "" if shutil.which("kbcheck") else f"{python} -m "
    hooks = [
        {"id": name, **hook, "entry": launcher + hook["entry"], "language": "system"}
        for name, hook in LOCAL_HOOKS.items()
    ]
    return {"repo": "local", "hooks": hooks}
