"""Every rule, the ways that people name one, and its page."""

from __future__ import annotations

import os
from typing import NamedTuple

from kbcheck.files.disk import read_file
from kbcheck.files.paths import shipped_path
from kbcheck.linting.rule import ALIASES, ERROR, GOLD, INFO, PRIVATE, SUPPRESSIONS, UNREAD, WARNING, Rule
from kbcheck.linting.rules.conventions import (
    illegal_front_matter,
    long_dash,
    missing_provenance,
    ungraded_source,
    unused_suppression,
)
from kbcheck.linting.rules.header import (
    THIN_LINE_OPTIONS,
    incomplete_header,
    no_search_line,
    thin_keyword_line,
)
from kbcheck.linting.rules.keys import (
    contested_key,
    duplicate_key,
    stopword_collapse,
    unsearchable_key,
    unspaced_key,
    weak_key,
)
from kbcheck.linting.rules.links import ambiguous_link, broken_link, broken_markdown_link
from kbcheck.linting.rules.private import private_not_ignored
from kbcheck.linting.rules.questions import bad_alias, bad_gold_row, gold_leak
from kbcheck.linting.rules.unread import unread_file, unread_keys, unreadable_note

# Where two could speak about one key, the earlier, more specific one does.
RULES = (
    Rule(
        "K11",
        "unreadable-note",
        ERROR,
        unreadable_note,
        also_reads=ALIASES,
        overrides=("E02", "W06", "K06"),
    ),
    Rule("K03", "unread-keys", ERROR, unread_keys, overrides=("E02", "W06")),
    Rule(
        "E02",
        "no-search-line",
        ERROR,
        no_search_line,
    ),
    Rule(
        "W06",
        "thin-keyword-line",
        WARNING,
        thin_keyword_line,
        options=THIN_LINE_OPTIONS,
    ),
    Rule(
        "W07",
        "unsearchable-key",
        WARNING,
        unsearchable_key,
    ),
    Rule(
        "K02",
        "stopword-collapse",
        WARNING,
        stopword_collapse,
    ),
    Rule(
        "K01",
        "duplicate-key",
        WARNING,
        duplicate_key,
    ),
    Rule(
        "K09",
        "gold-leak",
        INFO,
        gold_leak,
    ),
    Rule(
        "K14",
        "unspaced-key",
        INFO,
        unspaced_key,
    ),
    Rule(
        "K05",
        "weak-key",
        INFO,
        weak_key,
    ),
    Rule(
        "K04",
        "contested-key",
        INFO,
        contested_key,
    ),
    Rule(
        "K06",
        "incomplete-header",
        INFO,
        incomplete_header,
    ),
    Rule(
        "E01",
        "broken-link",
        ERROR,
        broken_link,
    ),
    Rule(
        "W01",
        "ambiguous-link",
        WARNING,
        ambiguous_link,
    ),
    Rule(
        "K12",
        "broken-markdown-link",
        ERROR,
        broken_markdown_link,
        options={"urls": False, "built": ()},
        is_default=False,
    ),
    Rule(
        "E04",
        "illegal-front-matter",
        ERROR,
        illegal_front_matter,
    ),
    Rule("W03", "long-dash", WARNING, long_dash, is_default=False),
    Rule("W04", "ungraded-source", WARNING, ungraded_source, is_default=False),
    Rule(
        "W05",
        "missing-provenance",
        WARNING,
        missing_provenance,
        is_default=False,
    ),
    Rule(
        "K10",
        "unused-suppression",
        WARNING,
        unused_suppression,
        reads=SUPPRESSIONS,
    ),
    Rule("K07", "bad-alias", WARNING, bad_alias, reads=ALIASES),
    Rule("K13", "unread-file", WARNING, unread_file, reads=UNREAD),
    Rule("K08", "bad-gold-row", ERROR, bad_gold_row, reads=GOLD),
    Rule(
        "W08",
        "private-not-ignored",
        WARNING,
        private_not_ignored,
        reads=PRIVATE,
    ),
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
    return f"`{written}` names no rule; {hint_at_rule(written)}"


def hint_at_rule(written: str) -> str:
    from kbcheck.spelling import nearest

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
