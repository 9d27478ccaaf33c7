"""Every rule, the ways that people name one, and its page."""

import os
from typing import NamedTuple

from kbcheck.files.disk import read_file
from kbcheck.files.paths import shipped_path
from kbcheck.linting.rule import Rule
from kbcheck.linting.rules import conventions, keys, links, private, questions, unread
from kbcheck.spelling import nearest

# Where two could speak about one key, the earlier, more specific one does.
RULES = (
    unread.unreadable_note,
    unread.unread_keys,
    keys.no_search_line,
    keys.thin_keyword_line,
    keys.untyped_mark,
    keys.unsearchable_key,
    keys.stopword_collapse,
    keys.duplicate_key,
    questions.gold_leak,
    keys.unspaced_key,
    keys.weak_key,
    keys.contested_key,
    keys.incomplete_header,
    links.broken_link,
    links.ambiguous_link,
    links.broken_markdown_link,
    conventions.illegal_front_matter,
    conventions.long_dash,
    conventions.ungraded_source,
    conventions.missing_provenance,
    conventions.unused_suppression,
    questions.bad_alias,
    unread.unread_file,
    questions.bad_gold_row,
    private.private_not_ignored,
)

EVERY_RULE = "ALL"

_BY_NAME = {name.upper(): rule for rule in RULES for name in (rule.code, rule.name)}


def rule_named(written: str) -> Rule | None:
    """Return the rule with this code or name, in any letter case."""
    return _BY_NAME.get(written.upper().replace("_", "-"))


def rules_named(written: str) -> list[Rule]:
    """Return the rules that a code, a name, a code prefix or `ALL` stands for."""
    if rule := rule_named(written):
        return [rule]
    prefix = written.upper()
    return [rule for rule in RULES if prefix == EVERY_RULE or (prefix and rule.code.startswith(prefix))]


def describe_unknown_rule(written: str) -> str:
    return f"`{written}` names no rule; {hint_at_rule(written)}"


def hint_at_rule(written: str) -> str:
    slip = written.upper().replace("O", "0")
    meant = rule_named(slip) or rule_named(f"{slip[:1]}{slip[1:].lstrip('0').zfill(2)}")
    names = [name for rule in RULES for name in (rule.code, rule.name)]
    near = meant.code if meant else nearest(written, names)
    return f"did you mean `{near}`?" if near else "`kbcheck explain` lists the rules"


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
