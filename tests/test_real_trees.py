"""The linter on other people's trees, and on the examples."""

import re
import shutil

from kbcheck.linting.rules import RULES
from tests.findings import codes
from tests.precommit import HookedRepo
from tests.support import PROJECT, write


def findings(cli, *arguments):
    return cli("--format", "json", *arguments).json["findings"]


def test_the_broken_example_shows_every_rule(repo, cli):
    shutil.copytree(PROJECT / "examples" / "broken", repo.path, dirs_exist_ok=True)
    assert set(codes(findings(cli, repo.path))) == {rule.code for rule in RULES}


def test_the_good_example_is_clean(cafe, cli):
    assert cli(cafe.path).out == "No findings in 15 notes.\n"


def test_the_ulpia_demo_is_clean(ulpia_demo, cli):
    assert cli(ulpia_demo).out == "No findings in 11 notes.\n"


def test_every_keyworded_docker_page_is_an_entry(docker_docs, cli, tmp_path):
    config = write(tmp_path, {"config.yaml": "keys-from: [keywords]\n"}) / "config.yaml"
    found = findings(cli, docker_docs, "--config", config)
    texts = {
        path.resolve().as_posix(): path.read_text(encoding="utf-8") for path in docker_docs.rglob("*.md")
    }
    has_keys = r"(?im)^keywords:(?: *\S| *\n +\S)"
    keyworded = {path for path, text in texts.items() if re.search(has_keys, text.partition("\n---")[0])}
    keyless = {item["path"] for item in found if item["code"] in ("E02", "K03")}
    assert len(keyworded) == 813
    assert keyless == {path for path in texts.keys() - keyworded if not path.lower().endswith("/readme.md")}
    for item in filter(lambda item: item["key"], found):
        line = texts[item["path"]].split("\n")[item["line"] - 1]
        marked = line[item["column"] - 1 : item["end_column"] - 1]
        is_wrapped = item["end_column"] > len(line.rstrip()) and item["key"].startswith(f"{marked} ")
        assert marked == item["key"] or is_wrapped


def test_init_on_docker_docs_gives_a_hook_that_fails_only_on_what_is_new(
    docker_docs, repo, cli, monkeypatch, tmp_path
):
    shutil.copytree(docker_docs, repo.path, dirs_exist_ok=True)
    repo.commit()
    # With no origin to install from, init writes hooks that run this checkout.
    monkeypatch.setattr("kbcheck.cli.init.find_origin", lambda repo, rev: None)
    monkeypatch.setattr("shutil.which", lambda name: None)
    monkeypatch.setenv("PYTHONPATH", str(PROJECT))
    monkeypatch.setenv("PRE_COMMIT_HOME", str(tmp_path / "home"))
    assert cli("init", "--yes", cwd=repo.path).code == 0
    hooked = HookedRepo(repo.path)
    assert hooked.pre_commit("install").code == 0
    hooked.commit()
    assert hooked.pre_commit("run", "--all-files").code == 0
    hooked.replace("content/guides/agentic-ai.md", "keywords: AI,", "keywords: the swarm, AI,")
    done = hooked.try_commit("-a")
    assert done.code == 1
    assert re.findall(r"(?m)^\S+: [EKW]\d\d `.*?`", done.out) == [
        "content/guides/agentic-ai.md:4:11: W07 `the swarm`"
    ]


def test_a_vaults_links_are_reported_only_once_they_break(obsidian_docs, cli, tmp_path):
    vault = shutil.copytree(obsidian_docs, tmp_path / "vault")
    assert findings(cli, vault, "--select", "E01,W01") == []
    (vault / "Queries" / "Filters.md").unlink()
    written = r"\[\[(?:Queries/)?Filters(?:\.md)?(?:[#|\]]|\\\|)"
    expected = sum(
        len(re.findall(written, path.read_text(encoding="utf-8"), re.I)) for path in vault.rglob("*.md")
    )
    assert expected > 50
    assert codes(findings(cli, vault, "--select", "E01,W01")) == ["E01"] * expected
