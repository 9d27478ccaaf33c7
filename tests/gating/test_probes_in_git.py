"""Findings about whole notes, as a user meets them: settings, records, formats and secrecy."""

import pytest

import kbcheck
from tests.gating.edits import CONFIG, GOLD, GRINDER, OVEN, add_keys
from tests.gating.test_probes import FILES, body_of, keys_of, with_keys
from tests.support import note

CUT = {OVEN: with_keys(OVEN, keys_of(OVEN)[:8])}
FORMATS = ("text", "json", "markdown", "github", "html")


@pytest.fixture
def goldless(cafe, monkeypatch):
    monkeypatch.delenv("CI", raising=False)
    monkeypatch.delenv("GITHUB_ACTIONS", raising=False)
    cafe.commit({GOLD: None, CONFIG: None})
    return cafe


def notes(report, section):
    return [(item["kind"], item["note"]) for item in report[section]]


@pytest.mark.parametrize(
    ("setting", "failing", "warning"),
    [
        ("probes: fail", 1, 0),
        ("probes: warn", 0, 1),
        ("probes: off", 0, 0),
        ("takeovers: off", 1, 0),
        ("allow: {weakened: 1}", 0, 0),
    ],
)
def test_the_setting_from_before_the_change_decides(goldless, gate, setting, failing, warning):
    goldless.commit({CONFIG: f"gate: {{{setting}}}"})
    goldless.write({**CUT, CONFIG: "gate: {probes: off}"})
    report = gate(goldless)
    assert notes(report, "regressions") == [("weakened", OVEN)] * failing
    assert notes(report, "warnings") == [("weakened", OVEN)] * warning


def test_a_hook_that_passes_prints_one_line(goldless, cli):
    add_keys(goldless, OVEN, "technician")
    goldless.stage()
    assert cli("gate", "--hook", cwd=goldless).out == (
        "Gate passed: 1 note easier to find "
        "(no gold, so judged by probes alone; HEAD against what is staged).\n"
    )


def test_an_accepted_loss_holds_for_the_branch_and_no_longer(goldless, gate):
    base = goldless.git("rev-parse", "HEAD").strip()
    goldless.write(CUT)
    (record,) = gate(goldless, "--accept", "--reason", "fewer keys")["records"]
    assert f'kind: weakened\n    note: "{OVEN}"' in (goldless.path / record).read_text()
    goldless.commit()
    renamed = "kitchen/tools/the-oven.md"
    goldless.commit({OVEN: None, renamed: CUT[OVEN]})
    goldless.commit({renamed: CUT[OVEN].replace("`aquecer`, ", "")})
    assert gate(goldless, "--base", base)["passed"]
    goldless.write({renamed: with_keys(OVEN, ["forno"])})
    assert notes(gate(goldless), "regressions") == [("weakened", renamed)]


def test_every_format_names_the_note_and_the_forgotten_keys(goldless, cli):
    goldless.write({OVEN: None, GRINDER: FILES[GRINDER] + body_of(OVEN)})
    for form in FORMATS:
        done = cli("gate", "--format", form, cwd=goldless)
        assert done.code == 1
        assert all(text in done.out for text in ("stranded", OVEN, GRINDER, "circuit breaker")), form
    assert f"::error file={GRINDER},line=3," in cli("gate", "--format", "github").out
    assert f"`{OVEN}`: its text moved to `{GRINDER}`" in cli("gate", "--format", "markdown").out
    report = kbcheck.gate()
    assert (report.compared_nothing, report.regressions[0].note) == (None, OVEN)
    assert "circuit breaker" in report.regressions[0].keys
    assert ("left", OVEN) in [(changed.change, changed.note) for changed in report.notes]


def test_text_names_files_and_only_the_keys_that_are_missing(repo, cli):
    repo.commit({"oven.md": FILES[OVEN], "grinder.md": FILES[GRINDER], "agent.txt": "name = cafe"})
    merged = with_keys(GRINDER, keys_of(GRINDER) + keys_of(OVEN)[:2]) + body_of(OVEN)
    repo.write({"oven.md": None, "grinder.md": merged})
    out = cli("gate", cwd=repo).out
    assert "stranded: text of oven.md moved to grinder.md" in out
    assert "= Add these keys to grinder.md." in out
    assert "`preheat`" in out
    assert not any(text in out for text in ("cafe/", "`oven`,", "`forno`,"))


def test_a_hostile_key_stays_text(goldless, cli):
    hostile = ["<script>alert(1)</script> aa", "bb | cc @everyone", "dd\x1b[31m ee"]
    goldless.commit({OVEN: with_keys(OVEN, hostile + keys_of(OVEN))})
    goldless.write(CUT)
    assert "\x1b" not in cli("gate", cwd=goldless).out
    assert "<script>alert" not in cli("gate", "--format", "html").out
    summary = cli("gate", "--format", "markdown").out
    assert "everyone" in summary
    assert not any(text in summary for text in ("<script>", "bb | cc", "@everyone"))


@pytest.mark.parametrize("secrecy", ["private", "filtered"])
def test_a_secret_notes_words_stay_on_the_authors_screen(goldless, cli, monkeypatch, secrecy):
    if secrecy == "private":
        goldless.write({"kitchen/agent.txt": FILES["kitchen/agent.txt"] + "private = tools\n"})
    else:
        for step in ("clean", "smudge"):
            goldless.git("config", f"filter.crypt.{step}", "cat")
        goldless.write({".gitattributes": f"{OVEN} filter=crypt\n"})
    goldless.commit()
    goldless.write({**CUT, "bar/knowledge/x.md": "# Preheat\n\n**Search for:** `preheat`\n"})
    words = ("circuit breaker", "luvas", "mitts")
    assert all(word in cli("gate", "--all", cwd=goldless).out for word in words)
    shared = [cli("gate", "--all", "--format", form).out for form in FORMATS[1:]]
    monkeypatch.setenv("CI", "true")
    shared += [cli("gate", "--all", "--verbose").out, repr(kbcheck.gate(include_private=True))]
    assert all("weakened" in text for text in shared)
    assert cli("gate", "--all", "--accept", "--reason", "meant").code == 0
    shared += [path.read_text() for path in (goldless.path / ".kbcheck-accepted").iterdir()]
    assert [word for word in words for text in shared if word in text] == []
    assert cli("gate", "--all").code == 0


def test_a_stale_note_is_refused_until_it_is_accepted(goldless, gate):
    goldless.write({OVEN: FILES[OVEN].replace(body_of(OVEN), "\nWater the plants on Fridays.\n")})
    assert notes(gate(goldless), "regressions") == [("stale", OVEN)]
    gate(goldless, "--accept", "--reason", "rewritten next week")
    report = gate(goldless)
    assert (report["passed"], notes(report, "excused")) == (True, [("stale", OVEN)])


def test_the_summary_counts_the_notes_that_were_taken_from(goldless, cli):
    keys = ("tray", "shifts", "gluten", "preheat", "oven", "rota", "allergens")
    goldless.write({"office/faq.md": note(*keys, title="Frequent questions")})
    assert "Gate failed: 3 notes weakened by another note (" in cli("gate", cwd=goldless).out


@pytest.mark.parametrize(
    ("added", "section", "percent"),
    [([], "regressions", 21), (["programme", "breaker", "baking", "roasting"], "warnings", 14)],
)
def test_the_worked_example_in_the_manual(goldless, gate, added, section, percent):
    kept = [key for key in keys_of(OVEN) if key not in ("tray", "mitts", "thermostat", "timer")]
    goldless.write({OVEN: with_keys(OVEN, kept + added)})
    assert [round(100 * loss["loss"]) for loss in gate(goldless)[section]] == [percent]
