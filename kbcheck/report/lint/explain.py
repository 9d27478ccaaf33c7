"""The list of rules, and one rule's page."""

from __future__ import annotations

from collections.abc import Iterable, Iterator

from kbcheck.linting.registry import read_page
from kbcheck.linting.rule import Rule
from kbcheck.report.lint.concise import COLOURS
from kbcheck.report.terminal import DEFAULT_WIDTH, Line, Terminal


def rule_lines(rules: Iterable[Rule]) -> Iterator[Line]:
    rules = sorted(rules, key=lambda rule: rule.code)
    width = max(len(rule.name) for rule in rules)
    for rule in rules:
        level = (f"{rule.severity:<7}", COLOURS[rule.severity]) if rule.is_default else (f"{'off':<7}", "dim")
        yield [(rule.code, "bold"), f"  {rule.name:<{width}}  ", level, f"  {read_page(rule).summary}"]


def show_page(terminal: Terminal, rule: Rule) -> None:
    text = read_page(rule).text
    if not terminal.has_colour or not terminal.can_show(text + "•─"):
        terminal.show(text.splitlines())
        return
    from rich.console import Console
    from rich.markdown import Markdown

    console = Console(file=terminal.stream, force_terminal=True, width=min(terminal.width, DEFAULT_WIDTH))
    console.print(Markdown(text, code_theme="ansi_dark", hyperlinks=False))
