"""After `init`, a new private file is either ignored by git or refused by the hook."""

import json

import pytest

OLD, NEW = "kitchen/profile/owner.md", "kitchen/profile/pay.md"


def refused(run):
    return run.code == 1 and "W08" in run.out and "pay.md" in run.out


@pytest.fixture
def adopted(cafe, cli):
    """A repository that had committed one private note before it had a baseline."""
    cafe.commit({OLD: "# Owner\n"})
    assert cli("init", "--yes", cwd=cafe).code == 0
    cafe.commit()
    assert cli().code == 0
    return cafe


@pytest.mark.parametrize("path", [NEW, "kitchen/profile/2026/pay.md", "kitchen/records/pay.md"])
def test_a_baseline_excuses_no_new_private_file(adopted, cli, path):
    adopted.write({path: "# Pay\n"})
    assert cli().code == 1
    adopted.stage()
    assert refused(cli("hook"))
    assert "does not accept private files" in cli("--write-baseline").err
    adopted.stage()
    assert refused(cli("hook"))


def test_nor_one_that_takes_the_place_of_an_old_one(adopted, cli):
    adopted.stage({OLD: None, NEW: "# Pay\n"})
    assert refused(cli("hook"))


def test_nor_one_that_was_committed_past_the_hook(adopted, cli, monkeypatch):
    adopted.git("switch", "-qc", "work")
    adopted.commit({NEW: "# Pay\n"})
    assert refused(cli())
    adopted.git("switch", "-q", "main")
    monkeypatch.setenv("PRE_COMMIT_FROM_REF", "main")
    monkeypatch.setenv("PRE_COMMIT_TO_REF", "work")
    assert refused(cli("hook"))


def test_the_files_that_it_accepted_may_still_be_edited_or_removed(adopted, cli):
    for text in ("# The owner\n", None):
        adopted.stage({OLD: text})
        assert cli("hook").code == 0


def test_a_private_file_that_is_only_staged_is_not_accepted_by_init(cafe, cli):
    cafe.stage({NEW: "# Pay\n"})
    assert "accepts no new private file" in cli("init", "--yes", cwd=cafe).out
    cafe.stage()
    assert refused(cli("hook"))


def test_an_entry_for_a_whole_folder_excuses_no_file_in_it(cafe, cli):
    baseline = {"version": 1, "files": {"kitchen/profile": {"findings": [{"code": "W08"}]}}}
    cafe.commit({".kbcheck-baseline.json": json.dumps(baseline)})
    cafe.stage({NEW: "# Pay\n"})
    assert refused(cli("hook", cwd=cafe))


@pytest.mark.parametrize(
    "files",
    [
        {".gitignore": "*.log\r\n".encode("utf-16")},
        {".gitignore": "/kitchen/profile/\n!profile/\n"},
        {"kitchen/.gitignore": "!profile/\n"},
    ],
)
def test_init_asks_git_whether_its_patterns_work(cafe, cli, files):
    cafe.write({**files, NEW: "# Pay\n"})
    run = cli("init", "--yes", cwd=cafe)
    assert run.code == 2
    assert "keeps private files out" not in run.out
    assert "git still does not ignore" in run.out
    assert "/kitchen/profile/" in run.out


def test_init_says_which_private_files_git_tracks_already(cafe, cli):
    cafe.commit({OLD: "# Owner\n", "kb-misses.txt": ""})
    out = cli("init", "--yes", cwd=cafe).out
    assert "keeps private files out" not in out
    assert "git already tracks kitchen/profile, kb-misses.txt; `kbcheck --select W08 --no-baseline`" in out
    advice = cli("--select", "W08", "--no-baseline").out
    assert all(f"`git rm -r --cached -- {place}`" in advice for place in ("kitchen/profile", "kb-misses.txt"))
