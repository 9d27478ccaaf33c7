"""`kbcheck hook`, and the quick exit for a commit that cannot matter."""

import pytest

from kbcheck.files.git import Repository
from kbcheck.fleet.fleet import Fleet
from tests.gating.edits import ALLERGENS, CONFIG, GLUTEN, OVEN, add_keys, add_prose, lose_gluten
from tests.support import note, spawn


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


@pytest.mark.parametrize(
    ("fail_on", "body", "tolerated"),
    [("error", "", "1 lint warning"), ("never", "[[nowhere]]\n", "1 lint error; 1 lint warning")],
)
def test_findings_that_do_not_fail_are_counted_in_the_last_line(cafe, cli, fail_on, body, tolerated):
    cafe.commit({CONFIG: f"fail-on: {fail_on}\n"})
    add_keys(cafe, OVEN, "how to")
    cafe.stage({OVEN: (cafe.path / OVEN).read_text(encoding="utf-8") + body})
    done = cli("hook", cwd=cafe)
    assert done.code == 0
    assert done.out.splitlines()[-1].startswith(f"Lint and gate passed: {tolerated}; 42 questions")


def test_with_nothing_to_gate_the_last_line_still_speaks_for_both(repo, cli):
    repo.stage({"a/agent.txt": "", "a/tea.md": note("samovar", pad=12)})
    assert cli("hook", cwd=repo).out.startswith(
        "Lint and gate passed: compared nothing, as there is no earlier"
    )
    repo.commit()
    repo.stage({"main.py": "pass\n"})
    assert cli("hook").out.startswith("Lint and gate passed: compared nothing, as the commit changes no note")
    assert cli("gate", "--hook").out.startswith("Gate passed")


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


UNREAD = "as the commit changes no note"


@pytest.mark.parametrize("command", [["hook"], ["gate", "--hook"], ["hook", "--strict"]])
def test_a_commit_of_other_files_passes_without_reading_a_note(cafe, cli, monkeypatch, command):
    cafe.commit({"old.py": "pass\n"})
    others = ["main.py", "README.md", "requirements.txt", "kitchen/oven.png", ".github/workflows/ci.yml"]
    cafe.stage({"old.py": None} | dict.fromkeys(others, "text\n"))
    monkeypatch.delattr(Fleet, "paths")
    done = cli(*command, cwd=cafe)
    assert (done.code, UNREAD in done.out, done.err) == (0, True, "")


ROWS = f"{GLUTEN}\t{ALLERGENS}\n"


@pytest.mark.parametrize(
    ("before", "change"),
    [
        ({}, {"kitchen/profile/payslip.pdf": "private"}),
        ({}, {"kb-misses.txt": "1 2026-01-01 2026-01-01 a question\n"}),
        ({}, {"fleet/tools/build.py": "pass\n"}),
        ({}, {"INDEX.md": "# Index\n"}),
        ({}, {"kitchen/agent.txt": None}),
        ({}, {".kbcheck-accepted/a.yaml": "version: [\n"}),
        ({CONFIG: "gold: [asked.dat]\n", "asked.dat": ROWS}, {"asked.dat": "no answer\n"}),
        ({CONFIG: "gold: ['eval/*.csv']\n", "eval/a.csv": ROWS}, {"eval/a.csv": None}),
        ({CONFIG: "roots: [kitchen, docs]\n", "docs/logo.png": "image"}, {"docs/logo.png": None}),
        ({CONFIG: "exlude: [drafts]\n"}, {"main.py": "pass\n"}),
    ],
)
def test_any_file_that_a_fleet_depends_on_is_judged(cafe, cli, before, change):
    cafe.commit(before)
    cafe.stage(change)
    done = cli("hook", cwd=cafe)
    assert UNREAD not in done.out
    assert done.code != 0


def test_a_merge_that_keeps_nothing_of_the_other_branch_is_judged(cafe, cli):
    cafe.git("switch", "-qc", "work")
    add_keys(cafe, OVEN, "zither")
    cafe.commit()
    cafe.git("switch", "-q", "main")
    cafe.git("merge", "-q", "--no-ff", "--no-commit", "-s", "ours", "work")
    assert UNREAD not in cli("hook", cwd=cafe).out


def test_a_hook_that_passes_still_names_the_note_and_the_word_that_got_harder(cafe, cli):
    cafe.replace("bar/tools/grinder.md", "`tremonha`, ", "")
    cafe.stage()
    done = cli("hook", cwd=cafe)
    assert (done.code, done.out.splitlines()[-1].startswith("Lint and gate passed")) == (0, True)
    assert "harder  bar/tools/grinder.md: no longer first for `tremonha`" in done.out
