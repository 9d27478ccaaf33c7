"""The errors that mean a job could not be done, and the exit codes."""

import re
import sys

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


def install_hint(extra: str) -> str:
    """It names the extra's libraries, and not kbcheck, which no package index has."""
    from importlib import metadata

    try:
        required = metadata.requires("kbcheck") or []
    except metadata.PackageNotFoundError:
        required = []
    marked = (requirement.partition(";") for requirement in required)
    libraries = [name.strip() for name, _, marker in marked if re.search(f"extra == .{extra}.$", marker)]
    return " ".join([_installer(), *(f'"{name}"' for name in libraries or [f".[{extra}]"])])


def _installer() -> str:
    """An environment that uv made has no pip."""
    from importlib.util import find_spec
    from shutil import which

    python = f'"{sys.executable}"' if " " in sys.executable else sys.executable
    if find_spec("pip"):
        return f"{python} -m pip install"
    if which("uv"):
        return f"uv pip install --python {python}"
    return f"{python} -m ensurepip && {python} -m pip install"
