"""What lies around a fleet in its repository must neither fail the gate nor hide from it."""

import shutil

import pytest

from tests.support import PROJECT, Repo, note, write


@pytest.fixture
def context(repo):
    ignored = shutil.ignore_patterns(".kbcheck.yaml", "fleet.txt")
    shutil.copytree(PROJECT / "examples" / "cafe", repo.path / "kb", ignore=ignored)
    repo.commit({"src/main.py": ""})
    return repo


def test_an_unrelated_index_page_changes_nothing(context, cli):
    context.write({"docs/INDEX.md": "# Index\n"})
    gate = cli("gate", "--format", "json", cwd=context)
    assert (gate.code, gate.err, gate.json["questions"]) == (0, "", 42)
    for directory in (context.path, context.path / "src"):
        assert cli("route", "espresso", "--json", cwd=directory).json["verdict"] == "hit"


def test_an_index_page_above_the_fleet_is_named(context, cli):
    context.write({"INDEX.md": "# Index\n"})
    gate = cli("gate", cwd=context)
    assert gate.code == 1
    assert gate.out.startswith("INDEX.md:1:1:")
    assert "`roots:`" in gate.out


def test_a_config_above_the_fleet_works_outside_git(context, cli):
    shutil.move(context.path / ".git", context.path.parent / "set-aside")
    context.write({".kbcheck.yaml": "fail-on: error\n"})
    assert cli("eval", "kb/gold.tsv", "--format", "json", cwd=context).json["entries"] == 15


def test_bases_that_are_not_read_are_named(context, cli):
    inner = Repo(write(context.path / "kb/legal", {"agent.txt": ""}))
    inner.git("init")
    inner.commit()
    context.stage({"kb/sales/knowledge/crm.md": note("crm")})
    notices = cli("gate", "--hook", cwd=context).err
    assert "`legal` is left out" in notices
    assert "kb/sales has a knowledge folder but no agent.txt" in notices


def test_a_record_that_was_not_staged_is_named(context, cli):
    context.stage({"kb/bar/tools/grinder.md": note("zebra")})
    assert cli("gate", "--staged", "--accept", "--reason", "meant", cwd=context).code == 0
    refused = cli("gate", "--hook")
    assert (refused.code, "accepts a trade but is not staged" in refused.err) == (1, True)


def test_a_renamed_note_gets_no_wild_guess(context, cli):
    context.git("mv", "kb/bar/tools/grinder.md", "kb/bar/tools/mill.md")
    findings = cli("--select", "K08", "--format", "json", cwd=context).json["findings"]
    assert {finding["advice"].partition(";")[0] for finding in findings} == {
        "name the note that answers it, or `-` if none should"
    }
