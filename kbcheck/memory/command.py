"""Run a command that a fleet names: no shell, an empty directory, bounded time and output."""

from __future__ import annotations

import os
import shlex
import signal
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from typing import IO

from kbcheck.errors import KbcheckError

MAX_OUTPUT_BYTES = 1 << 20

_POLL_SECONDS = 0.02
_COMPLAINT_CHARS = 200


class CommandError(KbcheckError):
    """The message completes "the command ..."."""


def arguments_of(command: str, root: str) -> list[str]:
    """A word that names a file under `root` becomes its full path, since the command starts elsewhere."""
    splitter = shlex.shlex(command, posix=True)
    splitter.whitespace_split, splitter.commenters = True, ""
    if sys.platform == "win32":
        splitter.escape = ""
    try:
        typed = list(splitter)
    except ValueError as error:
        raise CommandError(f"cannot be split into words: {str(error).lower()}") from None
    return [os.path.join(root, word) if os.path.isfile(os.path.join(root, word)) else word for word in typed]


def run_command(arguments: list[str], stdin: bytes, seconds: float) -> bytes:
    # Files stand in for pipes: a child that outlives the command cannot hold a file open against us.
    with (
        tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as empty,
        tempfile.TemporaryFile() as given,
        tempfile.TemporaryFile() as output,
        tempfile.TemporaryFile() as complaint,
    ):
        given.write(stdin)
        given.seek(0)
        try:
            process = subprocess.Popen(
                arguments, cwd=empty, stdin=given, stdout=output, stderr=complaint, start_new_session=True
            )
        except (OSError, ValueError) as error:
            raise CommandError(f"could not start: {getattr(error, 'strerror', None) or error}") from None
        try:
            _wait(process, (output, complaint), seconds)
        except BaseException:
            _end_with_children(process)
            raise
        if process.returncode:
            said = _contents(complaint).decode("utf-8", "replace").strip().rpartition("\n")[2]
            raise CommandError(f"exited with {process.returncode}: {said[:_COMPLAINT_CHARS]}".rstrip(": "))
        return _contents(output)


def _wait(process: subprocess.Popen[bytes], outputs: tuple[IO[bytes], ...], seconds: float) -> None:
    deadline = time.monotonic() + seconds
    while process.returncode is None:
        if time.monotonic() > deadline:
            raise CommandError(f"gave no answer in {seconds:g} s")
        with suppress(subprocess.TimeoutExpired):
            process.wait(_POLL_SECONDS)
        if any(os.fstat(file.fileno()).st_size > MAX_OUTPUT_BYTES for file in outputs):
            raise CommandError(f"wrote more than {MAX_OUTPUT_BYTES >> 20} MiB")


def _end_with_children(process: subprocess.Popen[bytes]) -> None:
    with suppress(OSError):
        if sys.platform == "win32":
            subprocess.run(["taskkill", "/F", "/T", "/PID", str(process.pid)], capture_output=True)
        else:
            os.killpg(process.pid, signal.SIGKILL)
    process.kill()
    process.wait()


def _contents(file: IO[bytes]) -> bytes:
    file.seek(0)
    return file.read(MAX_OUTPUT_BYTES)
