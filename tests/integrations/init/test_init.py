import json
import os
import subprocess
import sys

import pytest
from ruamel.yaml import YAML

from kbcheck.integrations.init.pre_commit import Origin, find_origin
from kbcheck.linting.rules.private import LOG_NAMES
from tests.support import PROJECT, note, write

FLEET = {
    "store/agent.txt": "",
    "store/dns.md": note("dns", title="Name servers"),
    "store/mail.md": note("mail"),
}
GITHUB = ("--repo", "https://github.com/example/kbcheck.git", "--rev", "v1")


@pytest.fixture(autouse=True)
def installed_from(tmp_path, monkeypatch):
    """Say where kbcheck was installed from, as an installer does. At first, from a package."""
    info = write(tmp_path / "site/kbcheck-0.dist-info", {"METADATA": "Name: kbcheck\nVersion: 0\n"})
    monkeypatch.syspath_prepend(info.parent)
    return lambda record: write(info, {"direct_url.json": json.dumps(record)})


def read_yaml(path):
    return YAML(typ="safe").load(path)


def tree(repo):
    files = (path for path in repo.path.rglob("*") if path.is_file() and ".git" not in path.parts)
    return {path.relative_to(repo.path).as_posix(): path.read_bytes() for path in files}


def page(front_matter, body=""):
    return f"---\n{front_matter}\n---\n{body}\n"


def test_with_no_one_to_ask_only_the_config_and_hooks_are_written(repo, cli):
    repo.write(FLEET)
    done = cli("init", *GITHUB, cwd=repo.path)
    assert tree(repo).keys() - FLEET.keys() == {".kbcheck.yaml", ".pre-commit-config.yaml"}
    assert all(f"add --{extra}" in done.out for extra in ("gitignore", "workflow", "baseline"))
    assert all(
        step in done.out for step in ("pre-commit install", "kbcheck --fix-suggest", "kbcheck gold add")
    )


def test_accepting_everything_gives_a_passing_lint_and_gate(repo, cli):
    repo.write({**FLEET, "store/profile/me.md": "", ".gitignore": "*.log"})
    assert cli("init", "--yes", *GITHUB, cwd=repo.path).code == 0
    ignored = (repo.path / ".gitignore").read_text().split()
    assert ignored == ["*.log", "kb-misses.txt*", *(f"{name}*" for name in LOG_NAMES[1:]), "/store/profile/"]
    assert "gold.tsv" not in tree(repo)
    assert "gold" not in read_yaml(repo.path / ".kbcheck.yaml")
    assert cli("init", "--gold").code == 0
    steps = read_yaml(repo.path / ".github/workflows/kbcheck.yml")["jobs"]["kbcheck"]["steps"]
    assert steps[-1]["uses"] == "example/kbcheck@v1"
    repo.commit()
    assert (cli().code, cli("gate").code) == (0, 0)
    assert cli("--select", "K08,K09", "--no-baseline", "--format", "json").json["findings"] == []
    repo.write({"store/dns.md": None})
    assert cli("gate").code == 1


def test_a_committed_folder_with_a_private_name_is_not_ignored(repo, cli):
    repo.commit({"projects/a.md": note("dns")})
    cli("init", "--gitignore", cwd=repo.path)
    assert (repo.path / ".gitignore").read_text() == "kb-misses.txt*\n"


def test_nothing_is_overwritten(repo, cli):
    own = {
        ".kbcheck.yaml": "ignore: [W07]\n",
        ".pre-commit-config.yaml": "repos:\n- repo: x\n  hooks: [{id: kbcheck}]\n",
        ".github/workflows/kbcheck.yml": "mine",
        ".kbcheck-baseline.json": '{"version": 1, "files": {}}',
        ".gitignore": "kb-*.txt\n",
        "gold.tsv": "q\t-\n",
    }
    repo.write(FLEET | own)
    before = tree(repo)
    assert cli("init", "--yes", "--gold", *GITHUB, cwd=repo.path).code == 0
    assert tree(repo) == before


def test_a_named_folder_becomes_the_root(repo, cli):
    repo.write({"site/my notes/a.md": page("keywords: dns\ntitle: Name servers"), "other/b.md": ""})
    cli("init", "--gold", cwd=repo.path / "site/my notes")
    assert read_yaml(repo.path / ".kbcheck.yaml")["roots"] == ["site/my notes"]
    assert cli("eval", "gold.tsv", cwd=repo.path).code == 0


def test_outside_a_repository(tmp_path, cli):
    root = write(tmp_path / "fleet", FLEET)
    assert "hooks need a git repository" in cli("init", root, "--yes").out
    assert cli(root).code == 0


@pytest.mark.parametrize(
    "flags", ["--workflow", "--repo https://example.invalid/x", "--rev v1", "--keys-from keyword", "nowhere"]
)
def test_a_request_that_cannot_work_writes_nothing(repo, cli, flags):
    repo.write(FLEET)
    assert cli("init", *flags.split(), cwd=repo.path).code == 2
    assert tree(repo).keys() == FLEET.keys()


def test_a_broken_hook_config_is_left_alone_and_the_lines_are_shown(repo, cli):
    repo.write({**FLEET, ".pre-commit-config.yaml": "repos: [\n"})
    done = cli("init", cwd=repo.path)
    assert (done.code, "- id: kbcheck-all" in done.out) == (2, True)
    assert tree(repo)[".pre-commit-config.yaml"] == b"repos: [\n"


def test_the_origin_is_where_the_install_came_from(repo, installed_from):
    assert find_origin(None, None) is None
    installed_from(
        {"url": "https://me:pw@github.com/a/kbcheck", "vcs_info": {"vcs": "git", "commit_id": "c0"}}
    )
    assert find_origin(None, None) == Origin("https://github.com/a/kbcheck", "c0")
    assert find_origin(None, "v2").action == "a/kbcheck@v2"
    installed_from({"url": repo.path.as_uri(), "dir_info": {}})
    assert find_origin(None, None) is None
    head = repo.commit({".pre-commit-hooks.yaml": ""})
    assert find_origin(None, None) == Origin(repo.path.resolve().as_posix(), head)


@pytest.mark.skipif(os.name == "nt", reason="needs a pseudo-terminal")
@pytest.mark.parametrize(("typed", "is_accepted"), [(b"what\n\nno\n", True), (b"\x04", False)])
def test_prompts_on_a_terminal(repo, monkeypatch, typed, is_accepted):
    repo.write(FLEET)
    monkeypatch.delenv("CI", raising=False)
    monkeypatch.setenv("PYTHONPATH", str(PROJECT))
    keyboard, terminal = os.openpty()
    os.write(keyboard, typed)
    command = [sys.executable, "-m", "kbcheck", "init", "--no-hooks", "--no-workflow"]
    subprocess.run(command, cwd=repo.path, stdin=terminal, stderr=terminal, timeout=50, check=True)
    assert b"[Y/n]" in os.read(keyboard, 10_000)
    os.close(keyboard)
    os.close(terminal)
    assert tree(repo).keys() - FLEET.keys() == {".kbcheck.yaml", *[".gitignore"] * is_accepted}
