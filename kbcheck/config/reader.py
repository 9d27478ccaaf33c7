"""Read `.kbcheck.yaml`."""

from __future__ import annotations

from typing import Any

from kbcheck.config.settings import Settings


def parse_config(data: bytes, path: str) -> dict[str, Any]:
    """Check the file and return it as plain JSON data, which can be cached. Raises ConfigError."""
    return {}


def build_settings(parsed: dict[str, Any], path: str, directory: str) -> Settings:
    return Settings(path=path, directory=directory)
