"""Files that git stores otherwise than it checks them out."""

import shutil

import pytest

from tests.gating.edits import ALLERGENS, GOLD, LOST_GLUTEN, OVEN, add_keys, found, lose_gluten, untouchable
from tests.support import Repo

ROT13 = "tr A-Za-z N-ZA-Mn-za-m"
FILTERED = ["*.md", GOLD, "*"]
LOST_HIDDEN = [("lost", "(hidden)")]  # The JSON shows no question of a filtered gold file.


def encrypt(repo, pattern="*.md", place=".gitattributes", smudge=ROT13):
    repo.git("config", "filter.rot.clean", ROT13)
    repo.git("config", "filter.rot.smudge", smudge)
    repo.write({place: f"{pattern} filter=rot\n.gitattributes !filter\n"})
    repo.git("add", "--renormalize", ".")
    repo.stage()


@pytest.mark.parametrize("pattern", FILTERED)
def test_harm_behind_a_filter_fails_on_every_side(cafe, gate, pattern):
    encrypt(cafe, pattern)
    cafe.commit()
    assert "gluten" not in cafe.git("cat-file", "blob", f"HEAD:{GOLD if pattern == GOLD else ALLERGENS}")
    assert gate(cafe)["compared_nothing"]
    lose_gluten(cafe)
    lost = LOST_GLUTEN if pattern == "*.md" else LOST_HIDDEN
    assert found(gate(cafe)) == lost
    cafe.stage()
    before = untouchable(cafe)
    assert found(gate(cafe, "--hook")) == lost
    assert untouchable(cafe) == before
    cafe.commit()
    assert found(gate(cafe, "--base", "HEAD~1", "--head", "HEAD")) == lost


@pytest.mark.parametrize("place", [".git/info/attributes", ".git/own-attributes", "kitchen/.gitattributes"])
def test_attributes_count_wherever_git_reads_them(cafe, gate, place):
    cafe.git("config", "core.attributesFile", ".git/own-attributes")
    cafe.write({".git/info/exclude": ".gitattributes\n"})
    encrypt(cafe, "allergens.md", place)
    cafe.commit()
    lose_gluten(cafe)
    cafe.stage()
    assert found(gate(cafe, "--hook")) == LOST_GLUTEN


def test_each_side_is_read_with_its_own_attributes(cafe, gate):
    encrypt(cafe, "allergens.md")
    assert gate(cafe, "--hook")["compared_nothing"]
    cafe.commit()
    cafe.write({".gitattributes": None})
    lose_gluten(cafe)
    cafe.stage()
    assert found(gate(cafe, "--hook")) == LOST_GLUTEN
    cafe.commit()
    assert found(gate(cafe, "--base", "HEAD~1", "--head", "HEAD", "--no-cache")) == LOST_GLUTEN


def test_the_staged_lint_reads_the_plain_text(cafe, cli):
    encrypt(cafe, "oven.md")
    cafe.commit()
    add_keys(cafe, OVEN, "how to")
    cafe.stage()
    for flags in (["--staged"], ["--hook", OVEN]):
        findings = cli(*flags, "--format", "json", cwd=cafe).json["findings"]
        assert [finding["code"] for finding in findings] == ["W07"]


def test_a_warm_run_filters_only_what_changed(cafe, gate, tmp_path):
    log = tmp_path / "runs"
    encrypt(cafe, smudge=f"echo %f >> '{log.as_posix()}'; {ROT13}")
    cafe.commit()
    cafe.write({".kbcheck.yaml": "gate: {probes: 'off'}"})
    cafe.commit()
    gate(cafe)
    log.write_text("")
    add_keys(cafe, OVEN, "zither")
    cafe.stage()
    assert gate(cafe, "--hook")["passed"]
    assert set(log.read_text().split()) == {OVEN}


@pytest.mark.parametrize("pattern", FILTERED)
def test_a_clone_without_the_filter_exits_2_and_names_it(cafe, cli, tmp_path, pattern):
    encrypt(cafe, pattern)
    cafe.commit()
    lose_gluten(cafe)
    cafe.commit()
    cafe.git("clone", "-q", cafe.path, tmp_path / "locked")
    done = cli("gate", "--base", "HEAD~1", "--head", "HEAD", cwd=tmp_path / "locked")
    assert (done.code, "git filter `rot`" in done.err) == (2, True)


def test_a_clone_without_the_filter_may_still_commit_other_files(cafe, gate, tmp_path):
    encrypt(cafe, "oven.md")
    cafe.commit()
    cafe.git("clone", "-q", cafe.path, tmp_path / "locked")
    locked = Repo(tmp_path / "locked")
    locked.stage({"src/main.py": "pass\n"})
    assert gate(locked, "--hook")["compared_nothing"]


@pytest.mark.parametrize("smudge", ["false", "echo version https://git-lfs.github.com/spec/v1"])
def test_a_filter_that_gives_no_text_exits_2(cafe, cli, smudge):
    encrypt(cafe, "oven.md", smudge=smudge)
    cafe.commit()
    done = cli("gate", cwd=cafe)
    assert (done.code, f"{OVEN} is stored through the git filter `rot`" in done.err) == (2, True)


def test_a_filters_name_is_never_run(cafe, cli):
    cafe.commit({".gitattributes": "*.md filter=touch${IFS}made\n"})
    lose_gluten(cafe)
    assert cli("gate", cwd=cafe).code == 2
    assert not (cafe.path / "made").exists()


@pytest.mark.skipif(not shutil.which("git-lfs"), reason="git-lfs is not on PATH")
def test_harm_in_lfs_fails(cafe, gate):
    cafe.git("lfs", "install", "--local", "--skip-repo")
    cafe.git("lfs", "track", "allergens.md", GOLD)
    cafe.git("add", "--renormalize", ".")
    cafe.commit()
    lose_gluten(cafe)
    cafe.stage()
    assert found(gate(cafe, "--hook")) == LOST_HIDDEN


def test_a_note_checked_out_as_utf_16_is_judged_as_kb_finds_it(cafe, gate, cli):
    text = (cafe.path / ALLERGENS).read_text(encoding="utf-8")
    cafe.stage(
        {".gitattributes": "allergens.md working-tree-encoding=UTF-16\n", ALLERGENS: text.encode("utf-16")}
    )
    assert LOST_GLUTEN[0] in found(gate(cafe, "--hook"))
    findings = cli("--staged", ALLERGENS, "--format", "json").json["findings"]
    assert [finding["code"] for finding in findings] == ["K11"]


@pytest.mark.parametrize("attribute", ["ident", "text eol=crlf"])
def test_an_expanded_id_or_line_end_is_no_change(cafe, gate, attribute):
    cafe.replace(ALLERGENS, "Flour is", "$Id$ Flour is")
    cafe.commit({".gitattributes": f"allergens.md {attribute}\n"})
    cafe.write({ALLERGENS: None})
    cafe.git("checkout", "--", ALLERGENS)
    assert gate(cafe)["compared_nothing"]
    lose_gluten(cafe)
    assert found(gate(cafe)) == LOST_GLUTEN


@pytest.mark.parametrize("form", ["github", "sarif"])
def test_the_lint_formats_for_ci_hide_the_words_of_a_filtered_note(cafe, cli, form):
    encrypt(cafe, "oven.md")
    add_keys(cafe, OVEN, "the biopsy")
    add_keys(cafe, ALLERGENS, "the samovar")
    for paths in ((), (OVEN, ALLERGENS)):
        out = cli(*paths, "--format", form, cwd=cafe).out
        assert (OVEN in out, "biopsy" in out, "samovar" in out) == (True, False, True)
    assert "biopsy" in cli(cwd=cafe).out
