"""Real commits and pushes, through the real pre-commit framework and through the plain hooks."""

import os
import shlex
import shutil
import subprocess
import sys

import pytest

from tests.gating.edits import (
    ALLERGENS,
    GLUTEN,
    GRINDER,
    JAMMED,
    MB_WAY,
    OVEN,
    add_keys,
    add_prose,
    demote_gluten,
    lose_gluten,
    steal_mb_way,
)
from tests.precommit import HookedRepo, hook_source, install_hooks  # noqa: F401
from tests.support import PROJECT, accept_command, note, write


@pytest.fixture
def framework(cafe, install_hooks):  # noqa: F811
    return install_hooks(cafe)


@pytest.fixture
def plain(cafe, tmp_path, monkeypatch):
    project, python = shlex.quote(str(PROJECT)), shlex.quote(sys.executable)
    launcher = f'#!/bin/sh\nPYTHONPATH={project} exec {python} -m kbcheck "$@"\n'
    (write(tmp_path / "bin", {"kbcheck": launcher}) / "kbcheck").chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path / "bin"), prepend=os.pathsep)
    for script, hook in (("pre-commit",) * 2, ("pre-commit", "pre-merge-commit"), ("pre-push",) * 2):
        shutil.copy(PROJECT / "hooks" / script, cafe.path / ".git" / "hooks" / hook)
    return HookedRepo(cafe.path)


@pytest.fixture
def one_hook(cafe, install_hooks):  # noqa: F811
    return install_hooks(cafe, ["kbcheck-all"])


@pytest.fixture(params=["framework", "one_hook", "plain"])
def hooked(request):
    return request.getfixturevalue(request.param)


def slip_in(repo):
    repo.git("add", "-A")
    repo.git("commit", "-q", "--no-verify", "-m", "unchecked")


def assert_refused(done, *words):
    assert done.code != 0, done.out
    assert all(word in done.out for word in words), done.out


def assert_passed(done, *words):
    assert done.code == 0, done.out
    assert all(word.lower() in done.out.lower() for word in ("gate passed", *words)), done.out


HARMS = {
    "a dead key": (lambda repo: add_keys(repo, OVEN, "how to"), "W07", f"{OVEN}:3:"),
    "a demotion": (demote_gluten, "demoted", GLUTEN, f"{ALLERGENS}:3:"),
    "a stolen question": (steal_mb_way, "lost", MB_WAY, f"{OVEN}:3:"),
    "a deleted answer": (lambda repo: repo.write({GRINDER: None}), "lost", JAMMED),
    "a bad alias": (lambda repo: repo.write({"office/kb-aliases.txt": "almond = grinder\n"}), "lost", GLUTEN),
}


@pytest.mark.parametrize("harm", HARMS)
def test_a_harmful_commit_is_refused(framework, harm):
    edit, *words = HARMS[harm]
    edit(framework)
    framework.stage()
    assert_refused(framework.try_commit(), *words)


def test_a_worse_overlap_is_refused(framework):
    add_keys(framework, OVEN, "pacote")
    slip_in(framework)
    add_keys(framework, OVEN, "dura")
    assert_refused(framework.try_commit("-a"), "Gate failed: 1 overlap", "`dura`")


def test_prose_an_unrelated_note_a_changelog_and_a_rename_pass(hooked):
    add_prose(hooked)
    assert_passed(hooked.try_commit("-a"), "42 questions")
    hooked.stage({"bar/knowledge/zither.md": note("zither", title="Zither", purpose="Tune it", pad=30)})
    assert_passed(hooked.try_commit(), "bar/knowledge/zither.md")
    hooked.stage({"CHANGELOG.md": "# Changes\n"})
    assert_passed(hooked.try_commit(), "compared nothing")
    hooked.git("mv", "bar/knowledge/zither.md", "bar/tools/zither.md")
    done = hooked.try_commit()
    assert_passed(done)
    assert done.out.lower().count("gate passed") == 1


def test_each_way_to_commit_is_judged_on_what_it_commits(hooked):
    lose_gluten(hooked)
    add_prose(hooked)
    assert_refused(hooked.try_commit("-a"), GLUTEN)
    assert_refused(hooked.try_commit(ALLERGENS), GLUTEN)
    hooked.git("add", ALLERGENS)
    assert_passed(hooked.try_commit(OVEN))
    assert_refused(hooked.try_commit("--amend"), GLUTEN)
    hooked.git("restore", "--source=HEAD", "--worktree", ALLERGENS)  # bad in the index, mended on disk
    assert_refused(hooked.try_commit(), GLUTEN)


def test_a_linked_worktree_is_judged_on_its_own_index(hooked, tmp_path):
    hooked.git("worktree", "add", "-q", tmp_path / "linked")
    linked = HookedRepo(tmp_path / "linked")
    lose_gluten(linked)
    assert_refused(linked.try_commit("-a"), GLUTEN)


def test_a_merge_answers_for_a_side_branch_and_not_for_the_mainline(hooked):
    hooked.git("branch", "other")
    hooked.git("checkout", "-qb", "work")
    lose_gluten(hooked)
    slip_in(hooked)
    hooked.git("checkout", "-q", "main")
    assert_refused(hooked.try_git("merge", "--no-ff", "--no-edit", "work"), GLUTEN)
    slip_in(hooked)
    hooked.git("checkout", "-q", "other")
    assert_passed(hooked.try_git("merge", "--no-ff", "--no-edit", "main"), "1 inherited")


@pytest.mark.parametrize("flags", [(), ("-a",)])
def test_a_refused_commit_passes_after_the_two_printed_commands(hooked, flags):
    lose_gluten(hooked)
    if not flags:
        hooked.stage()
    refused = hooked.try_commit(*flags)
    accepted = subprocess.run(
        accept_command(refused.out), cwd=hooked, capture_output=True, encoding="utf-8", check=True
    )
    hooked.git(*shlex.split(next(line for line in accepted.stdout.splitlines() if "git add" in line))[1:])
    assert_passed(hooked.try_commit(*flags), "1 accepted")


def test_a_push_is_judged_on_its_commits(hooked, tmp_path):
    hooked.git("init", "-q", "--bare", tmp_path / "remote")
    hooked.git("remote", "add", "origin", tmp_path / "remote")
    assert_passed(hooked.try_git("push", "origin", "main"), "compared nothing")
    hooked.git("checkout", "-qb", "work")
    lose_gluten(hooked)
    slip_in(hooked)
    hooked.git("checkout", "-q", "main")
    assert_refused(hooked.try_git("push", "origin", "work"), GLUTEN)
    assert_refused(hooked.try_git("push", "origin", "work:main"), GLUTEN)
    add_prose(hooked)
    slip_in(hooked)
    assert_passed(hooked.try_git("push", "origin", "main"), "42 questions")


def test_pre_commit_run_takes_a_range_or_says_that_it_compared_nothing(framework):
    lose_gluten(framework)
    assert_passed(framework.pre_commit("run", "kbcheck-gate", "--all-files"), "compared nothing")
    slip_in(framework)
    assert_refused(framework.pre_commit("run", "kbcheck-gate", "--from-ref=HEAD~1", "--to-ref=HEAD"), GLUTEN)
