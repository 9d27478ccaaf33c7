"""Time one whole process, and refuse a run that did not do its job."""

from __future__ import annotations

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import NamedTuple


class FailedRunError(Exception):
    pass


class Command(NamedTuple):
    arguments: tuple[str, ...]
    exit_codes: tuple[int, ...] = (0,)
    prints: str = ""  # tells a finding from a crash, as both exit 1
    cache_variable: str = "KBCHECK_CACHE_DIR"  # the one that names the cache's folder


class Sample(NamedTuple):
    seconds: float  # by the clock
    processor_seconds: float  # of the process and its children; on Windows, the clock's again
    peak_bytes: int | None  # of the largest process in the run; None if it cannot be told


def environment() -> dict[str, str]:
    """Ours, less what would aim git or kbcheck elsewhere, or make Python compile on every start."""
    return {
        name: value
        for name, value in os.environ.items()
        if not name.startswith(("GIT_", "PRE_COMMIT", "KBCHECK_")) and name != "PYTHONDONTWRITEBYTECODE"
    }


def time_process(command: Command, directory: Path, cache: Path) -> Sample:
    variables = environment() | {command.cache_variable: str(cache)}
    with tempfile.TemporaryFile() as output:
        start = time.perf_counter()
        process = subprocess.Popen(
            command.arguments,
            cwd=directory,
            env=variables,
            stdin=subprocess.DEVNULL,
            stdout=output,
            stderr=output,
        )
        processor_seconds, peak_bytes = _wait(process)
        seconds = time.perf_counter() - start
        output.seek(0)
        printed = output.read().decode(errors="replace")
    crashed = "Traceback (most recent call last)" in printed
    if crashed or process.returncode not in command.exit_codes or command.prints not in printed:
        expected = " or ".join(map(str, command.exit_codes))
        if command.prints:
            expected += f" and {command.prints} in its output"
        raise FailedRunError(
            f"`{' '.join(command.arguments)}` exited {process.returncode} in {directory}; "
            f"expected {expected}, with no traceback. Its output ends:\n{printed[-2000:]}"
        )
    return Sample(seconds, processor_seconds or seconds, peak_bytes)


def _wait(process: subprocess.Popen[bytes]) -> tuple[float | None, int | None]:
    if sys.platform == "win32":
        process.wait()
        return None, None
    import resource

    _, status, usage = os.wait4(process.pid, 0)
    process.returncode = os.waitstatus_to_exitcode(status)
    spent = usage.ru_utime + usage.ru_stime
    # A child starts with its parent's peak, so a figure up to ours says nothing about the child.
    if usage.ru_maxrss <= resource.getrusage(resource.RUSAGE_SELF).ru_maxrss:
        return spent, None
    return spent, usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024)
