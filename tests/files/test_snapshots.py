import os

import pytest

from kbcheck.files.disk import ChangedWhileReadError, DiskSnapshot
from kbcheck.files.snapshot import PatchedSnapshot
from kbcheck.fleet.workspace import Workspace
from tests.support import Repo, write

FILES = {"a.md": "one\n", 'deep/er/größe "x".md': "two\n", "deep/--x.md": "three\n", "empty.md": ""}


def contents(snapshot):
    paths = [
        f"{directory}/{name}".lstrip("/")
        for directory, names in snapshot.walk("", lambda path: path != ".git")
        for name in names
    ]
    return {path: snapshot.read(path).decode() for path in paths}


@pytest.mark.parametrize(
    "setup",
    [
        [("init",)],
        [("init", "--object-format=sha256")],
        [("init",), ("config", "index.version", "4")],
        [("init",), ("config", "core.splitIndex", "true")],
    ],
)
def test_every_source_holds_the_same_files(tmp_path, setup):
    repo = Repo(tmp_path)
    for command in setup:
        repo.git(*command)
    commit = repo.commit(FILES)
    repo.write({"intended.md": "later"})
    repo.git("add", "--intent-to-add", "intended.md")
    with Workspace(str(tmp_path)) as workspace:
        assert contents(workspace.staged()) == contents(workspace.commit(commit)) == FILES
        assert contents(workspace.working_tree()) == FILES | {"intended.md": "later"}


def test_a_windows_checkout_has_the_content_ids_of_its_commit(repo):
    commit = repo.commit({"a.md": "one\ntwo\n"})
    repo.write({"a.md": "one\r\ntwo\r\n"})
    with Workspace(str(repo.path)) as workspace:
        assert workspace.working_tree().content_id("a.md") == workspace.commit(commit).content_id("a.md")


def test_ignored_files_are_skipped_unless_named(repo):
    repo.write({".gitignore": "*.tmp.md\nout/\n", "new/a.md": "", "new/b.tmp.md": "", "out/c.md": ""})
    with Workspace(str(repo.path)) as workspace:
        assert sorted(contents(workspace.working_tree())) == [".gitignore", "new/a.md"]
        assert len(contents(workspace.working_tree(["new/b.tmp.md", "out"]))) == 4


def test_a_blob_over_the_limit_is_cut_and_the_next_is_still_read(repo):
    repo.commit({"big.md": "x" * 3_000_000, "small.md": "ok"})
    with Workspace(str(repo.path)) as workspace:
        staged = workspace.staged()
        assert (staged.read("big.md", 4), staged.read("small.md")) == (b"xxxxx", b"ok")


def test_a_hook_s_index_is_honoured_in_its_own_repository_only(repo, tmp_path, monkeypatch):
    other = Repo(write(tmp_path / "other", {"other.md": ""}))
    other.git("init")
    other.commit()
    repo.commit({"a.md": "old"})
    monkeypatch.setenv("GIT_INDEX_FILE", str(tmp_path / "next-index"))
    repo.stage({"a.md": "new"})
    monkeypatch.chdir(repo)
    with Workspace(".") as here, Workspace(str(other.path)) as there:
        assert (contents(here.staged()), contents(there.staged())) == ({"a.md": "new"}, {"other.md": ""})


def test_patches_add_replace_and_remove(tmp_path):
    patched = PatchedSnapshot(
        DiskSnapshot(str(write(tmp_path, {"a": "1", "b": "2"}))), {"a": None, "b": b"3", "c/d": b"4"}
    )
    assert contents(patched) == {"b": "3", "c/d": "4"}


@pytest.mark.parametrize("content", ["two", None])
def test_a_file_saved_or_removed_mid_run_is_not_taken_for_the_old_one(tmp_path, content):
    snapshot = DiskSnapshot(os.fspath(write(tmp_path, {"a.md": "one"})))
    snapshot.content_id("a.md")
    write(tmp_path, {"a.md": content})
    with pytest.raises(ChangedWhileReadError):
        snapshot.read("a.md")
