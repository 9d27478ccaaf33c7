"""From the ways people name rules to the rules."""

from __future__ import annotations

from kbcheck.linting.rule import Rule
from kbcheck.linting.rules import RULES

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
