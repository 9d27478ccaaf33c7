import pytest

from kbcheck.fleet.config import parse_config
from kbcheck.fleet.settings import build_settings


def settings_of(text):
    return build_settings(parse_config(text.encode(), ".kbcheck.yaml"), ".kbcheck.yaml", "")


@pytest.mark.parametrize(
    ("gate", "probes"),
    [
        ("{}", "fail"),
        ("{probes: warn}", "warn"),
        ("{probes: off}", "off"),
        ("{takeovers: off}", "fail"),
        ("{takeovers: fail}", "fail"),
    ],
)
def test_probes_fail_unless_set_whatever_takeovers_says(gate, probes):
    assert settings_of(f"gate: {gate}").gate.probes == probes


def test_the_kinds_that_probes_find_have_allowances():
    allowed = settings_of("gate: {allow: {weakened: 2, stranded: 1}}").gate.allow
    assert allowed == {"weakened": 2, "stranded": 1}


def test_keys_can_come_from_a_nested_field():
    settings = settings_of("keys-from: [taxonomies.tags, x.keywords]")
    assert settings.reading.keys_from == ("taxonomies.tags", "x.keywords")


@pytest.mark.parametrize(
    ("text", "private"),
    [("", None), ("private: []", ()), ("private: diary/", ("diary",)), ("private: [a, b/c]", ("a", "b/c"))],
)
def test_private_folders(text, private):
    assert settings_of(text).private == private


def test_a_config_that_git_ignores_is_still_read(cafe, cli):
    cafe.git("rm", "-q", "--cached", ".kbcheck.yaml")
    cafe.write({".gitignore": ".*\n", ".kbcheck.yaml": "exlude: [drafts]\n"})
    run = cli(cwd=cafe)
    assert (run.code, "did you mean `exclude`" in run.err) == (2, True)
