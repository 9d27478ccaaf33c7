"""Accepted deletions, sparse checkouts, ignored fleets, and blame for a fleet that is read differently."""

import shlex
import shutil

import pytest

from kbcheck.limits import MAX_NOTE_BYTES
from tests.gating.edits import (
    ALLERGENS,
    CONFIG,
    GOLD,
    GRINDER,
    LOST_GLUTEN,
    OVEN,
    add_keys,
    add_prose,
    found,
    lose_gluten,
)
from tests.support import PROJECT, accept_command, note


def blamed(report):
    return {tuple(item["caused_by"]) for item in report["regressions"]}


@pytest.mark.parametrize("line", [None, "kbcheck check --hook && kbcheck gate --hook"])
def test_an_accepted_deletion_commits_and_so_does_the_next_change(hook, cli, line):
    repo = hook("pre-commit", line)
    repo.git("rm", "-q", "office/knowledge/suppliers.md")
    refused = cli("gate", "--hook", cwd=repo).out
    accepted = cli(*accept_command(refused)[1:]).out
    repo.git(*shlex.split(next(text for text in accepted.splitlines() if "git add" in text))[1:])
    done = repo.try_commit()
    assert done.code == 0, done.out
    add_prose(repo)
    done = repo.try_commit("-a")
    assert (done.code, "names no note" in done.out, "new row" in done.out) == (0, True, False), done.out
    lose_gluten(repo)
    assert repo.try_commit("-a").code == 1


def test_only_the_change_that_writes_a_wrong_answer_is_stopped_by_it(cafe, cli, gate):
    cafe.write({GOLD: (cafe.path / GOLD).read_bytes() + b"how to tune it\tbar/zither.md\n"})
    assert cli("gate", cwd=cafe).code == 2
    cafe.commit()
    lose_gluten(cafe)
    report = gate(cafe)
    assert (found(report), "names no note" in report["notices"][0]) == (LOST_GLUTEN, True)


def test_gold_in_which_no_row_names_a_note_exits_2(cafe, cli):
    cafe.commit({GOLD: "how to tune it\tbar/zither.md\n"})
    add_prose(cafe)
    assert cli("gate", cwd=cafe).code == 2


@pytest.mark.parametrize("options", [(), ("--sparse-index",), ("--no-cone",)])
def test_a_sparse_checkout_reads_the_rest_from_the_index(cafe, cli, gate, options):
    cafe.git("sparse-checkout", "set", *options, "bar")
    assert not (cafe.path / ALLERGENS).exists()
    assert cli("--format", "json", cwd=cafe).json["findings"] == []
    assert gate(cafe)["compared_nothing"]
    add_keys(cafe, GRINDER, "gluten", "almond cake")
    assert found(gate(cafe)) == LOST_GLUTEN
    cafe.write({GRINDER: None})
    assert blamed(gate(cafe)) == {(GRINDER,)}


@pytest.mark.parametrize("flags", [(), ("--hook",)])
def test_a_fleet_that_git_ignores_is_said_to_have_no_history(repo, gate, flags):
    shutil.copytree(PROJECT / "examples" / "cafe", repo.path / "fleet")
    repo.commit({".gitignore": "/fleet/\n"})
    report = gate(repo, *flags)
    assert report["compared_nothing"]
    assert any("no history here" in notice for notice in report["notices"])


@pytest.mark.parametrize("path", ["fleet/deploy.yaml", "fleet/charts/values.yaml", "INDEX.md", "agent.txt"])
def test_a_file_that_changes_how_the_fleet_is_found_is_alone_to_blame(cafe, gate, cli, path):
    cafe.stage({path: "# Nothing much\n"})
    assert blamed(gate(cafe, "--hook")) == {(path,)}
    assert cli("gate", "--hook").out.startswith(f"{path}:1:1:")


def test_a_removed_map_is_to_blame_for_its_base(cafe, gate):
    cafe.commit({"bar/agent.txt": None, "bar/MAP.md": "# Map\n"})
    cafe.write({"bar/MAP.md": None})
    assert blamed(gate(cafe)) == {("bar/MAP.md",)}


@pytest.mark.parametrize(
    ("tail", "words"), [(b"x" * MAX_NOTE_BYTES, "limit"), (b"\xe9", "UTF-8")], ids=["size", "encoding"]
)
def test_a_note_that_cannot_be_read_is_blamed_for_that(cafe, gate, tail, words):
    cafe.write({ALLERGENS: (cafe.path / ALLERGENS).read_bytes() + tail})
    causes = [item["causes"][0] for item in gate(cafe)["regressions"] if item["kind"] == "lost"]
    assert {(cause["path"], cause["change"], words in cause["text"]) for cause in causes} == {
        (ALLERGENS, "unread", True)
    }


@pytest.mark.parametrize("setting", ["keys-from: [keywords]", "stopwords: {add: [gluten]}"])
def test_a_setting_that_unreads_keys_is_blamed_and_not_the_notes(cafe, gate, setting):
    cafe.write({CONFIG: f"{setting}\n"})
    add_prose(cafe, OVEN)
    report = gate(cafe)
    firsts = {(item["causes"][0]["path"], item["causes"][0]["text"]) for item in report["regressions"]}
    assert firsts == {(CONFIG, setting.partition(":")[0])}


def test_a_fleet_without_gold_does_not_leave_unseen(repo, cli):
    files = {
        f"{name}/a/{path}": text
        for name in "xy"
        for path, text in (("agent.txt", ""), ("n.md", note(name * 3)))
    }
    repo.commit({**files, CONFIG: "roots: [x, y]\n"})
    repo.write({CONFIG: "roots: [x]\n"})
    assert "y is no longer a fleet" in cli("gate", cwd=repo).err
    shutil.rmtree(repo.path / "y")
    assert "1 note left" in cli("gate").out
