"""The errors that mean a job could not be done. The command line exits 2 on any of them."""

from __future__ import annotations

PASSED, FAILED, COULD_NOT_RUN = 0, 1, 2


class KbcheckError(Exception):
    """Its message is written for the user: what is wrong, where, and what to do."""


class UsageError(KbcheckError):
    """The arguments ask for something that cannot be done."""


class GitError(KbcheckError):
    """git is missing or failed, or a ref cannot be reached."""


class InputError(KbcheckError):
    """A file that the job depends on is faulty."""

    def __init__(self, path: str, line: int | None, reason: str, as_typed: bool = False) -> None:
        super().__init__(path, line, reason)
        self.path = path
        self.line = line
        self.reason = reason
        self.as_typed = as_typed  # the path starts where the user stands, not at a snapshot's root

    def __str__(self) -> str:
        where = self.path if self.line is None else f"{self.path}:{self.line}"
        return f"{where}: {self.reason}"


class ConfigError(InputError):
    """`.kbcheck.yaml`, `fleet.txt` or another settings file is faulty."""


class GoldError(InputError):
    """A gold file is missing, empty or malformed, or names a note that does not exist."""
