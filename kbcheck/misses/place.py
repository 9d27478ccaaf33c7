"""Where a fleet's miss log lies. The lint needs this, and none of the code that reads the log."""

from __future__ import annotations

import os

from kbcheck.files.paths import join
from kbcheck.fleet.fleet import Fleet

LOG_NAME = "kb-misses.txt"
PATH_VARIABLE = "KB_MISSES_PATH"


def log_path(fleet: Fleet) -> str:
    """An absolute path, whether or not the log exists."""
    if chosen := os.environ.get(PATH_VARIABLE, "").strip():
        return os.path.realpath(chosen)
    return fleet.workspace.absolute(join(fleet.root, LOG_NAME))
