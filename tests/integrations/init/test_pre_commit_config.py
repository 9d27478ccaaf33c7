import difflib

import pytest
from pre_commit.clientlib import load_config
from ruamel.yaml import YAML

from kbcheck.errors import ConfigError
from kbcheck.integrations.init.pre_commit import (
    LOCAL_HOOK,
    Origin,
    hooks_entry,
    missing_settings,
    with_entry,
    with_items,
)
from tests.support import PROJECT

ENTRY = hooks_entry(Origin("https://example.invalid/kbcheck", "1.10"))
OTHER = "repo: meta\n{0}hooks:\n{1}id: identity  # why not\n"
CONFIGS = {
    "empty": "",
    "comments only": "# nothing yet",
    "no items": "repos:\n# later\nfail_fast: true\n",
    "empty flow": "repos: []  # later\n",
    "flow": "repos: [{repo: meta, hooks: [{id: identity}]}]\n",
    "json": '{\n  "repos": [\n    {"repo": "meta", "hooks": [{"id": "identity"}]}\n  ]\n}\n',
    "sample": "# See the docs\nrepos:\n-   " + OTHER.format("    ", "    -   "),
    "indented": "---\nrepos:\n  - "
    + OTHER.format("    ", "      - ")
    + "\n# For the bot\nci:\n  skip: [x]\n",
    "margin": "repos:\n- " + OTHER.format("  ", "  - ").rstrip(),
    "dash alone": "repos:\n  -\n    " + OTHER.format("    ", "      - "),
    "block text": "repos:\n- " + OTHER.format("  ", "  - ") + "    exclude: |\n      (?x)a\n      # b\n...\n",
}


@pytest.mark.parametrize("entry", [ENTRY, hooks_entry(None)], ids=["remote", "local"])
@pytest.mark.parametrize("name", CONFIGS)
def test_pre_commit_reads_the_result_and_no_text_is_lost(tmp_path, name, entry):
    edited = with_entry(CONFIGS[name].encode(), entry, "config")
    (tmp_path / "config").write_bytes(edited)
    (added,) = (repo for repo in load_config(str(tmp_path / "config"))["repos"] if repo["repo"] != "meta")
    assert ([hook["id"] for hook in added["hooks"]], added.get("rev")) == (["kbcheck-all"], entry.get("rev"))
    remaining = iter(edited.decode())
    assert all(character in remaining for character in CONFIGS[name].replace(" []", ""))
    for setting, items in missing_settings({}, ()).items():
        edited = with_items(edited, setting, items, "config")
    (tmp_path / "config").write_bytes(edited)
    config = load_config(str(tmp_path / "config"))
    assert config["default_install_hook_types"] == ["pre-commit", "pre-merge-commit", "pre-push"]
    assert config["default_stages"] == ["pre-commit", "manual"]


@pytest.mark.parametrize("listed", [" [commit-msg, pre-commit]  # ours", "\n- commit-msg\n- pre-commit"])
@pytest.mark.parametrize("stages", ["", "default_stages: [commit-msg]\n"])
def test_the_users_own_hook_types_and_stages_stay(repo, cli, listed, stages):
    repo.write({".pre-commit-config.yaml": f"default_install_hook_types:{listed}\n{stages}repos: []\n"})
    assert cli("init", cwd=repo.path).code == 0
    config = load_config(".pre-commit-config.yaml")
    assert config["default_install_hook_types"] == [
        "pre-merge-commit",
        "pre-push",
        "commit-msg",
        "pre-commit",
    ]
    assert config["default_stages"] == (["commit-msg"] if stages else ["commit-msg", "pre-commit", "manual"])


def test_the_two_older_hooks_are_not_doubled_and_come_to_guard_pushes(repo, cli):
    old = "repos:\n- repo: x\n  rev: v1\n  hooks: [{id: kbcheck}, {id: kbcheck-gate}]\n"
    repo.write({".pre-commit-config.yaml": old})
    assert "now guard merges and pushes" in cli("init", cwd=repo.path).out
    assert "it already runs kbcheck" in cli("init").out
    assert (repo.path / ".pre-commit-config.yaml").read_text().endswith(old)
    assert "pre-push" in load_config(".pre-commit-config.yaml")["default_install_hook_types"]


def test_the_new_lines_take_the_files_indentation_and_line_ends():
    old = CONFIGS["sample"].replace("\n", "\r\n")
    new = with_entry(old.encode("utf-8-sig"), ENTRY, "config").decode("utf-8-sig")
    assert [line for line in difflib.ndiff(old.split("\r\n"), new.split("\r\n")) if line[0] != " "] == [
        "+ -   repo: https://example.invalid/kbcheck",
        '+     rev: "1.10"',
        "+     hooks:",
        "+     -   id: kbcheck-all",
    ]


@pytest.mark.parametrize("text", ["repos: 3\n", "- a\n", "repos: [\n", "x: &x []\nrepos: *x\n"])
def test_a_config_that_cannot_be_added_to_is_refused(text):
    with pytest.raises(ConfigError):
        with_entry(text.encode(), ENTRY, "config")


def test_the_local_hook_is_the_published_one():
    published = YAML(typ="safe").load(PROJECT / ".pre-commit-hooks.yaml")
    (hook,) = (hook for hook in published if hook["id"] == LOCAL_HOOK["id"])
    own = ("description", "language", "minimum_pre_commit_version")
    assert {key: hook[key] for key in hook if key not in own} == LOCAL_HOOK
