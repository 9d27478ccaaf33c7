"""Every ref of a push is judged, or named as not judged."""

import sys

import pytest

from tests.gating.edits import ALLERGENS, GLUTEN, OVEN, add_keys, add_prose, lose_gluten
from tests.gating.git.test_merges import SOYA, add_mustard, add_soya, conflict
from tests.precommit import HookedRepo
from tests.support import accept_command, spawn

LOCAL_HOOK = """repos:
  - repo: local
    hooks:
      - {id: all, name: all, entry: kbcheck hook, language: system, pass_filenames: false, always_run: true, verbose: true}
"""  # noqa: E501


@pytest.fixture
def remote(cafe, tmp_path):
    """Has `main`. Here `fine` is a harmless branch and `work`, which is checked out, a harmful one."""
    cafe.commit({".pre-commit-config.yaml": LOCAL_HOOK})
    cafe.git("clone", "-q", "--bare", cafe.path, tmp_path / "remote")
    for branch, edit in (("fine", add_prose), ("work", lose_gluten)):
        cafe.git("checkout", "-qb", branch, "main")
        edit(cafe)
        cafe.commit()
    return tmp_path / "remote"


@pytest.fixture
def origin(cafe, remote):
    cafe.git("remote", "add", "-f", "origin", remote)
    return "origin"


@pytest.fixture
def framework(cafe, hook, tmp_path, monkeypatch):
    monkeypatch.setenv("PRE_COMMIT_HOME", str(tmp_path / "home"))
    assert HookedRepo(cafe.path).pre_commit("install", "--hook-type=pre-push").code == 0
    return HookedRepo(cafe.path)


@pytest.mark.parametrize("line", [None, "kbcheck gate --hook", "cat | kbcheck hook"])
def test_harm_on_the_second_of_two_refs_is_refused(origin, hook, line):
    repo = hook("pre-push", line)
    repo.git("checkout", "-q", "main")
    done = repo.try_git("push", origin, "fine", "work")
    assert (done.code, GLUTEN in done.out, "pushed as `work`" in done.out) == (1, True, True), done.out


@pytest.mark.parametrize("refs", [("fine", "work"), ("work", "fine")])
def test_the_refusal_comes_after_a_ref_that_passed(origin, hook, refs):
    out = hook("pre-push").try_git("push", origin, *refs).out
    assert out.index("Lint and gate passed") < out.index(
        "Push refused: the lint passed, and the gate failed."
    )


def test_a_new_branch_pushed_to_a_url_is_refused(remote, hook):
    done = hook("pre-push").try_git("push", remote, "work")
    assert (done.code, GLUTEN in done.out) == (1, True), done.out


def test_pre_commit_refuses_a_new_branch_pushed_to_a_url(remote, framework):
    done = framework.try_git("push", remote, "work")
    assert (done.code, GLUTEN in done.out) == (1, True), done.out


def test_under_pre_commit_the_refs_that_it_hides_are_named(origin, framework):
    done = framework.try_git("push", origin, "fine", "work")
    assert "not judged, if this push includes them: work;" in done.out


def test_with_no_list_of_refs_the_current_branch_is_judged_and_the_rest_named(origin, hook):
    done = hook("pre-push", "kbcheck gate --hook </dev/null").try_git("push", origin, "work")
    assert done.code == 1
    assert all(words in done.out for words in (GLUTEN, "includes them: fine\n", "use_stdin"))


def test_a_rebased_branch_is_not_blamed_for_what_the_remote_had(cafe, origin, hook):
    cafe.git("push", "-q", origin, "fine", "work:main")
    cafe.git("rebase", "-q", "work", "fine")
    done = hook("pre-push").try_git("push", "--force", origin, "fine")
    assert (done.code, "Lint and gate passed: 42 questions" in done.out) == (0, True), done.out


@pytest.fixture
def rebased(cafe, origin):
    """`fine` was pushed with a key and its gold row, and then lost the key in a rebase on `main`."""
    for branch, edit in (("main", add_mustard), ("fine", add_soya)):
        cafe.git("checkout", "-q", branch)
        edit(cafe)
        cafe.commit()
    cafe.git("push", "-q", origin, "main", "fine")
    conflict(cafe, "rebase", "main")
    cafe.git("checkout", "--ours", ALLERGENS)
    cafe.stage()
    cafe.git("-c", "core.editor=true", "rebase", "--continue")


def test_a_force_push_is_compared_with_the_commit_that_it_replaces(cafe, rebased, hook, cli):
    repo = hook("pre-push")
    done = repo.try_git("push", "--force", "origin", "fine")
    assert (done.code, SOYA in done.out, "the push replaces" in done.out) == (1, True, True), done.out
    assert cli(*accept_command(done.out)[1:], cwd=cafe).code == 0
    cafe.commit()
    assert repo.try_git("push", "--force", "origin", "fine").code == 0


def test_pre_commit_compares_a_force_push_too(rebased, framework):
    done = framework.try_git("push", "--force", "origin", "fine")
    assert (done.code, SOYA in done.out) == (1, True), done.out


def test_a_force_push_that_only_takes_commits_away_is_judged(cafe, origin, hook):
    cafe.git("checkout", "-q", "main")
    add_soya(cafe)
    cafe.commit()
    cafe.git("push", "-q", origin, "main")
    done = hook("pre-push").try_git("push", "--force", origin, "main~1:refs/heads/main")
    assert (done.code, SOYA in done.out) == (1, True), done.out


def test_the_pushed_commit_is_linted_and_not_the_checkout(cafe, origin, hook):
    cafe.git("checkout", "-q", "fine")
    add_keys(cafe, OVEN, "how to")
    cafe.commit()
    cafe.git("checkout", "-q", "main")
    done = hook("pre-push").try_git("push", origin, "fine")
    assert (done.code, "W07" in done.out) == (1, True), done.out


def test_a_deletion_a_tag_of_a_file_and_an_empty_push_pass(cafe, origin, hook):
    cafe.git("push", "-q", origin, "fine")
    cafe.git("tag", "file", f"HEAD:{OVEN}")
    for refs in ([":fine", "file"], ["main"]):
        done = hook("pre-push").try_git("push", origin, *refs)
        assert (done.code, "compared nothing" in done.out) == (0, True), done.out


def test_a_first_push_names_the_ref_that_it_could_not_judge(cafe, hook, tmp_path):
    cafe.git("init", "-q", "--bare", tmp_path / "empty")
    done = hook("pre-push").try_git("push", tmp_path / "empty", "main")
    assert (done.code, "`main` was not judged" in done.out) == (0, True), done.out


@pytest.mark.skipif(sys.platform == "win32", reason="there, stdin is read only under git")
def test_other_text_on_stdin_is_no_push(cafe):
    lose_gluten(cafe)
    cafe.stage()
    assert "what is staged" in spawn("gate", "--hook", cwd=cafe, stdin="yes\n").out
