import shlex

import pytest
from hypothesis import given
from hypothesis import strategies as st

from kbcheck.fleet.records import AcceptedLoss, make_records, read_record, record_text
from tests.gating.edits import (
    ALLERGENS,
    GLUTEN,
    MB_WAY,
    OVEN,
    add_keys,
    add_prose,
    demote_gluten,
    found,
    lose_gluten,
    steal_mb_way,
)
from tests.gating.test_probes import keys_of, with_keys
from tests.support import accept_command


@pytest.fixture
def traded(cafe, gate):
    """On a branch, a commit that loses one question and records that."""
    cafe.git("checkout", "-qb", "work")
    lose_gluten(cafe)
    (cafe.record,) = gate(cafe, "--accept", "--reason", "Gluten has its own sheet")["records"]
    cafe.commit()
    return cafe


def mend_then_break_again(repo):
    add_keys(repo, ALLERGENS, "gluten")
    repo.commit()
    lose_gluten(repo)


def test_the_printed_commands_get_a_refused_commit_through(cafe, cli):
    lose_gluten(cafe)
    cafe.stage()
    steal_mb_way(cafe)  # not staged, so not recorded
    refused = cli("gate", "--hook", cwd=cafe)
    accepted = cli(*accept_command(refused.out)[1:])
    assert (refused.code, accepted.code, cli("gate", "--hook").code) == (1, 0, 1)
    cafe.git(*shlex.split(next(line for line in accepted.out.splitlines() if "git add" in line))[1:])
    assert "1 accepted" in cli("gate", "--hook").out
    assert found(cli("gate", "--format", "json").json) == [("lost", MB_WAY)]


def test_with_nothing_to_accept_nothing_is_written(cafe, cli):
    assert "nothing was recorded" in cli("gate", "--accept", "--reason", "x", cwd=cafe).out
    assert cafe.git("status", "--porcelain") == ""


def test_a_record_holds_over_later_commits_an_amend_and_a_squash(traded, gate):
    add_prose(traded)
    assert gate(traded)["passed"]
    traded.git("commit", "-qa", "--amend", "--no-edit")
    add_prose(traded)
    traded.commit()
    assert found(gate(traded, "--base", "main"), "excused") == [("lost", GLUTEN)]
    traded.git("checkout", "-q", "main")
    traded.git("merge", "--squash", "work")
    assert gate(traded, "--hook")["passed"]


def test_a_record_holds_over_a_merge_from_main_with_a_record_of_its_own(traded, gate):
    traded.git("checkout", "-q", "main")
    steal_mb_way(traded)
    gate(traded, "--accept", "--reason", "Gluten has its own sheet")
    traded.commit()
    traded.git("checkout", "-q", "work")
    traded.git("merge", "--no-commit", "main")
    assert gate(traded, "--hook")["passed"]
    traded.commit()
    report = gate(traded, "--base", "main")
    assert (report["passed"], found(report, "excused")) == (True, [("lost", GLUTEN)])


def test_a_whole_branch_can_be_accepted_with_base(cafe, gate):
    cafe.git("checkout", "-qb", "work")
    lose_gluten(cafe)
    cafe.commit()
    gate(cafe, "--base", "main", "--accept", "--reason", "meant")
    cafe.commit()
    assert gate(cafe, "--base", "main", "--head", "work")["passed"]


def test_a_record_excuses_only_its_own_kind(cafe, gate):
    demote_gluten(cafe)
    gate(cafe, "--accept", "--reason", "meant")
    cafe.replace(ALLERGENS, "** gluten ", "** ")
    assert found(gate(cafe)) == [("lost", GLUTEN)]


def keep_keys(repo, count):
    repo.write({OVEN: with_keys(OVEN, keys_of(OVEN)[:count])})


def test_a_record_excuses_no_greater_loss_than_was_accepted(cafe, gate):
    cafe.git("checkout", "-qb", "work")
    keep_keys(cafe, 12)
    assert gate(cafe, "--accept", "--reason", "meant")["records"]
    cafe.commit()
    assert gate(cafe, "--base", "main")["passed"]
    cafe.write({OVEN: with_keys(OVEN, [f"filler{number}" for number in range(12)])})
    report = gate(cafe, "--base", "main")
    assert (report["passed"], any("smaller loss" in notice for notice in report["notices"])) == (False, True)
    assert gate(cafe, "--base", "main", "--accept", "--reason", "meant")["records"]
    assert gate(cafe, "--base", "main")["passed"]


def test_losses_that_were_accepted_commit_by_commit_pass_together(cafe, gate):
    cafe.git("checkout", "-qb", "work")
    for count in (12, 2):
        keep_keys(cafe, count)
        assert gate(cafe, "--accept", "--reason", "meant")["records"]
        cafe.commit()
    assert gate(cafe, "--base", "main")["passed"]


def test_a_record_of_a_fallen_metric_excuses_no_further_fall(cafe, gate):
    cafe.commit({".kbcheck.yaml": "gate: {metrics: mrr, allow: {lost: 9}}"})
    lose_gluten(cafe)
    gate(cafe, "--accept", "--reason", "meant")
    assert gate(cafe)["passed"]
    steal_mb_way(cafe)
    assert ("metric", None) in found(gate(cafe))


def test_a_record_does_not_quote_a_gold_file_that_is_encrypted(cafe, gate):
    for step in ("clean", "smudge"):
        cafe.git("config", f"filter.crypt.{step}", "cat")
    cafe.commit({".gitattributes": "gold.tsv filter=crypt\n"})
    lose_gluten(cafe)
    (record,) = gate(cafe, "--accept", "--reason", "meant")["records"]
    assert (GLUTEN in (cafe.path / record).read_text(encoding="utf-8"), gate(cafe)["passed"]) == (False, True)


REPLAYS = {
    "left alone": lambda path, text: {},
    "edited": lambda path, text: {path: text.replace("own sheet", "own page")},
    "renamed": lambda path, text: {path: None, path + ".yaml": text},
    "copied with more": lambda path, text: {path + ".yaml": text + "  - kind: overlap\n"},
}


@pytest.mark.parametrize("replay", REPLAYS)
def test_an_old_record_excuses_nothing_later(traded, gate, replay):
    mend_then_break_again(traded)
    traded.write(REPLAYS[replay](traded.record, (traded.path / traded.record).read_text(encoding="utf-8")))
    assert found(gate(traded)) == [("lost", GLUTEN)]


def test_the_same_trade_can_be_made_again(traded, gate):
    mend_then_break_again(traded)
    assert gate(traded, "--accept", "--reason", "Gluten has its own sheet")["records"] != [traded.record]
    assert gate(traded)["passed"]


@pytest.mark.parametrize(
    ("text", "code"),
    [
        ("version: 1\nreason: x\ncontrol: y\nregressions: [{kind: lost, question: '*'}]", 1),
        ("version: 1\nreason: x\ncontrol: y\nregressions: [{kind: lost}]", 2),
        (f"version: 1\ncontrol: y\nregressions: [{{kind: lost, question: {GLUTEN}}}]", 2),
        ("version: 1\nreason: x\ncontrol: y\nregressions: [lost]", 2),
        ("version: 2", 2),
        ("version: 3\nreason: x\ncontrol: y\nregressions: [{kind: overlap, size: nan}]", 2),
        ("", 2),
    ],
)
def test_a_record_without_its_question_and_reason_excuses_nothing(cafe, cli, text, code):
    lose_gluten(cafe)
    cafe.write({".kbcheck-accepted/mine.yaml": text})
    assert cli("gate", cwd=cafe).code == code


@given(st.text(min_size=1).filter(str.strip), st.text(min_size=1).filter(str.strip))
def test_any_text_is_read_back_as_it_was_written(question, reason):
    (record,) = make_records([AcceptedLoss("kb", "lost", question, 0.25)], reason, "0" * 40)
    assert read_record(record_text(record).encode(), "record.yaml") == record


def test_a_trade_too_large_for_one_file_is_split():
    records = make_records(
        [AcceptedLoss("", "lost", f"{n} " + "x" * 9000) for n in range(150)], "why", "0" * 40
    )
    read = [read_record(record_text(record).encode(), "record.yaml") for record in records]
    assert (len(read), sum(len(record.trades) for record in read)) == (2, 150)
