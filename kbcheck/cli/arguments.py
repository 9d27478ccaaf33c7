"""What the commands share: exit codes and common flags."""

from __future__ import annotations

from typing import TYPE_CHECKING

from kbcheck.fleet.workspace import Workspace

if TYPE_CHECKING:
    import argparse

from kbcheck.errors import PASSED, FAILED, COULD_NOT_RUN


def add_fleet_flags(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--all", action="store_true", help="also read private folders, and files that git ignores"
    )
    parser.add_argument("--config", metavar="FILE", help="use this file in place of .kbcheck.yaml")
    parser.add_argument("--no-cache", action="store_true", help="neither read nor write the cache")


def add_strict_flag(parser: argparse.ArgumentParser) -> None:
    help_text = "also fail on drift: losses that the author could not have helped"
    parser.add_argument("--strict", action="store_true", help=help_text)


def open_workspace(near: str, arguments: argparse.Namespace) -> Workspace:
    return Workspace(
        near, include_private=arguments.all, use_cache=not arguments.no_cache, config=arguments.config
    )


def positive(text: str) -> int:
    import argparse

    if not text.isascii() or not text.isdigit() or not 0 < int(text[:12]) <= 1_000_000:
        raise argparse.ArgumentTypeError(f"expected a whole number from 1 to 1000000, not `{text}`")
    return int(text)
