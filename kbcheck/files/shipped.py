"""Files that stand at the top of the project, and that the wheel carries inside the package."""

from __future__ import annotations

import os

_PACKAGE = os.path.dirname(os.path.dirname(os.path.abspath(__file__)))


def shipped_path(in_package: str, in_checkout: str) -> str:
    installed = os.path.join(_PACKAGE, in_package)
    return installed if os.path.exists(installed) else os.path.join(os.path.dirname(_PACKAGE), in_checkout)
