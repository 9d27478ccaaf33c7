"""`kbcheck explain [CODE]`."""

from __future__ import annotations

import argparse

from kbcheck.cli.arguments import PASSED
from kbcheck.errors import UsageError
from kbcheck.linting.registry import EVERY_RULE, describe_unknown_rule, rule_named, rules_named
from kbcheck.report.lint.explain import rule_lines, show_page
from kbcheck.report.terminal import Terminal


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "rule",
        nargs="?",
        default=EVERY_RULE,
        metavar="CODE",
        help="a code or a name; with none, list the rules",
    )


def run(arguments: argparse.Namespace) -> int:
    if rule := rule_named(arguments.rule):
        show_page(Terminal(), rule)
    elif rules := rules_named(arguments.rule):
        Terminal().show(rule_lines(rules))
    else:
        raise UsageError(describe_unknown_rule(arguments.rule))
    return PASSED
