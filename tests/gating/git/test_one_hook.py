"""`kbcheck hook`, and the quick exit for a commit that cannot matter."""

from kbcheck.files.git import Repository
from tests.gating.edits import ALLERGENS, CONFIG, GLUTEN, OVEN, add_keys, add_prose, lose_gluten
from tests.support import spawn


def test_both_jobs_run_and_either_fails_the_commit(cafe, cli):
    add_keys(cafe, OVEN, "how to")
    cafe.stage()
    linted = cli("hook", cwd=cafe)
    assert (linted.code, "W07" in linted.out, "Gate passed" in linted.out) == (1, True, True)
    assert linted.out.endswith("\nCommit refused: the lint failed, and the gate passed.\n")
    lose_gluten(cafe)
    cafe.stage()
    both = cli("hook")
    assert (both.code, "W07" in both.out, GLUTEN in both.out) == (1, True, True)


def test_a_clean_commit_prints_one_line_and_reads_the_index_once(cafe, cli, monkeypatch):
    commands, start = [], Repository.start

    def recorded(repository, *arguments, **options):
        commands.append(arguments)
        return start(repository, *arguments, **options)

    monkeypatch.setattr(Repository, "start", recorded)
    add_prose(cafe, ALLERGENS)
    cafe.stage()
    done = cli("hook", cwd=cafe)
    assert (done.code, done.out.count("\n"), done.err) == (0, 1, "")
    assert ("ls-files", "--stage", "-z") in commands
    assert len(commands) == len(set(commands))


def test_a_fault_that_both_jobs_meet_is_told_once(cafe, cli):
    cafe.stage({CONFIG: "gold: [\n"})
    done = cli("hook", cwd=cafe)
    assert (done.code, done.err.count("error:")) == (2, 1)
    assert done.out == "Commit refused: the lint could not run, and the gate could not run.\n"


def test_run_by_hand_it_lints_every_note(cafe, cli, monkeypatch):
    add_keys(cafe, OVEN, "how to")
    cafe.commit()
    cafe.stage({"main.py": "pass\n"})
    monkeypatch.setenv("PRE_COMMIT", "1")
    done = spawn("hook", cwd=cafe)
    assert (done.code, "W07" in done.out) == (1, True)
