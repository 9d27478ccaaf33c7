"""The command that installs an optional extra."""

from __future__ import annotations

import re
import sys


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
