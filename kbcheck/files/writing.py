"""Replace a file so that a reader, or a crash, finds the old bytes or the new ones."""

from __future__ import annotations

import os
import re
import signal
import stat
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import lru_cache

from kbcheck.errors import InputError

_NEW_FILE_MODE = 0o666  # less the umask
_DRAFT = r"\.kbcheck-[0-9a-f]{12}\.tmp"
_ABANDONED_SECONDS = 60  # a younger draft may be another process's
_ENDING_SIGNALS = [getattr(signal, name) for name in ("SIGTERM", "SIGHUP") if hasattr(signal, name)]


def write_atomically(path: str, data: bytes, shown: str | None = None) -> None:
    """An existing file keeps its mode, and a link keeps pointing at it. Raises InputError."""
    target = os.path.realpath(path)
    draft = os.path.join(os.path.dirname(target), f".kbcheck-{os.urandom(6).hex()}.tmp")
    _remove_abandoned_drafts(os.path.dirname(target))
    with _finishing_first():
        try:
            _replace(target, draft, data)
        except OSError as error:
            raise InputError(shown or path, None, f"cannot be written: {error.strerror}") from None
        finally:
            with suppress(OSError):
                os.unlink(draft)


def _replace(target: str, draft: str, data: bytes) -> None:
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


@lru_cache(maxsize=1024)  # once for a directory, however many of its notes are written
def _remove_abandoned_drafts(directory: str) -> None:
    """Those that a power cut left, or a kill that cannot be put off."""
    with suppress(OSError), os.scandir(directory) as entries:
        for entry in entries:
            if re.fullmatch(_DRAFT, entry.name) and entry.stat().st_mtime < time.time() - _ABANDONED_SECONDS:
                os.unlink(entry.path)


@contextmanager
def _finishing_first() -> Iterator[None]:
    """Put off a request to end the process, which would leave the draft among the notes."""
    received: list[int] = []
    before = {}
    with suppress(ValueError):  # only the main thread may set a handler
        for number in _ENDING_SIGNALS:
            if signal.getsignal(number) == signal.SIG_DFL:
                before[number] = signal.signal(number, lambda number, _: received.append(number))
    try:
        yield
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)
        if received:
            signal.raise_signal(received[0])
