"""Replace a file so that a reader, or a crash, finds the old bytes or the new ones."""

from __future__ import annotations

import os
import stat
from contextlib import suppress

from kbcheck.errors import InputError

_NEW_FILE_MODE = 0o666  # less the umask


def write_atomically(path: str, data: bytes, shown: str | None = None) -> None:
    """An existing file keeps its mode, and a link keeps pointing at it. Raises InputError."""
    target = os.path.realpath(path)
    draft = os.path.join(os.path.dirname(target), f".kbcheck-{os.urandom(6).hex()}.tmp")
    try:
        mode = stat.S_IMODE(os.stat(target).st_mode) if os.path.exists(target) else None
        os.makedirs(os.path.dirname(target), exist_ok=True)
        flags = os.O_WRONLY | os.O_CREAT | os.O_EXCL | getattr(os, "O_BINARY", 0)
        with open(os.open(draft, flags, _NEW_FILE_MODE if mode is None else mode), "wb") as file:
            file.write(data)
            file.flush()
            os.fsync(file.fileno())
        if mode is not None:
            os.chmod(draft, mode)
        os.replace(draft, target)
    except OSError as error:
        raise InputError(shown or path, None, f"cannot be written: {error.strerror}") from None
    finally:
        with suppress(OSError):
            os.unlink(draft)
