"""The one way to change a user's file: locked from the read to the write, and replaced in one step."""

import os
import re
import shutil
import signal
import stat
import warnings
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from hashlib import sha1
from pathlib import Path

from kbcheck.errors import InputError
from kbcheck.files.disk import read_file
from kbcheck.limits import MAX_FILE_BYTES

# A lock this old was left by a writer that died. `kb` judges the miss log's lock by the same age.
STALE_SECONDS = 30
PATIENCE_SECONDS = 20.0

_MARKER = rb"[0-9]*"  # a lock is empty, or starts with a process id
_ENDING_SIGNALS = [getattr(signal, name) for name in ("SIGTERM", "SIGHUP") if hasattr(signal, name)]


class LockedFile:
    """A file that no other kbcheck changes for now."""

    def __init__(self, path: str, shown: str) -> None:
        self._path = path
        self._shown = shown
        self._data: bytes | None = None
        self.exists = os.path.exists(path)

    def read(self) -> bytes:
        """Return its bytes, or none if it does not exist yet."""
        self._data = self._on_disk()
        if len(self._data) > MAX_FILE_BYTES:
            raise InputError(self._shown, None, f"the file is over the limit of {MAX_FILE_BYTES >> 20} MiB")
        return self._data

    def write(self, data: bytes) -> None:
        """Replace its bytes, and keep its mode and owner. Raises InputError where they cannot be kept."""
        draft = Path(_beside(self._path, ".tmp"))
        try:
            draft.unlink(missing_ok=True)  # a power cut may have left one
            with draft.open("xb") as file:
                if self.exists:
                    self._make_alike(draft)
                file.write(data)
                file.flush()
                os.fsync(file.fileno())
            # An editor takes no lock, and may have saved the file meanwhile.
            if self._data not in (None, self._on_disk()):
                raise InputError(self._shown, None, "changed since it was read, so it is left alone")
            os.replace(draft, self._path)
        except OSError as error:
            raise InputError(self._shown, None, f"cannot be written: {error.strerror}") from None
        finally:
            with suppress(OSError):
                draft.unlink()
        self.exists, self._data = True, data

    def _on_disk(self) -> bytes:
        return read_file(self._path, shown=self._shown) if os.path.exists(self._path) else b""

    def _make_alike(self, draft: Path) -> None:
        status, new = os.stat(self._path), os.stat(draft)
        # The mode is asked too, since root may write to anything.
        if not status.st_mode & stat.S_IWUSR or not os.access(self._path, os.W_OK):
            raise InputError(self._shown, None, "is read-only, so it is left alone")
        if status.st_nlink > 1:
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
def changing(
    path: str, shown: str | None = None, *, follows_link: bool = False, shares_lock_with_kb: bool = False
) -> Iterator[LockedFile]:
    """Hold a file's lock, so that what is read from it is still there when it is written.

    A symbolic link is refused unless `follows_link` is set, since neither git nor kbcheck reads through one.
    """
    from filelock import SoftFileLock, Timeout

    target, shown = os.path.realpath(path), shown or path
    if os.path.islink(path) and not follows_link:
        raise InputError(shown, None, "is a symbolic link, which would not be read; put a real file there")
    if os.path.exists(target) and not os.path.isfile(target):
        raise InputError(shown, None, "cannot be written: it is not a regular file")
    marker = _lock_of_kb(target) if shares_lock_with_kb else _beside(target, ".lock")
    with warnings.catch_warnings():
        # filelock warns that a holder may outlive its lock. Ours hold it for moments.
        warnings.simplefilter("ignore")
        lock = SoftFileLock(marker, timeout=PATIENCE_SECONDS, lifetime=STALE_SECONDS)
    try:
        lock.acquire()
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
    with changing(path, shown, follows_link=True) as file:
        file.write(data)


def _beside(target: str, suffix: str) -> str:
    """Return a name for the file's lock or draft that no user's file has, since both get deleted."""
    directory, name = os.path.split(target)
    digest = sha1(os.fsencode(name.casefold()), usedforsecurity=False).hexdigest()[:12]
    return os.path.join(directory, f".kbcheck-{digest}{suffix}")


def _lock_of_kb(target: str) -> str:
    """Return `NAME.lock`, through which `kb` takes turns at the miss log. Raises if it is a user's file."""
    marker = f"{target}.lock"
    with suppress(OSError), open(marker, "rb") as file:
        if not re.fullmatch(_MARKER, file.readline(100).strip()):
            raise InputError(marker, None, "stands where the log's lock belongs, and is no lock; move it")
    return marker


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
