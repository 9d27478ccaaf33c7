"""Every rule, the ways that people name one, and its page."""

from __future__ import annotations

import os
from typing import NamedTuple

from kbcheck.files.disk import read_file
from kbcheck.files.shipped import shipped_path
from kbcheck.linting.finding import ERROR, INFO, WARNING
from kbcheck.linting.rule import ALIASES, GOLD, PRIVATE, SUPPRESSIONS, Rule

# Where two could speak about one key, the earlier, more specific one does.
RULES = (
    Rule("K11", "unreadable-note", ERROR),
    Rule("K03", "unread-keys", ERROR),
    Rule("E02", "no-search-line", ERROR),
    Rule("W06", "thin-keyword-line", WARNING),
    Rule("W07", "unsearchable-key", WARNING),
    Rule("K02", "stopword-collapse", WARNING),
    Rule("K01", "duplicate-key", WARNING),
    Rule("K09", "gold-leak", INFO),
    Rule("K05", "weak-key", INFO),
    Rule("K04", "contested-key", INFO),
    Rule("K06", "incomplete-header", INFO),
    Rule("E01", "broken-link", ERROR),
    Rule("W01", "ambiguous-link", WARNING),
    Rule("E04", "illegal-front-matter", ERROR),
    Rule("W03", "long-dash", WARNING, is_default=False),
    Rule("W04", "ungraded-source", WARNING, is_default=False),
    Rule("W05", "missing-provenance", WARNING, is_default=False),
    Rule("K10", "unused-suppression", WARNING, SUPPRESSIONS),
    Rule("K07", "bad-alias", WARNING, ALIASES),
    Rule("K08", "bad-gold-row", ERROR, GOLD),
    Rule("W08", "private-not-ignored", WARNING, PRIVATE),
)


EVERY_RULE = "ALL"

_BY_NAME = {name.upper(): rule for rule in RULES for name in (rule.code, rule.name)}


def rule_named(written: str) -> Rule | None:
    """By code or name, in any letter case."""
    return _BY_NAME.get(written.upper().replace("_", "-"))


def rules_named(written: str) -> list[Rule]:
    """By code, name, code prefix or `ALL`."""
    if rule := rule_named(written):
        return [rule]
    prefix = written.upper()
    return [rule for rule in RULES if prefix == EVERY_RULE or (prefix and rule.code.startswith(prefix))]


def describe_unknown_rule(written: str) -> str:
    from kbcheck.spelling import nearest

    slip = written.upper().replace("O", "0")
    meant = rule_named(slip) or rule_named(f"{slip[:1]}{slip[1:].lstrip('0').zfill(2)}")
    near = meant.code if meant else nearest(written, [name for rule in RULES for name in rule[:2]])
    hint = f"did you mean `{near}`?" if near else "`kbcheck explain` lists them"
    return f"`{written}` names no rule; {hint}"


class Page(NamedTuple):
    text: str  # Markdown
    summary: str
    why: str


def read_page(rule: Rule) -> Page:
    folder = shipped_path("rule_pages", "rules")
    text = read_file(os.path.join(folder, f"{rule.code}.md")).decode().replace("\r\n", "\n")
    _title, summary, _ = text.split("\n\n", 2)
    why = text.partition("\n## Why\n\n")[2].partition("\n\n")[0]
    return Page(text, " ".join(summary.split()), " ".join(why.split()))
