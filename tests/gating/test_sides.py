"""git as people use it."""

import json
import shutil
import subprocess

import pytest

from tests.gating.edits import (
    ALLERGENS,
    GLUTEN,
    GLUTEN_ROW,
    GOLD,
    LOST_GLUTEN,
    MB_WAY,
    OVEN,
    add_keys,
    add_prose,
    found,
    lose_gluten,
    steal_mb_way,
    untouchable,
)
from tests.support import PROJECT, Repo, note, spawn

CAFE = PROJECT / "examples" / "cafe"


def diverge(repo, on_main, on_work=add_prose):
    repo.git("branch", "work")
    on_main(repo)
    repo.commit()
    repo.git("checkout", "-q", "work")
    on_work(repo)
    repo.commit()


def clone(repo, target, *options):
    repo.git("config", "uploadpack.allowFilter", "true")
    repo.git("clone", "-q", *options, repo.path.as_uri(), target)
    return Repo(target)


def test_the_hook_judges_what_is_staged_and_not_the_disk(cafe, gate):
    lose_gluten(cafe)
    assert gate(cafe, "--hook")["compared_nothing"]
    cafe.stage()
    cafe.write({ALLERGENS: (CAFE / ALLERGENS).read_bytes()})
    assert found(gate(cafe, "--hook")) == LOST_GLUTEN
    assert gate(cafe)["passed"]


def test_a_passing_hook_prints_one_line(cafe, cli):
    add_prose(cafe, ALLERGENS)
    cafe.stage()
    assert cli("gate", "--hook", cwd=cafe) == (
        0,
        "Gate passed: 42 questions (HEAD against what is staged).\n",
        "",
    )


def test_untracked_and_intent_to_add_notes_are_not_being_committed(cafe, gate):
    cafe.write({"bar/gluten.md": note("gluten", "almond cake")})
    cafe.git("add", "-N", "bar/gluten.md")
    assert gate(cafe, "--hook")["compared_nothing"]
    assert found(gate(cafe)) == LOST_GLUTEN


def test_base_means_the_merge_base(cafe, gate):
    diverge(cafe, lambda repo: add_keys(repo, ALLERGENS, "without eggs", "cakes"), lose_gluten)
    report = gate(cafe, "--base", "main")
    assert found(report) == LOST_GLUTEN
    assert report["control"]["commit"] == cafe.git("merge-base", "main", "work")


@pytest.mark.parametrize("flags", [("--hook",), (), ("--base", "main")])
def test_a_merge_is_blamed_only_for_what_neither_parent_had(cafe, gate, flags):
    diverge(cafe, lose_gluten)
    cafe.git("merge", "--no-commit", "main")
    assert gate(cafe, *flags)["passed"]
    steal_mb_way(cafe)
    cafe.stage()
    assert found(gate(cafe, *flags)) == [("lost", MB_WAY)]


def test_a_merge_may_not_break_a_row_that_only_the_other_parent_has(cafe, gate):
    cafe.replace(GOLD, GLUTEN_ROW, "")
    cafe.commit()
    diverge(cafe, lambda repo: repo.write({GOLD: (CAFE / GOLD).read_bytes()}))
    cafe.git("merge", "--no-commit", "main")
    lose_gluten(cafe)
    assert found(gate(cafe)) == LOST_GLUTEN


def test_a_merge_may_not_drop_this_branchs_own_fix(cafe, gate):
    lose_gluten(cafe)
    cafe.commit()
    diverge(cafe, add_prose, lambda repo: add_keys(repo, ALLERGENS, "gluten"))
    cafe.git("merge", "--no-commit", "main")
    cafe.git("checkout", "main", "--", ALLERGENS)
    assert found(gate(cafe, "--hook")) == LOST_GLUTEN


MERGED_IN = {
    "a note and its rows deleted": lambda repo: repo.write({ALLERGENS: None, GOLD: f"oven\t{OVEN}\n"}),
    "a row given up": lambda repo: repo.replace(GOLD, GLUTEN_ROW, f"{GLUTEN}\t{OVEN}\n"),
    "the gold removed": lambda repo: repo.write({GOLD: None, ".kbcheck.yaml": None}),
    "a stopword": lambda repo: repo.write({".kbcheck.yaml": "stopwords: {add: [gluten]}"}),
    "a miss raised": lambda repo: add_keys(repo, OVEN, "pacote", "dura"),
}


@pytest.mark.parametrize("change", MERGED_IN)
def test_whatever_the_other_parent_did_is_inherited(cafe, gate, change):
    diverge(cafe, MERGED_IN[change])
    cafe.git("merge", "--no-commit", "main")
    report = gate(cafe, "--hook")
    assert (report["regressions"], {item["excuse"] for item in report["excused"]}) == ([], {"inherited"})


@pytest.mark.parametrize("flags", [("--hook",), ()])
def test_unmerged_paths_exit_2(cafe, cli, flags):
    diverge(cafe, lose_gluten, lambda repo: add_keys(repo, ALLERGENS, "soya"))
    assert subprocess.run(["git", "merge", "main"], cwd=cafe, capture_output=True).returncode == 1
    done = cli("gate", *flags, cwd=cafe)
    assert done.code == 2
    assert f"unmerged: {ALLERGENS}" in done.err


def test_a_shallow_clone_without_the_base_names_a_fetch_that_works(cafe, cli, tmp_path):
    diverge(cafe, add_prose, lose_gluten)
    shallow = clone(cafe, tmp_path / "shallow", "--depth=1")
    done = cli("gate", "--base", "origin/main", cwd=shallow)
    assert done.code == 2
    shallow.git(*done.err.split("`")[3].split()[1:])
    assert cli("gate", "--base", "origin/main").code == 1


def test_a_blobless_clone_fetches_what_it_lacks_in_one_call(cafe, tmp_path):
    for path in cafe.path.rglob("*.md"):
        add_prose(cafe, path)
    lose_gluten(cafe)
    cafe.commit()
    blobless = clone(cafe, tmp_path / "blobless", "--filter=blob:none")
    packs = blobless.path / ".git" / "objects" / "pack"
    before = len(list(packs.glob("*.pack")))
    done = spawn("gate", "--base", "HEAD~1", "--format", "json", cwd=blobless, env={"GIT_NO_LAZY_FETCH": "0"})
    assert found(done.json) == LOST_GLUTEN
    assert len(list(packs.glob("*.pack"))) == before + 1


@pytest.mark.parametrize("setup", ["sha256", "autocrlf", "committed-crlf"])
def test_ids_that_differ_from_the_disks_are_no_change(tmp_path, gate, setup):
    repo = Repo(shutil.copytree(CAFE, tmp_path / "cafe"))
    repo.git("init", "-q", f"--object-format={'sha256' if setup == 'sha256' else 'sha1'}")
    repo.git("config", "core.autocrlf", str(setup == "autocrlf").lower())
    if setup != "sha256":
        repo.write({p: p.read_bytes().replace(b"\n", b"\r\n") for p in repo.path.glob("[!.]*/**/*.md")})
    repo.commit()
    assert gate(repo)["compared_nothing"]
    lose_gluten(repo)
    repo.commit()
    report = gate(repo, "--base", "HEAD~1")
    assert (found(report), report["uncovered"]) == (LOST_GLUTEN, [])


def test_a_fleet_in_a_subdirectory_with_odd_names_is_reported_from_where_one_stands(repo, cli):
    shutil.copytree(CAFE, repo.path / "größe x" / "café")
    repo.commit({"docs/page.md": "# Page\n"})
    lose_gluten(repo, "größe x/café/")
    assert cli("gate", cwd=repo.path / "docs").out.startswith(f"../größe x/café/{ALLERGENS}:3:")
    assert cli("gate", "--format", "json").json["regressions"][0]["caused_by"] == [
        f"größe x/café/{ALLERGENS}"
    ]


def test_a_submodule_is_left_out_and_is_gated_from_inside(cafe, gate, tmp_path):
    outer = Repo(tmp_path / "outer")
    outer.write({"a/agent.txt": "", "a/one.md": note("kiwi"), "gold.tsv": "kiwi\ta/one.md\n"})
    outer.git("init", "-q")
    outer.git("-c", "protocol.file.allow=always", "submodule", "add", "-q", cafe.path, "cafe")
    outer.commit()
    lose_gluten(outer, "cafe/")
    assert gate(outer)["compared_nothing"]
    assert found(gate(outer, "cafe")) == LOST_GLUTEN


def test_the_index_working_tree_and_stash_are_left_byte_for_byte(cafe, cli):
    add_prose(cafe)
    cafe.git("stash")
    diverge(cafe, add_prose, lose_gluten)
    steal_mb_way(cafe)
    cafe.stage()
    add_prose(cafe, OVEN)
    cafe.write({"bar/new.md": note("zither"), GOLD: (CAFE / GOLD).read_bytes()})
    before = untouchable(cafe)
    for flags in ((), ("--hook",), ("--base", "main"), ("--base", "main", "--head", "work"), ("--all",)):
        for form in ("text", "json", "markdown", "github", "html"):
            assert cli("gate", *flags, "--format", form, cwd=cafe).code == 1
            assert untouchable(cafe) == before


def test_two_runs_give_the_same_bytes_bound_to_their_inputs(cafe):
    control = cafe.git("rev-parse", "HEAD")
    lose_gluten(cafe)
    steal_mb_way(cafe)
    candidate = cafe.commit()
    arguments = ("gate", "--base", control, "--head", candidate, "--format", "json")
    runs = [spawn(*arguments, cwd=cafe, env={"PYTHONHASHSEED": seed}).out for seed in "12"]
    assert len({run.partition('"timings"')[0] for run in runs}) == 1
    report = json.loads(runs[0])
    before, after = report["control"], report["candidate"]
    assert (before["commit"], after["commit"]) == (control, candidate)
    assert [name for name in before["hashes"] if before["hashes"][name] != after["hashes"][name]] == [
        "corpus"
    ]


def test_a_clean_hook_run_loads_nothing_heavy(cafe):
    add_keys(cafe, OVEN, "zither")
    cafe.stage()
    spawn("gate", "--hook", cwd=cafe)
    done = spawn("gate", "--hook", cwd=cafe, env={"PYTHONPROFILEIMPORTTIME": "1"})
    loaded = {line.rpartition("|")[2].strip() for line in done.err.splitlines()}
    assert "kbcheck.gating.judge" in loaded
    assert loaded.isdisjoint({"git", "rich", "ruamel.yaml"})
