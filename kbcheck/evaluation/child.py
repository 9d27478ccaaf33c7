"""Run another program to its end, within a time and a size of output."""

from __future__ import annotations

import os
import signal
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import IO, NamedTuple

MAX_OUTPUT_BYTES = 16 * 1024 * 1024

_WATCH_SECONDS = 0.02


class Finished(NamedTuple):
    code: int
    output: bytes
    errors: bytes
    seconds: float
    overrun: str | None  # the limit that it broke


def run_child(arguments: Sequence[str], environment: Mapping[str, str], timeout: float) -> Finished:
    """No shell is involved. Raises OSError if the program cannot be started."""
    # Files, not pipes: a server that the program leaves running would hold a pipe open for ever.
    with tempfile.TemporaryFile() as output, tempfile.TemporaryFile() as errors:
        started = time.perf_counter()
        child = subprocess.Popen(
            arguments,
            stdin=subprocess.DEVNULL,
            stdout=output,
            stderr=errors,
            env=environment,
            start_new_session=True,
        )
        waiter = threading.Thread(target=child.wait, daemon=True)
        overrun = None
        try:
            waiter.start()
            while waiter.is_alive() and overrun is None:
                waiter.join(_WATCH_SECONDS)
                if _size(output) + _size(errors) > MAX_OUTPUT_BYTES:
                    overrun = f"printed over {MAX_OUTPUT_BYTES >> 20} MiB"
                elif waiter.is_alive() and time.perf_counter() - started > timeout:
                    overrun = f"gave no answer in {timeout:g} s (see --engine-timeout)"
            seconds = time.perf_counter() - started
        finally:
            if child.returncode is None:
                _end(child)
        return Finished(child.wait(), _read(output), _read(errors), seconds, overrun)


def _end(child: subprocess.Popen[bytes]) -> None:
    """With the processes that it started, where the system groups them."""
    with suppress(OSError):
        if sys.platform == "win32":
            child.kill()
        else:
            os.killpg(child.pid, signal.SIGKILL)


def _size(file: IO[bytes]) -> int:
    return os.fstat(file.fileno()).st_size


def _read(file: IO[bytes]) -> bytes:
    file.seek(0)
    return file.read(MAX_OUTPUT_BYTES)
