"""Run the command that a fleet names as its classifier, in an empty directory."""

from __future__ import annotations

import os
import tempfile

from kbcheck.errors import KbcheckError
from kbcheck.external_command import Bounds, run_child, split_command

MAX_OUTPUT_BYTES = 1 << 20

_COMPLAINT_CHARS = 200


class CommandError(KbcheckError):
    """The message completes "the command ..."."""


def arguments_of(command: str, root: str) -> list[str]:
    """A word that names a file under `root` becomes its full path, since the command starts elsewhere."""
    try:
        typed = split_command(command)
    except ValueError as error:
        raise CommandError(f"cannot be split into words: {str(error).lower()}") from None
    return [os.path.join(root, word) if os.path.isfile(os.path.join(root, word)) else word for word in typed]


def run_command(arguments: list[str], stdin: bytes, seconds: float) -> bytes:
    bounds = Bounds(seconds, MAX_OUTPUT_BYTES, "--classifier-timeout")
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as empty:
        try:
            finished = run_child(arguments, bounds, stdin=stdin, directory=empty)
        except (OSError, ValueError) as error:
            raise CommandError(f"could not start: {getattr(error, 'strerror', None) or error}") from None
    if finished.overrun:
        raise CommandError(finished.overrun)
    if finished.code:
        said = finished.errors.decode("utf-8", "replace").strip().rpartition("\n")[2]
        raise CommandError(f"exited with {finished.code}: {said[:_COMPLAINT_CHARS]}".rstrip(": "))
    return finished.output
