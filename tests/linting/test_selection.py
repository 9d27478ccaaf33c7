import pytest

from tests.findings import by_file, codes
from tests.support import note

# W06, W07, K01 and E01; K06 as info; W03 in the house style.
FILES = {"shop/a.md": note("dns", "dns", "how to", body="[[gone]] — there")}


@pytest.mark.parametrize(
    ("config", "flags", "expected"),
    [
        ("", "", "E01 K01 W06 W07"),
        ("", "--info", "E01 K01 K06 W06 W07"),
        ("", "--select W07,broken-link", "E01 W07"),
        ("", "--select W --ignore W06 --info", "W03 W07"),
        ("", "--extend-select K06 --ignore W --ignore E", "K01 K06"),
        ("select: [W07]", "", "W07"),
        ("select: [W07]", "--select K01", "K01"),
        ("select: [W07]", "--info", "K06 W07"),
        ("ignore: [W06, K06]", "--info", "E01 K01 W07"),
        ("ignore: [W06]", "--select W06", "W06"),
        ("rules: {W06: off, K06: warning, W03: error}", "", "E01 K01 K06 W03 W07"),
        ("rules: {W06: info}", "", "E01 K01 W07"),
        ("rules: {W06: {minimum: 1}}", "", "E01 K01 W07"),
        (
            "overrides: [{paths: [shop/], ignore: [W]}, {paths: [a.md], extend-select: [W07]}]",
            "",
            "E01 K01 W07",
        ),
        ("overrides: [{paths: [a.md], ignore: [W07], extend-select: [K06]}]", "--select W06,W07", "W06"),
        ("overrides: [{paths: [b.md], select: [W07]}]", "", "E01 K01 W06 W07"),
        ("exclude: [a.md]", "shop/a.md", ""),
    ],
)
def test_which_rules_run(lint, config, flags, expected):
    assert sorted(codes(lint({**FILES, ".kbcheck.yaml": config}, *flags.split()))) == expected.split()


@pytest.mark.parametrize(
    ("config", "flags", "code"),
    [
        ("", "--select W07", 1),
        ("", "--select W07 --fail-on error", 0),
        ("fail-on: error", "--select W07", 0),
        ("fail-on: error\nrules: {W07: error}", "--select W07", 1),
        ("fail-on: never", "--fail-on warning", 1),
        ("", "--fail-on never", 0),
        ("", "--select K06", 0),
    ],
)
def test_what_fails_a_run(context, cli, config, flags, code):
    context.write({**FILES, ".kbcheck.yaml": config})
    done = cli(*flags.split(), cwd=context.path)
    assert (done.code, "shop/a.md:" in done.out) == (code, True)


@pytest.mark.parametrize(
    ("config", "says"),
    [
        ("ignore:\n  - W06\n  - WO7\n", ".kbcheck.yaml:3: `WO7` names no rule; did you mean `W07`?"),
        (
            "\nrules:\n  thin-keyword-lines: off\n",
            ":3: `thin-keyword-lines` names no rule; did you mean `thin-",
        ),
        ("rules:\n  W06:\n    minimun: 3\n", ":3: W06 has no option `minimun`; did you mean `minimum`?"),
        ("rules:\n  W06:\n    minimum: few\n", ":3: `minimum` of W06 must be a whole number"),
        ("overrides:\n  - paths: [none]\n    select: [Z1]\n", ":3: `Z1` names no rule"),
    ],
)
def test_a_wrong_name_in_the_config_is_placed(context, cli, config, says):
    context.write({**FILES, ".kbcheck.yaml": config})
    done = cli(cwd=context.path)
    assert done.code == 2
    assert says in done.err


def test_a_wrong_name_in_a_flag(context, cli):
    done = cli("--ignore", "W7", cwd=context.path)
    assert done.code == 2
    assert "--ignore: `W7` names no rule; did you mean `W07`?" in done.err


def test_an_excluded_note_stays_in_the_index(lint):
    files = {
        "shop/a.md": note("long term plan"),
        "shop/b.md": note("short term plan"),
        ".kbcheck.yaml": "exclude: b.md",
    }
    assert by_file(lint(files, "--select", "K02")) == [("shop/a.md", "K02")]
