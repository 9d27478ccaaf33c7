import pytest

from tests.findings import codes, places
from tests.support import note

A = "shop/a.md"


def with_comment(comment, *keys):
    return {A: note(*keys, pad=12).replace("**Search", f"<!-- kbcheck-{comment} -->\n**Search")}


@pytest.mark.parametrize(
    ("comment", "left"),
    [
        ("disable-file W07", []),
        ("disable-next-line unsearchable-key -- they are names", []),
        ('disable-key w07 "HOW TO"', ["C#"]),
    ],
)
def test_each_form_silences_what_it_covers(lint, comment, left):
    assert [item["key"] for item in lint(with_comment(comment, "how to", "C#"))] == left


def test_a_silenced_key_does_not_fall_to_the_next_rule(lint):
    assert lint(with_comment("disable-file K02", "long term plan", "short term plan")) == []


@pytest.mark.parametrize(
    ("comment", "says"),
    [
        ("disable-file K01", "no K01 to silence in this note"),
        ("disable-next-line E01", "no E01 to silence on line 4"),
        ('disable-key W07 "dns"', "for `dns`"),
        ("disable-file W70", "`W70` names no rule"),
        ("disable-file", "names no rule"),
    ],
)
def test_a_comment_that_does_nothing_is_reported(lint, comment, says):
    (found,) = lint(with_comment(comment, "dns"))
    assert (found["code"], found["line"]) == ("K10", 3)
    assert says in found["message"]


def test_a_comment_for_a_rule_that_did_not_run_is_left_alone(lint):
    assert lint(with_comment("disable-file K04, W03", "dns")) == []
    assert places(lint({}, "--extend-select", "W03")) == [("K10", 3, 32, 35)]
    assert lint(with_comment("disable-file W07", "dns"), "--select", "K10") == []


def test_unused_comments_can_be_allowed(lint):
    assert lint(with_comment("disable-file W07 K10", "dns")) == []


def test_a_link_is_silenced_by_its_target(lint):
    text = note("dns", pad=11, body='<!-- kbcheck-disable-key E01 "Planned" -->\n[[planned]] [[typo]]')
    assert places(lint({A: text})) == [("E01", 6, 13, 21)]


def test_a_comment_above_a_field_covers_its_list(lint):
    text = "---\n# kbcheck-disable-next-line W07\nkeywords:\n  - dns\n  - AI\n---\n"
    assert codes(lint({A: text, ".kbcheck.yaml": "keys-from: keywords\n"})) == ["W06"]


def test_a_comment_does_not_change_the_ranking(lint, cli):
    def score(files):
        lint({**files, "shop/b.md": note("mail")})
        return cli("route", "dns", "--json").json["confidence"]["keyword_score"]

    assert score(with_comment("disable-file W07 -- dns: why", "dns")) == score({A: note("dns", pad=12)})
