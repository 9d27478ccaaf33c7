"""Gold rows and misses."""

import re
import shutil
import subprocess

import pytest

from tests.fix.fleets import (
    PROSE,
    fleet,
    reasons,
    steps,
    suggested,
    top_of,
)
from tests.support import note, write


def test_a_failing_row_gets_its_topic_before_its_verb(cli, tmp_path):
    write(
        tmp_path, {**fleet(a=note("oven", pad=12)), "gold.tsv": "where do we keep the extinguisher\ta.md\n"}
    )
    assert steps(suggested(cli, cwd=tmp_path), "gold") == [(None, "extinguisher")]


def test_what_would_fail_the_gate_is_offered_only_as_a_trade(cli, repo):
    gold = "restore a backup\ta.md\nnightly backup\ta.md\nbackup singer\t-\n"
    repo.commit({**fleet(a=note("the backup", pad=12)), "gold.tsv": gold})
    assert ("the backup", "backup") not in steps(suggested(cli, cwd=repo), "W07")
    traded = suggested(cli, "--allow-trades", "--select", "W07")
    assert steps(traded, "W07") == [("the backup", "backup")]
    effect = traded["suggestions"][0]["effect"]
    assert (effect["gained"], effect["regressions"]) == (2, [{"kind": "baited", "question": "backup singer"}])
    cli("--fix-suggest", "--apply")
    assert cli("gate").code == 0


def test_a_key_that_draws_off_topic_questions_is_offered_for_removal(cli, tmp_path):
    gold = "weather today\t-\nweather in lisbon\t-\nespresso\ta.md\n"
    write(tmp_path, {**fleet(a=note("espresso", "weather", pad=12)), "gold.tsv": gold})
    assert steps(suggested(cli, cwd=tmp_path), "stray-key") == [("weather", None)]


def test_a_miss_gets_an_alias_that_git_applies_and_stays_out_of_ci(cli, repo, monkeypatch):
    repo.commit({**fleet(a=note("rollback", pad=12)), ".gitignore": "kb-misses.txt\n"})
    repo.write({"kb-misses.txt": "# misses\n   5 2026-01-01 2026-01-02 secret rollbac plan\n"})
    assert steps(suggested(cli, cwd=repo), "miss") == [(None, "rollbac = rollback")]
    assert "rollbac " not in cli("--fix-suggest", "--format", "sarif").out
    with monkeypatch.context() as patch:
        patch.setenv("CI", "true")
        assert cli("--fix-suggest").out.startswith("Nothing to suggest")
    subprocess.run(["git", "apply"], input=cli("--fix-suggest", "--diff").out.encode(), check=True)
    assert (repo.path / "kb-aliases.txt").read_text() == "rollbac = rollback\n"
    assert suggested(cli)["suggestions"] == []


def test_misses_come_most_frequent_first_and_only_a_slip_or_a_form_is_a_neighbour(cli, tmp_path):
    misses = [(9, "refunds please"), (5, "termometo avariado"), (3, "bitten by a dog"), (2, "espressos")]
    log = "".join(f"{times} 2026-01-01 2026-01-02 {question}\n" for times, question in misses)
    notes = fleet(a=note("espresso", "bitter", pad=12), z=note("refund", "termómetro", pad=12))
    shown = cli("--fix-suggest", cwd=write(tmp_path, {**notes, "kb-misses.txt": log})).out
    assert re.findall(r"\+ `(.+)`", shown) == ["refunds", "termometo = termometro", "espressos = espresso"]


def test_one_row_is_too_little_to_remove_a_key_that_works(cli, tmp_path):
    notes = fleet(
        a=note("espresso", "weather", title="Espresso bar", pad=12),
        espresso=note("espresso", title="Espresso", pad=12),
    )
    result = suggested(cli, cwd=write(tmp_path, {**notes, "gold.tsv": "weather today\t-\n"}))
    assert result["suggestions"] == []
    assert "two or more gold questions" in reasons(result)["K04", "espresso"]


def test_chatter_earns_no_key_and_a_frequent_miss_is_given_its_reason(cli, tmp_path):
    asked = ("thanks that worked", "parking permit for a scooter", "the collar is stuck")
    log = "".join(f"9 2026-01-01 2026-01-02 {question}\n" for question in asked)
    notes = fleet(a=note("espresso", pad=30, body=f"{PROSE} Thanks to Ana, that worked."))
    result = suggested(cli, cwd=write(tmp_path, {**notes, "kb-misses.txt": log}))
    assert steps(result, "miss") == [(None, "collar")]
    assert "rare enough" in reasons(result)["miss", asked[0]]
    assert "a note of its own" in reasons(result)["miss", asked[1]]


def test_a_real_base_gains_on_unseen_rows_and_passes_the_gate(cli, clinc150, repo, tmp_path_factory):
    def right():
        questions = cli("eval", unseen, ".", "--format", "json").json["questions"]
        return sum(one["keyword_top"] in one["expected"] for one in questions)

    shutil.copytree(clinc150 / "travel", repo.path / "travel")
    rows = [row for row in (clinc150 / "gold.tsv").read_text("utf-8").splitlines(True) if "\ttravel/" in row]
    unseen = write(tmp_path_factory.mktemp("rows"), {"unseen.tsv": "".join(rows[1::2])}) / "unseen.tsv"
    repo.commit({"gold.tsv": "".join(rows[::2])})
    cli("--help", cwd=repo)
    before, result = right(), suggested(cli, "--apply")
    assert result["fleets"][0]["kept_back"]["rows"] > 0
    assert all(one["effect"]["gained"] >= one["effect"]["lost"] for one in result["suggestions"])
    assert right() > before
    assert cli("gate").code == 0


@pytest.mark.parametrize("slip", ["wiregaurd", "wirguard", "wiregard", "wireguadr", "wirreguard"])
def test_a_slip_anywhere_after_the_start_of_a_key_gets_an_alias(cli, tmp_path, slip):
    log = f"3 2026-01-01 2026-01-02 {slip}\n"
    write(tmp_path, {**fleet(a=note("wireguard", pad=12)), "kb-misses.txt": log})
    shown = cli("--fix-suggest", cwd=tmp_path).out
    assert f"+ `{slip} = wireguard`" in shown
    assert f'a.md for "{slip}"' in shown
    assert "no measured answer changes" not in shown


def test_a_gold_row_that_stays_wrong_is_given_its_reason(cli, tmp_path):
    gold = "how do I do it\ta.md\nweather in frankfurt\t-\nespresso\ta.md\n"
    write(tmp_path, {**fleet(a=note("espresso", "frankfurt", pad=12)), "gold.tsv": gold})
    why = {
        row: reason
        for (topic, row), reason in reasons(suggested(cli, cwd=tmp_path)).items()
        if topic == "gold"
    }
    assert why.keys() == {"how do I do it", "weather in frankfurt"}
    assert "everyday" in why["how do I do it"]
    assert "two or more gold questions" in why["weather in frankfurt"]
    assert "No suggestion for 2 failing gold questions" in cli("--fix-suggest").out


def test_every_miss_gets_a_suggestion_or_a_reason(cli, tmp_path):
    asked = ("espresso beans", "the collar", "a gasket", "zeppelin", "how so")
    log = "".join(f"1 2026-01-01 2026-01-02 {question}\n" for question in asked)
    notes = fleet(
        a=note("espresso", pad=30, body=f"{PROSE} A gasket."), b=note("jug", pad=30, body="A gasket.")
    )
    result = suggested(cli, cwd=write(tmp_path, {**notes, "kb-misses.txt": log}))
    why = {question: reason for (topic, question), reason in reasons(result).items() if topic == "miss"}
    assert steps(result, "miss") == [(None, "collar")]
    assert why.keys() == set(asked) - {"the collar"}
    assert "a.md now" in why["espresso beans"]
    assert "several notes" in why["a gasket"]


def test_a_miss_is_called_answered_only_if_it_is(cli, tmp_path):
    body = "Layer manure with straw and cardboard. If the heap smells, add more straw."
    notes = fleet(a=note("adding straw and cardboard layers", pad=12, body=body), b=note("jug", pad=30))
    write(tmp_path, {**notes, "kb-misses.txt": "1 2026-01-01 2026-01-02 straw\n"})
    assert "name no path" in reasons(suggested(cli, "b.md", cwd=tmp_path))["miss", "straw"]
    assert "a.md with these suggestions" in reasons(suggested(cli, "--apply"))["miss", "straw"]
    assert top_of(cli, "straw") == "a.md"
