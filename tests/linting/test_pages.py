import json
import re

import pytest

from kbcheck.linting.rules import RULES, read_page
from tests.findings import codes
from tests.support import PROJECT

each_rule = pytest.mark.parametrize("rule", RULES, ids=lambda rule: rule.code)


def example(rule, heading):
    section = read_page(rule).text.partition(f"\n## {heading}\n")[2].partition("\n## ")[0]
    return dict(re.findall(r"(?ms)^`([^`\n]+)`:\n\n```\w+\n(.*?)^```$", section))


@each_rule
def test_the_bad_example_fires_and_the_good_one_mends_it(rule, lint):
    assert set(codes(lint(example(rule, "Bad"), "--select", "ALL"))) >= {rule.code}
    assert rule.code not in codes(lint(example(rule, "Good"), "--select", "ALL"))


@each_rule
def test_the_page_agrees_with_the_rule(rule):
    page = read_page(rule)
    assert page.text.startswith(f"# {rule.code} {rule.name}\n")
    default = rule.severity if rule.is_default else "off"
    assert f"\nDefault: {default}" in page.text
    assert page.summary.endswith(".")
    assert page.why
    listed = re.findall(r"(?m)^\| `(\w+)` \| `([^`]+)` \|", page.text.partition("## Options")[2])
    assert listed == [(name, json.dumps(value)) for name, value in rule.options.items()]
    row = f"| [{rule.code}](../rules/{rule.code}.md) | `{rule.name}` | {default} | {page.summary} |"
    assert row in (PROJECT / "docs/linting.md").read_text(encoding="utf-8")
    prose = re.sub(r"(?s)```.*?```|`[^`]*`", "", page.text)
    links = re.findall(r"\]\(([^)#]+)", prose)
    assert all((PROJECT / "rules" / link).exists() for link in links)
    assert links[-1].endswith(rule.check.__module__.replace(".", "/") + ".py")


def test_every_page_is_a_rule():
    assert {path.stem for path in (PROJECT / "rules").glob("[A-Z][0-9]*.md")} == {rule.code for rule in RULES}


def test_explain_lists_the_rules_and_shows_a_page(cli):
    assert [line.split()[0] for line in cli("explain").out.splitlines()] == sorted(
        rule.code for rule in RULES
    )
    page = (PROJECT / "rules/W07.md").read_text(encoding="utf-8")
    assert cli("explain", "w07").out == cli("explain", "unsearchable-key").out == page


def test_explain_offers_the_nearest_rule(cli):
    done = cli("explain", "unsearchble-key")
    assert done.code == 2
    assert "did you mean `unsearchable-key`?" in done.err
