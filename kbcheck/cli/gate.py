"""`kbcheck gate [ROOT]`."""

from __future__ import annotations

import argparse

from kbcheck.cli.arguments import FAILED, PASSED, add_fleet_flags
from kbcheck.errors import UsageError
from kbcheck.gating.run import GateRequest, GateResult, run_gate
from kbcheck.report.terminal import Terminal, show_notices, track

_FORMATS = ("text", "json", "markdown", "github", "html")


def configure(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("root", metavar="ROOT", nargs="?", help="the fleet, or a directory of fleets (default: here)")
    add("--base", metavar="REF", help="compare with the merge base of REF (default: HEAD)")
    add("--head", metavar="REF", help="judge this commit, not the working tree")
    add("--staged", action="store_true", help="judge what is staged, not the working tree")
    add("--gold", metavar="FILE", action="append", default=[], help="use this gold file; may be repeated")
    add("--strict", action="store_true", help="fail on drift too")
    add("--accept", action="store_true", help="record the present regressions as a deliberate trade")
    add("--reason", metavar="TEXT", help="why the trade is worth it")
    add("--format", choices=_FORMATS, default="text", metavar="FORMAT", help=", ".join(_FORMATS))
    add("--verbose", action="store_true", help="list everything, with every score")
    add("--hook", action="store_true", help="run as pre-commit's hook")
    add_fleet_flags(parser)


def run(arguments: argparse.Namespace) -> int:
    if arguments.accept != (arguments.reason is not None):
        raise UsageError('--accept and --reason go together: --accept --reason "why the trade is worth it"')
    request = GateRequest(
        root=arguments.root,
        base=arguments.base,
        head=arguments.head,
        staged=arguments.staged,
        gold=tuple(arguments.gold),
        strict=arguments.strict,
        hook=arguments.hook,
        accept=arguments.reason,
        include_private=arguments.all,
        use_cache=not arguments.no_cache,
        config=arguments.config,
        quick=arguments.hook and arguments.format == "text" and not arguments.verbose,
    )
    result = run_gate(request, track)
    show_notices(result.notices)
    _show(Terminal(), result, arguments.format, arguments.verbose)
    return PASSED if result.passed else FAILED


def _show(terminal: Terminal, result: GateResult, form: str, verbose: bool) -> None:
    if form == "json":
        from kbcheck.report.gate.json import gate_json

        terminal.json(gate_json(result))
    elif form == "markdown":
        from kbcheck.report.gate.markdown import gate_markdown

        terminal.document(gate_markdown(result))
    elif form == "html":
        from kbcheck.report.gate.html import gate_html

        terminal.document(gate_html(result))
    else:
        from kbcheck.report.gate.text import show_gate

        if form == "github":
            from kbcheck.report.gate.github import gate_annotations

            terminal.document(gate_annotations(result))
        show_gate(terminal, result, verbose)
