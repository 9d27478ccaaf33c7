"""A lock that is a file made exclusively, which is how `kb` takes turns at the miss log."""

from __future__ import annotations

import os
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from kbcheck.errors import InputError

STALE_SECONDS = 30
PATIENCE_SECONDS = 5.0  # with one holder; a queue that moves is waited out

_POLL_SECONDS = 0.005

_Identity = tuple[int, int]


@contextmanager
def locked(marker: str) -> Iterator[None]:
    mine = _take(marker)
    try:
        yield
    finally:
        # A holder that slept until it was stale must not free its successor's lock.
        if _identity(marker) == mine:
            with suppress(OSError):
                os.unlink(marker)


def _take(marker: str) -> _Identity | None:
    holder, deadline = None, time.monotonic() + PATIENCE_SECONDS
    while True:
        try:
            os.close(os.open(marker, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o666))
            return _identity(marker)
        except FileExistsError:
            pass
        except PermissionError:
            # Windows says this of a file that is being deleted.
            if os.name != "nt" or time.monotonic() > deadline:
                raise
        found = _identity(marker)
        if found is not None and _is_stale(found):
            _break(marker, found)
        elif found != holder:
            holder, deadline = found, time.monotonic() + PATIENCE_SECONDS
        elif time.monotonic() > deadline:
            raise InputError(marker, None, f"another writer holds it; it expires after {STALE_SECONDS} s")
        else:
            time.sleep(_POLL_SECONDS)


def _break(marker: str, stale: _Identity) -> None:
    # Breakers take turns too, or a slow one would remove the lock that a quick one has just taken.
    with locked(f"{marker}.break"), suppress(FileNotFoundError):
        if _identity(marker) == stale:
            os.unlink(marker)


def _identity(marker: str) -> _Identity | None:
    try:
        status = os.lstat(marker)
    except OSError:
        return None
    return status.st_mtime_ns, status.st_ino


def _is_stale(identity: _Identity) -> bool:
    # One dated in the future was left before the clock was put back.
    return abs(time.time() - identity[0] / 1e9) > STALE_SECONDS
