"""Find a fleet's baseline. Most runs have none to read, and then load none of its code."""

from __future__ import annotations

import os
from typing import TYPE_CHECKING

from kbcheck.files.disk import read_file
from kbcheck.files.paths import resolve
from kbcheck.fleet.fleet import Fleet, baseline_path

if TYPE_CHECKING:
    from kbcheck.linting.baseline.matching import Baseline


def load_baseline(fleet: Fleet) -> Baseline | None:
    """From the snapshot, or from the disk if git does not hold it yet."""
    path = baseline_path(fleet)
    full = fleet.workspace.absolute(path)
    if fleet.snapshot.has(path):
        data = fleet.snapshot.read(path)
    elif os.path.isfile(full) and not os.path.islink(full):
        data = read_file(full, shown=path)
    else:
        return None
    from kbcheck.linting.baseline.file import parse_baseline
    from kbcheck.linting.baseline.matching import Baseline

    return Baseline(parse_baseline(data, path, fleet.workspace.json_cache))
