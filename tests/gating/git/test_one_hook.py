"""`kbcheck hook`, and the quick exit for a commit that cannot matter."""

import random
import shutil
import subprocess

import pytest

from kbcheck.cli.unrelated import is_unrelated_commit
from kbcheck.files.git import Repository
from kbcheck.fleet.fleet import Fleet
from kbcheck.fleet.locate import Locator
from kbcheck.fleet.workspace import Workspace
from kbcheck.gold.rows import find_gold_paths
from kbcheck.linting.baseline.locate import baseline_path
from tests.gating.edits import ALLERGENS, CONFIG, GLUTEN, OVEN, add_keys, add_prose, lose_gluten
from tests.support import PROJECT, note, spawn


def test_both_jobs_run_and_either_fails_the_commit(cafe, cli):
    add_keys(cafe, OVEN, "how to")
    cafe.stage()
    linted = cli("hook", cwd=cafe)
    assert (linted.code, "W07" in linted.out, "Gate passed" in linted.out) == (1, True, True)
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


def test_run_by_hand_it_lints_every_note(cafe, cli, monkeypatch):
    add_keys(cafe, OVEN, "how to")
    cafe.commit()
    cafe.stage({"main.py": "pass\n"})
    monkeypatch.setenv("PRE_COMMIT", "1")
    done = spawn("hook", cwd=cafe)
    assert (done.code, "W07" in done.out) == (1, True)


@pytest.mark.parametrize("command", [["hook"], ["gate", "--hook"], ["check", "--hook"]])
def test_a_commit_outside_the_fleet_loads_next_to_nothing(cafe, command):
    cafe.stage({"src/main.py": "pass\n", "CHANGELOG.md": "# Changes\n"})
    done = spawn(*command, cwd=cafe, env={"PYTHONPROFILEIMPORTTIME": "1"})
    loaded = {line.rpartition("|")[2].strip() for line in done.err.splitlines()}
    assert (done.code, "compared nothing" in done.out) == (0, command[0] != "check")
    assert "kbcheck.cli.unrelated" in loaded
    assert loaded.isdisjoint({"kbcheck.cli.main", "argparse", "sqlite3"})


def test_a_merge_is_never_skipped(cafe, monkeypatch):
    cafe.git("checkout", "-qb", "theirs")
    cafe.commit({"a.py": "a"})
    cafe.git("checkout", "-q", "main")
    cafe.git("merge", "--no-commit", "--no-ff", "theirs")
    monkeypatch.chdir(cafe)
    assert not is_unrelated_commit()


@pytest.mark.parametrize(
    ("config", "path", "is_skipped"),
    [
        ("roots: [kb]", "docs/page.md", True),
        ("roots: [kb, docs]", "docs/page.md", False),
        ("roots:\n- kb\n- ./docs", "docs/page.md", False),
        ("exclude: ['drafts/**']\ngold: ['kb/*.tsv']", "requirements.txt", True),
        ("gold: [questions.txt]", "questions.txt", False),
        ("gold:\n  - asked/*", "asked/one", False),
        ("baseline: known.json", "known.json", False),
    ],
)
def test_the_config_says_what_can_matter(repo, monkeypatch, config, path, is_skipped):
    shutil.copytree(PROJECT / "examples" / "cafe", repo.path / "kb")
    repo.commit({CONFIG: f"{config}\n", f"kb/{CONFIG}": None})
    repo.stage({path: "text\n"})
    monkeypatch.chdir(repo)
    assert is_unrelated_commit() == is_skipped


FOLDERS = [
    "",
    "",
    "a/",
    "a/b/",
    "docs/",
    "kb/",
    "kb/a/",
    "fleet/",
    "fleet/a/",
    "kb/fleet/a/",
    "build/a/",
    ".x/a/",
]
ROUNDS = 30
FILES = {
    "agent.txt": [""],
    "INDEX.md": ["# Index"],
    "fleet.txt": ["", "attach = ../docs", "attach = docs", "disable = a"],
    "page.md": [note("kiwi")],
    "page.mdx": [note("kiwi")],
    "main.py": ["pass"],
    "q.txt": ["kiwi\t-"],
    CONFIG: [
        *(
            "",
            "roots: [docs]",
            "roots: [.]",
            "roots: [a/b, docs/]",
            "roots:\n  - kb",
            "keys-from: [keywords]",
        ),
        *("gold: [q.txt]", "gold: ['**/*.txt']", "{gold: ['docs/*']}", "baseline: main.py"),
    ],
}


def what_is_checked(repo):
    """All that the full run would read of each fleet, with its content."""
    with Workspace(str(repo.path), use_cache=False) as workspace:
        files, seen = workspace.staged(), {}
        for root in Locator(workspace, files, lenient=True).roots_near("", True):
            fleet = Fleet.open(workspace, files, root)
            others = filter(files.has, [*find_gold_paths(fleet), baseline_path(fleet)])
            seen[root] = fleet.layout, fleet.content_ids, {path: files.content_id(path) for path in others}
        return seen


def test_no_commit_that_is_skipped_changes_what_is_checked(repo, monkeypatch):
    monkeypatch.chdir(repo)
    chance, skipped = random.Random(1), 0

    def some_file():
        name = chance.choice([*FILES, "agent.txt"])
        return chance.choice(FOLDERS) + name, chance.choice(FILES[name]) + "\n"

    for _ in range(ROUNDS):
        subprocess.run(["git", "rm", "-rfq", "--ignore-unmatch", "."], check=True)
        files = dict(some_file() for _ in range(chance.randint(1, 6)))
        repo.commit(files)
        before = what_is_checked(repo)
        for _ in range(5):
            path = chance.choice(FOLDERS) + chance.choice(["page.md", "page.mdx", "main.py", "q.txt"])
            repo.stage(chance.choice([{path: note("fig")}] * 3 + [{chance.choice(list(files)): None}]))
            if is_unrelated_commit():
                skipped += 1
                assert what_is_checked(repo) == before, (files, repo.git("status", "--short"))
            repo.git("reset", "-q", "--hard")
    assert skipped > ROUNDS // 2
