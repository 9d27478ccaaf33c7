"""The flags that turn a lint run into a fixing run. The hook loads this module, so it imports little."""

from __future__ import annotations

import argparse


def add_fix_flags(parser: argparse.ArgumentParser) -> None:
    pass


def wants_fixes(arguments: argparse.Namespace) -> bool:
    return False


def run_fixes(arguments: argparse.Namespace) -> int:
    raise NotImplementedError
