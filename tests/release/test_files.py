"""The files in `data/` are from releases 0.1.0 and 0.2.0. Each must still open whole and have its effect."""

import shutil
from pathlib import PurePath

import pytest
from ruamel.yaml import YAML

from tests.release.shop import (
    BRAKES,
    CHAINS,
    CONFIG,
    DATA,
    REFUNDS,
    RENTALS,
    lose_two_questions,
    take_over_a_key,
)

LOG = "kb/kb-misses.txt"
MISSES = {"sproket": 2, "alcohol": 1, "onde fica a estação": 1, "sprockets": 1}
FINDINGS = [
    ("chains", "E01", "warning"),  # rules
    ("chains", "K01", "warning"),
    ("chains", "W07", "warning"),
    ("hours", "W07", "warning"),  # stopwords.add
    ("hours", "W07", "warning"),  # stopwords.replace
    ("rentals", "W03", "warning"),  # extend-select; and no W07 for `long`, by stopwords.remove
    ("tyres", "W06", "error"),  # the only line under the minimum, since `exclude` hides lamps
    ("wheels", "E01", "warning"),  # overrides, which drop W03 and W06 here
    ("wheels", "K01", "error"),
    ("wheels", "W07", "warning"),
]


def install(shop, name, path):
    shop.write({path: (DATA / name).read_bytes()})


def found(run):
    return sorted(
        (PurePath(each["path"]).stem, each["code"], each["severity"]) for each in run.json["findings"]
    )


def kinds(run, field):
    return sorted(each["kind"] for each in run.json[field])


def test_the_baseline_hides_its_findings_and_no_others(cli, shop):
    install(shop, "baseline.json", "known-findings.json")
    run = cli("--format=json")
    assert (run.code, found(run), run.json["baselined"]) == (0, [], len(FINDINGS))
    shop.replace("kb/garage/knowledge/tyres.md", ", `valve`", "")
    assert found(cli("--format=json")) == [("tyres", "W06", "error")]


@pytest.mark.parametrize(("old", "new"), [("# Chains", "# Links"), ("`rust`", "`rusty`")])
def test_the_baseline_follows_a_renamed_note_by_its_keys_or_its_title(cli, shop, old, new):
    install(shop, "baseline.json", "known-findings.json")
    shop.replace(CHAINS, old, new)
    shop.git("mv", CHAINS, "kb/garage/knowledge/links.md")
    assert found(cli("--format=json")) == []


def test_the_acceptance_record_excuses_its_regressions(cli, shop):
    lose_two_questions(shop)
    assert cli("gate").code == 1
    install(
        shop, "acceptance.yaml", ".kbcheck-accepted/these-words-have-a-new-home-the-counter-b8cef3ef.yaml"
    )
    run = cli("gate", "--format=json")
    reason = "these words have a new home: the “counter” sheet"
    assert run.code == 0
    assert {each["question"]: (each["excuse"], each["reason"]) for each in run.json["excused"]} == {
        "is my voucher valid": ("accepted", reason),
        "why that squeal": ("accepted", reason),
    }


def test_the_record_of_version_2_excuses_its_note(cli, shop):
    shop.replace(CHAINS, "`chain`, `rust`, `sprocket`, `lubricant`, `chain`, `the`", "`misc`")
    assert cli("gate").code == 1
    install(shop, "acceptance-of-a-note.yaml", ".kbcheck-accepted/chains-are-no-longer-sold-bb8a79f8.yaml")
    run = cli("gate", "--format=json")
    (accepted,) = [each for each in run.json["excused"] if each["excuse"] == "accepted"]
    assert (run.code, accepted["kind"], accepted["reason"]) == (0, "weakened", "chains are no longer sold")


def test_the_miss_log_is_listed_and_counted_onto(cli, shop):
    def listed():
        return {each["question"]: each for each in cli("misses", "kb", "--json").json["misses"]}

    install(shop, "miss-log.txt", LOG)
    assert {question: each["count"] for question, each in listed().items()} == MISSES
    assert {(each["first"], each["last"]) for each in listed().values()} == {("2026-12-25", "2026-12-25")}
    cli("route", "sproket", "kb")
    assert {question: each["count"] for question, each in listed().items()} == {**MISSES, "sproket": 3}
    before = (DATA / "miss-log.txt").read_text(encoding="utf-8").splitlines()
    after = (shop.path / LOG).read_text(encoding="utf-8").splitlines()
    assert [line.split()[-1] for line in before if line not in after] == ["sproket"]


def test_the_config_chooses_the_files_the_rules_and_their_severity(cli, shop):
    shop.replace(RENTALS, "keywords:", "stage: nonsense\nkeywords:")  # E04, which is ignored
    shop.replace(BRAKES, "Clean", "<!-- kbcheck-disable-file W07 -->\nClean")  # K10, which is not selected
    shop.commit({"other/agent.txt": "name = Other\n", "other/knowledge/bare.md": "# Outside the roots\n"})
    run = cli("--format=json")
    assert (run.code, found(run)) == (1, FINDINGS)
    (thin,) = (each for each in run.json["findings"] if each["code"] == "W06")
    assert "9" in thin["advice"]


def test_the_config_lets_warnings_pass(cli, shop):
    run = cli(CHAINS, "--format=json")
    assert (run.code, len(found(run))) == (0, 3)


def test_the_config_takes_keys_from_both_sources(cli, shop):
    for key in ("tandem", "deposit"):
        assert cli("route", key, "kb", "--json").json["keyword_top"] == "shop/knowledge/rentals.md"


def test_the_config_names_a_base_at_the_root(cli, repo):
    shutil.copytree(DATA / "fleet" / "shop", repo.path, dirs_exist_ok=True)
    install(repo, "config.yaml", CONFIG)
    repo.replace(CONFIG, "roots: [kb]\n", "")
    repo.commit()
    assert cli("route", "refund", "--json", cwd=repo).json["keyword_top"] == "cycles/knowledge/refunds.md"


def test_the_config_gives_the_gate_its_gold_allowance_and_metrics(cli, shop):
    shop.replace(REFUNDS, "`voucher`, ", "")
    run = cli("gate", "--format=json")
    (fleet,) = run.json["fleets"]
    assert (run.code, run.json["questions"], fleet["strict"]) == (0, 9, True)
    assert [(each["kind"], each["excuse"]) for each in run.json["excused"]] == [("lost", "allowed")]
    assert {each["name"]: each["tolerance"] for each in fleet["metrics"]} == {
        "mrr": 0.5,
        "fused-recall@5": 0.75,
    }


def test_a_config_and_a_record_that_name_takeovers_open_with_a_notice(cli, shop):
    take_over_a_key(shop)
    record = "version: 1\nreason: meant\ncontrol: abc\nregressions: [{kind: takeover, key: deposit}]\n"
    shop.write({".kbcheck-accepted/old.yaml": record})
    run = cli("gate", "--format=json")
    assert (run.code, "takeovers" in run.json) == (0, False)
    assert len([notice for notice in run.json["notices"] if "takeover" in notice]) == 2


@pytest.mark.parametrize("setting", ["overlap-tolerance", "demoted", "misrouted", "baited", "overlap"])
def test_the_gate_reads_its_other_thresholds(cli, shop, setting):
    config = YAML().load(shop.path / CONFIG)
    gate = config["gate"]
    del (gate if setting in gate else gate["allow"])[setting]
    YAML().dump(config, shop.path / CONFIG)
    report = cli("gate", "--format=json").json
    assert any("settings" in notice for notice in report["notices"])
