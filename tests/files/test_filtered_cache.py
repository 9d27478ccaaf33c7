"""The words of a note that git stores through a filter are never written to the cache."""

import shutil
import subprocess

import pytest

from tests.support import PROJECT, Repo, note

ROT13 = "tr A-Za-z N-ZA-Mn-za-m"
SECRET = "kitchen/knowledge/safe.md"
TEXT = note("quokkakey", "safe code", title="Quokkatitle", body="Turn it to quokkabody.", pad=12)
COMMANDS = [
    [],
    ["--info", SECRET],
    ["index"],
    ["hook"],
    ["gate"],
    ["route", "where is the safe code"],
    ["eval", "gold.tsv"],
    ["compare", "gold.tsv"],
    ["--fix-suggest"],
]


@pytest.fixture
def cached(tmp_path, monkeypatch):
    """A function that returns all the bytes in this test's own cache."""
    monkeypatch.setenv("KBCHECK_CACHE_DIR", str(tmp_path / "cache"))
    return lambda: b"".join(path.read_bytes() for path in (tmp_path / "cache").iterdir()).lower()


def encrypt(repo, pattern="safe.md"):
    repo.git("config", "filter.rot.clean", ROT13)
    repo.git("config", "filter.rot.smudge", ROT13)
    repo.write({".gitattributes": f"{pattern} filter=rot\n"})
    repo.git("add", "--renormalize", ".")


def test_no_command_stores_them(cafe, cli, cached):
    encrypt(cafe)
    cafe.commit({SECRET: TEXT})
    cafe.stage({SECRET: TEXT + "Then quokkaedit.\n"})
    for command in COMMANDS:
        assert cli(*command, cwd=cafe).code != 2, command
        assert b"quokka" not in cached(), command
    assert b"gluten" in cached()
    assert "safe.md" in cli("route", "quokkakey").out


def test_what_was_stored_before_the_note_got_its_filter_is_deleted(cafe, cli, cached):
    cafe.commit({SECRET: TEXT})
    cli("index", cwd=cafe)
    assert b"quokkabody" in cached()
    encrypt(cafe)
    cafe.stage({SECRET: TEXT + "Then quokkaedit.\n"})
    assert cli("hook").code != 2
    assert b"quokka" not in cached()


def test_a_base_that_is_a_repository_of_its_own_counts_too(tmp_path, cli, cached):
    fleet = shutil.copytree(PROJECT / "examples" / "cafe", tmp_path / "fleet")
    subprocess.run(["git", "init", "-q", fleet / "kitchen"], check=True)
    encrypt(Repo(fleet / "kitchen"))
    (fleet / SECRET).write_text(TEXT)
    assert "safe.md" in cli("route", "quokkakey", cwd=fleet).out
    assert b"quokka" not in cached()


def test_a_filter_on_other_files_leaves_the_index_in_the_cache(cafe, cli, cached):
    encrypt(cafe, "*.png")
    cafe.commit({SECRET: TEXT})
    cli("index", cwd=cafe)
    assert b"quokkabody" in cached()
