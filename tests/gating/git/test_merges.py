"""Merges that drop work, and conflicts."""

import re
import subprocess

import pytest

from tests.gating.edits import (
    ALLERGENS,
    GLUTEN_ROW,
    GOLD,
    LOST_GLUTEN,
    OVEN,
    add_keys,
    add_prose,
    found,
    lose_gluten,
)

SOYA = "is there soya in the cake"
LOST_SOYA = [("lost", SOYA)]


def add_soya(repo):
    add_keys(repo, ALLERGENS, "soya")
    repo.write({GOLD: (repo.path / GOLD).read_bytes() + f"{SOYA}\t{ALLERGENS}\n".encode()})


def add_mustard(repo):
    add_keys(repo, ALLERGENS, "mustard")


def diverge(repo, ours, theirs):
    repo.git("checkout", "-qb", "theirs")
    theirs(repo)
    repo.commit()
    repo.git("checkout", "-q", "main")
    ours(repo)
    repo.commit()


def conflict(repo, *command):
    assert subprocess.run(["git", *command], cwd=repo, capture_output=True).returncode == 1


@pytest.mark.parametrize("flags", [("--hook",), ()])
@pytest.mark.parametrize("kept", ["--ours", "--theirs"])
def test_a_conflict_resolved_by_dropping_a_key_is_lost(cafe, gate, kept, flags):
    diverge(cafe, *((add_mustard, add_soya) if kept == "--ours" else (add_soya, add_mustard)))
    conflict(cafe, "merge", "theirs")
    cafe.git("checkout", kept, ALLERGENS)
    cafe.stage()
    report = gate(cafe, *flags)
    assert (found(report), report["regressions"][0]["caused_by"]) == (LOST_SOYA, [ALLERGENS])
    add_keys(cafe, ALLERGENS, "soya")
    cafe.stage()
    assert gate(cafe, *flags)["passed"]


def test_dropping_the_key_and_its_row_names_the_parent_and_can_be_accepted(cafe, gate, cli):
    diverge(cafe, add_prose, add_soya)
    cafe.git("merge", "--no-commit", "-s", "ours", "theirs")
    assert found(gate(cafe, "--hook")) == LOST_SOYA
    assert cafe.git("rev-parse", "theirs")[:7] in cli("gate", "--hook").out
    assert cli("gate", "--staged", "--accept", "--reason", "no soya here").code == 0
    cafe.stage()
    assert gate(cafe, "--hook")["passed"]


def test_what_this_branch_gave_up_is_not_held_against_the_merge(cafe, gate):
    diverge(cafe, lose_gluten, add_prose)
    cafe.git("merge", "--no-commit", "theirs")
    assert gate(cafe, "--hook")["passed"]


@pytest.mark.parametrize("is_ours", [True, False])
def test_a_row_from_one_side_may_not_meet_its_keys_removal_from_the_other(cafe, gate, is_ours):
    cafe.replace(GOLD, GLUTEN_ROW, "")
    cafe.commit()

    def add_row(repo):
        repo.write({GOLD: (repo.path / GOLD).read_bytes() + GLUTEN_ROW.encode()})

    diverge(cafe, *((add_row, lose_gluten) if is_ours else (lose_gluten, add_row)))
    cafe.git("merge", "--no-commit", "theirs")
    assert found(gate(cafe, "--hook")) == LOST_GLUTEN


def cut_the_ovens_keys(repo):
    text = (repo.path / OVEN).read_text(encoding="utf-8")
    repo.write({OVEN: re.sub(r"(?m)^(\*\*Search for:\*\*|# ).*", r"\1 `zither`", text)})


@pytest.mark.parametrize("policy", ["fail", "warn"])
def test_a_note_that_the_other_parent_weakened_is_inherited(cafe, gate, policy):
    cafe.commit({".kbcheck.yaml": f"gate: {{probes: {policy}}}\n"})
    diverge(cafe, add_mustard, cut_the_ovens_keys)
    before = gate(cafe, "--head", "theirs")
    assert [item["note"] for item in before["regressions"] + before["warnings"]] == [OVEN]
    cafe.git("update-ref", "refs/remotes/origin/main", "theirs")
    cafe.git("merge", "--no-commit", "theirs")
    report = gate(cafe, "--hook")
    assert (report["regressions"], report["warnings"]) == ([], [])


def test_dropping_the_keys_that_the_other_parent_wrote_needs_no_gold_to_fail(cafe, gate):
    whole = (cafe.path / OVEN).read_bytes()
    cut_the_ovens_keys(cafe)
    cafe.commit({GOLD: None, ".kbcheck.yaml": None})
    diverge(cafe, add_mustard, lambda repo: repo.write({OVEN: whole}))
    cafe.git("merge", "--no-commit", "-s", "ours", "theirs")
    assert [item["note"] for item in gate(cafe, "--hook")["regressions"]] == [OVEN]


@pytest.mark.parametrize(
    ("ref", "is_inherited"),
    [
        ("heads/master", True),
        ("remotes/origin/main", True),
        ("remotes/up/HEAD", True),
        ("remotes/origin/x", False),
    ],
)
def test_only_the_mainline_passes_a_loss_on(cafe, gate, ref, is_inherited):
    diverge(cafe, add_prose, lose_gluten)
    cafe.git("update-ref", f"refs/{ref}", "theirs")
    cafe.git("merge", "--no-commit", "theirs")
    assert found(gate(cafe, "--hook"), "excused" if is_inherited else "regressions") == LOST_GLUTEN


def test_a_pull_inherits_what_the_upstream_did(cafe, gate):
    diverge(cafe, add_prose, lose_gluten)
    cafe.git("branch", "--set-upstream-to=theirs")
    cafe.git("merge", "--no-commit")
    assert found(gate(cafe, "--hook"), "excused") == LOST_GLUTEN


def test_a_side_branchs_record_holds_in_the_merge(cafe, gate):
    def trade(repo):
        lose_gluten(repo)
        gate(repo, "--accept", "--reason", "on purpose")

    diverge(cafe, add_prose, trade)
    cafe.git("merge", "--no-commit", "theirs")
    report = gate(cafe, "--hook")
    assert (report["passed"], [item["excuse"] for item in report["excused"]]) == (True, ["accepted"])


def test_each_parent_of_an_octopus_counts(cafe, gate):
    cafe.git("branch", "third")
    diverge(cafe, lambda repo: repo.write({"a.txt": "a"}), add_soya)
    cafe.git("checkout", "-q", "third")
    add_keys(cafe, OVEN, "zither")
    cafe.commit()
    cafe.git("checkout", "-q", "main")
    cafe.git("merge", "--no-commit", "third", "theirs")
    assert gate(cafe, "--hook")["passed"]
    cafe.git("checkout", "HEAD", "--", ALLERGENS)
    assert found(gate(cafe, "--hook")) == LOST_SOYA


@pytest.mark.parametrize("command", [["rebase"], ["cherry-pick"], ["merge", "--squash"]])
def test_any_conflict_exits_2_and_writes_nothing(cafe, cli, command):
    diverge(cafe, add_mustard, add_soya)
    conflict(cafe, *command, "theirs")
    status = cafe.git("status", "--porcelain")
    for arguments in (
        ["gate"],
        ["gate", "--accept", "--reason", "x"],
        ["hook"],
        ["--staged"],
        ["--write-baseline"],
    ):
        done = cli(*arguments, cwd=cafe)
        assert (done.code, done.err.count(f"unmerged: {ALLERGENS}")) == (2, 1), arguments
    assert cafe.git("status", "--porcelain") == status
