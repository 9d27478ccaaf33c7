"""What `init` writes, run by the real pre-commit with this kbcheck as a local hook."""

import pytest

from tests.precommit import HookedRepo
from tests.support import PROJECT

GRINDER = "bar/tools/grinder.md"
OTHER_HOOK = """\
repos:
  - repo: local
    hooks:
      - {id: other, name: the other hook, entry: git version, language: system, always_run: true}
"""


@pytest.fixture
def adopted(cafe, cli, tmp_path, monkeypatch):
    monkeypatch.setenv("PRE_COMMIT_HOME", str(tmp_path / "pre-commit"))
    monkeypatch.setenv("PYTHONPATH", str(PROJECT))
    monkeypatch.setattr("kbcheck.cli.init.find_origin", lambda *_: None)
    monkeypatch.setattr("kbcheck.integrations.init.pre_commit.shutil.which", lambda _: None)
    cafe.write({".pre-commit-config.yaml": OTHER_HOOK})
    assert cli("init", "--yes", cwd=cafe.path).code == 0
    cafe.commit()
    cafe.git("clone", "-q", "--bare", ".", tmp_path / "remote")
    cafe.git("remote", "add", "-f", "origin", tmp_path / "remote")
    cafe.git("checkout", "-q", "-b", "harm")
    cafe.replace("kitchen/knowledge/allergens.md", "`gluten`, ", "")
    cafe.commit()
    cafe.git("checkout", "-q", "-b", "row", "main")
    cafe.replace(GRINDER, "**Search for:** ", "**Search for:** `quokka`, ")
    cafe.commit({"gold.tsv": (cafe.path / "gold.tsv").read_text("utf-8") + f"a quokka\t{GRINDER}\n"})
    cafe.git("checkout", "-q", "main")
    hooked = HookedRepo(cafe.path)
    assert hooked.pre_commit("install").code == 0
    return hooked


def test_harm_is_neither_merged_nor_pushed_and_other_hooks_keep_their_stage(adopted):
    committed = adopted.try_commit("--allow-empty")
    assert (committed.code, "the other hook" in committed.out) == (0, True), committed.out
    for command, lost in (("push origin harm:main", "gluten"), ("merge --no-edit -s ours row", "quokka")):
        refused = adopted.try_git(*command.split())
        assert (refused.code, lost in refused.out) == (1, True), refused.out
        assert "the other hook" not in refused.out
    adopted.git("merge", "--abort")
    assert adopted.try_git("push", "origin", "main").code == 0
