"""Every rule, the ways that people name one, and its page."""

from __future__ import annotations

import os

from kbcheck.files.disk import read_file
from kbcheck.files.shipped import shipped_path
from kbcheck.linting import rules
from kbcheck.linting.finding import ERROR, INFO, WARNING
from kbcheck.linting.rule import ALIASES, GOLD, PRIVATE, SUPPRESSIONS, UNREAD, Rule
from kbcheck.named_tuple import NamedTuple

# The lambdas put off loading a rule's module until the rule runs.
# Where two could speak about one key, the earlier, more specific one does.
RULES = (
    Rule(
        "K11",
        "unreadable-note",
        ERROR,
        lambda: rules.unreadable_note.check,
        "K11.md",
        also_reads=ALIASES,
        overrides=("E02", "W06", "K06"),
    ),
    Rule("K03", "unread-keys", ERROR, lambda: rules.unread_keys.check, "K03.md", overrides=("E02", "W06")),
    Rule("E02", "no-search-line", ERROR, lambda: rules.no_search_line.check, "E02.md"),
    Rule(
        "W06",
        "thin-keyword-line",
        WARNING,
        lambda: rules.thin_keyword_line.check,
        "W06.md",
        options=rules.thin_keyword_line.OPTIONS,
    ),
    Rule("W07", "unsearchable-key", WARNING, lambda: rules.unsearchable_key.check, "W07.md"),
    Rule("K02", "stopword-collapse", WARNING, lambda: rules.stopword_collapse.check, "K02.md"),
    Rule("K01", "duplicate-key", WARNING, lambda: rules.duplicate_key.check, "K01.md"),
    Rule("K09", "gold-leak", INFO, lambda: rules.gold_leak.check, "K09.md"),
    Rule("K14", "unspaced-key", INFO, lambda: rules.unspaced_key.check, "K14.md"),
    Rule("K05", "weak-key", INFO, lambda: rules.weak_key.check, "K05.md"),
    Rule("K04", "contested-key", INFO, lambda: rules.contested_key.check, "K04.md"),
    Rule("K06", "incomplete-header", INFO, lambda: rules.incomplete_header.check, "K06.md"),
    Rule("E01", "broken-link", ERROR, lambda: rules.broken_link.check, "E01.md"),
    Rule("W01", "ambiguous-link", WARNING, lambda: rules.ambiguous_link.check, "W01.md"),
    Rule(
        "K12",
        "broken-markdown-link",
        ERROR,
        lambda: rules.broken_markdown_link.check,
        "K12.md",
        options={"urls": False, "built": ()},
        is_default=False,
    ),
    Rule("E04", "illegal-front-matter", ERROR, lambda: rules.illegal_front_matter.check, "E04.md"),
    Rule("W03", "long-dash", WARNING, lambda: rules.long_dash.check, "W03.md", is_default=False),
    Rule("W04", "ungraded-source", WARNING, lambda: rules.ungraded_source.check, "W04.md", is_default=False),
    Rule(
        "W05",
        "missing-provenance",
        WARNING,
        lambda: rules.missing_provenance.check,
        "W05.md",
        is_default=False,
    ),
    Rule(
        "K10",
        "unused-suppression",
        WARNING,
        lambda: rules.unused_suppression.check,
        "K10.md",
        reads=SUPPRESSIONS,
    ),
    Rule("K07", "bad-alias", WARNING, lambda: rules.bad_alias.check, "K07.md", reads=ALIASES),
    Rule("K13", "unread-file", WARNING, lambda: rules.unread_file.check, "K13.md", reads=UNREAD),
    Rule("K08", "bad-gold-row", ERROR, lambda: rules.bad_gold_row.check, "K08.md", reads=GOLD),
    Rule(
        "W08",
        "private-not-ignored",
        WARNING,
        lambda: rules.private_not_ignored.check,
        "W08.md",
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
    text = read_file(os.path.join(folder, rule.page)).decode().replace("\r\n", "\n")
    _title, summary, _ = text.split("\n\n", 2)
    why = text.partition("\n## Why\n\n")[2].partition("\n\n")[0]
    return Page(text, " ".join(summary.split()), " ".join(why.split()))
