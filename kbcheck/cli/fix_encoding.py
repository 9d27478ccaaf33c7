"""`kbcheck --fix --encoding NAME`."""

from __future__ import annotations

import argparse
import sys

from kbcheck.cli import fix
from kbcheck.cli.arguments import FAILED, PASSED
from kbcheck.cli.fix_output import unless_refused
from kbcheck.linting.request import LintRequest
from kbcheck.report.fixes.patch import show_patch
from kbcheck.report.terminal import Terminal
from kbcheck.suggest.edit.encoding import Converter


def run(arguments: argparse.Namespace, request: LintRequest) -> int:
    converter = Converter(arguments.encoding, writes=not arguments.diff)
    converter.convert(request.paths, request.source)
    if arguments.diff:
        show_patch(Terminal(), converter.changes)
        return unless_refused(FAILED if converter.changes else PASSED, converter.refusals)
    is_for_people = arguments.format in ("text", "concise")
    Terminal(sys.stdout if is_for_people else sys.stderr).show(
        f"{change.path}: {step}" for change in converter.changes for _, step in change.steps
    )
    if converter.refusals:
        return unless_refused(FAILED, converter.refusals)
    return fix.run(arguments, request)
