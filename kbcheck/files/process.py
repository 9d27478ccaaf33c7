"""Run a command that the user asked for: no shell, and a bound on its time and its output."""

import os
import re
import shlex
import signal
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import IO, NamedTuple

_WATCH_SECONDS = 0.02
_QUOTED_BYTES = 200


class Bounds(NamedTuple):
    seconds: float
    output_bytes: int
    flag: str  # the one that allows more time


class ChildError(Exception):
    """A command did not do its job. The message is worded to follow "the command"."""


def split_command(command: str) -> list[str]:
    """Split the command at spaces and quotes, as a shell would. Raises ValueError on an open quote."""
    lexer = shlex.shlex(command, posix=True)
    lexer.whitespace_split, lexer.commenters = True, ""
    if sys.platform == "win32":
        lexer.escape = ""
    return list(lexer)


def run_child(
    arguments: Sequence[str],
    bounds: Bounds,
    *,
    stdin: bytes = b"",
    directory: str | None = None,
    environment: Mapping[str, str] | None = None,
    stop: threading.Event | None = None,
) -> bytes:
    """Return what the program prints. Raises ChildError unless it exits 0 within its bounds."""
    # Files, not pipes: a server that the program leaves running would hold a pipe open for ever.
    with (
        tempfile.TemporaryFile() as given,
        tempfile.TemporaryFile() as output,
        tempfile.TemporaryFile() as errors,
    ):
        given.write(stdin)
        given.seek(0)
        try:
            child = subprocess.Popen(
                arguments,
                stdin=given,
                stdout=output,
                stderr=errors,
                cwd=directory,
                env=environment,
                start_new_session=True,
            )
        except (OSError, ValueError) as error:
            raise ChildError(f"could not start: {getattr(error, 'strerror', None) or error}") from None
        try:
            overrun = _watch(child, (output, errors), bounds, stop)
        finally:
            if child.returncode is None:
                _end_with_children(child)
        code, printed = child.wait(), _read(output, bounds)
        if overrun:
            raise ChildError(overrun)
        if code:
            complaint = _complaint_in(_read(errors, bounds).strip() or printed.strip())
            raise ChildError(f"exited with {code}: {excerpt_of(complaint)}".removesuffix(": "))
        return printed


def _complaint_in(printed: bytes) -> bytes:
    """Return the last line that names an error, or else the last line. Node ends with its stack."""
    named: list[bytes] = re.findall(rb"(?m)^\w*Error\b.*", printed)
    return named[-1] if named else printed.rpartition(b"\n")[2]


def excerpt_of(printed: bytes) -> str:
    """Return the start of a program's output, on one line."""
    return " ".join(printed[:_QUOTED_BYTES].decode("utf-8", "replace").split())


def _watch(
    child: subprocess.Popen[bytes], outputs: Sequence[IO[bytes]], bounds: Bounds, stop: threading.Event | None
) -> str | None:
    deadline = time.perf_counter() + bounds.seconds
    # `wait` with a timeout polls, which would blur the time that an engine is reported to take.
    waiter = threading.Thread(target=child.wait, daemon=True)
    waiter.start()
    while True:
        waiter.join(_WATCH_SECONDS)
        has_ended = not waiter.is_alive()
        if sum(os.fstat(file.fileno()).st_size for file in outputs) > bounds.output_bytes:
            return f"printed over {bounds.output_bytes >> 20} MiB"
        if has_ended:
            return None
        if stop and stop.is_set():
            return "was stopped"
        if time.perf_counter() > deadline:
            return f"gave no answer in {bounds.seconds:g} s (see {bounds.flag})"


def _end_with_children(child: subprocess.Popen[bytes]) -> None:
    with suppress(OSError):
        if sys.platform == "win32":
            # By its bare name, Windows would look for it in the current directory first.
            taskkill = os.path.join(os.environ.get("SYSTEMROOT", r"C:\Windows"), "System32", "taskkill.exe")
            subprocess.run([taskkill, "/F", "/T", "/PID", str(child.pid)], capture_output=True)
        else:
            os.killpg(child.pid, signal.SIGKILL)
    child.kill()


def _read(file: IO[bytes], bounds: Bounds) -> bytes:
    file.seek(0)
    return file.read(bounds.output_bytes)
