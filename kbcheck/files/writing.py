"""The one way to change a user's file: locked from the read to the write, and replaced in one step."""

from __future__ import annotations

import os
import re
import shutil
import signal
import stat
import time
import warnings
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import lru_cache

from kbcheck.errors import InputError
from kbcheck.files.disk import read_file

# `kb` takes turns at the miss log through a file `NAME.lock`, which it gives up on after this long.
STALE_SECONDS = 30
PATIENCE_SECONDS = 20.0

_POLL_SECONDS = 0.01
_DRAFT = r"\.kbcheck-[0-9a-f]{12}\.tmp"
_ABANDONED_SECONDS = 60  # a younger draft may be another process's
_ENDING_SIGNALS = [getattr(signal, name) for name in ("SIGTERM", "SIGHUP") if hasattr(signal, name)]


class LockedFile:
    """A file that no other kbcheck changes for now. Where it is a link, this is the file linked to."""

    def __init__(self, path: str, shown: str) -> None:
        self._path = path
        self._shown = shown
        self.exists = os.path.exists(path)

    def read(self) -> bytes:
        """Return its bytes, or none if it does not exist yet."""
        return read_file(self._path, shown=self._shown) if self.exists else b""

    def write(self, data: bytes) -> None:
        """Replace its bytes, and keep its mode and owner. Raises InputError where they cannot be kept."""
        directory = os.path.dirname(self._path)
        draft = os.path.join(directory, f".kbcheck-{os.urandom(6).hex()}.tmp")
        _remove_abandoned_drafts(directory)
        try:
            with open(draft, "xb") as file:
                if self.exists:
                    self._make_alike(draft)
                file.write(data)
                file.flush()
                os.fsync(file.fileno())
            os.replace(draft, self._path)
        except OSError as error:
            raise InputError(self._shown, None, f"cannot be written: {error.strerror}") from None
        finally:
            with suppress(OSError):
                os.unlink(draft)
        self.exists = True

    def _make_alike(self, draft: str) -> None:
        status, new = os.stat(self._path), os.stat(draft)
        # The mode is asked too, since root may write to anything.
        if not status.st_mode & stat.S_IWUSR or not os.access(self._path, os.W_OK):
            raise InputError(self._shown, None, "is read-only, so it is left alone")
        if stat.S_ISREG(status.st_mode) and status.st_nlink > 1:
            reason = "is a hard link, which a change would split from its other names, so it is left alone"
            raise InputError(self._shown, None, reason)
        if (status.st_uid, status.st_gid) != (new.st_uid, new.st_gid):
            try:
                os.chown(draft, status.st_uid, status.st_gid)
            except PermissionError:
                reason = "belongs to another user or group, so it is left alone"
                raise InputError(self._shown, None, reason) from None
        shutil.copystat(self._path, draft)
        os.utime(draft)


@contextmanager
def changing(path: str, shown: str | None = None) -> Iterator[LockedFile]:
    """Hold a file's lock, so that what is read from it is still there when it is written."""
    from filelock import SoftFileLock, Timeout

    target, shown = os.path.realpath(path), shown or path
    with warnings.catch_warnings():
        # filelock warns that a holder may outlive its lock. Ours hold it for moments.
        warnings.simplefilter("ignore")
        lock = SoftFileLock(f"{target}.lock", timeout=PATIENCE_SECONDS, lifetime=STALE_SECONDS)
    try:
        lock.acquire(poll_interval=_POLL_SECONDS)
    except Timeout:
        reason = f"another writer holds its lock, which expires after {STALE_SECONDS} s; try again"
        raise InputError(shown, None, reason) from None
    except OSError as error:
        raise InputError(shown, None, f"cannot be written: {error.strerror}") from None
    with _finishing_first():
        try:
            yield LockedFile(target, shown)
        finally:
            lock.release()


def write_file(path: str, data: bytes, shown: str | None = None) -> None:
    """Write a file whose new bytes do not depend on its old ones, such as a report."""
    with changing(path, shown) as file:
        file.write(data)


@lru_cache(maxsize=1024)  # once for a directory, however many of its notes are written
def _remove_abandoned_drafts(directory: str) -> None:
    """Those that a power cut left, or a kill that cannot be put off."""
    with suppress(OSError), os.scandir(directory) as entries:
        for entry in entries:
            if re.fullmatch(_DRAFT, entry.name) and entry.stat().st_mtime < time.time() - _ABANDONED_SECONDS:
                os.unlink(entry.path)


@contextmanager
def _finishing_first() -> Iterator[None]:
    """Put off a request to end the process, which would leave the draft and the lock among the notes."""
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
