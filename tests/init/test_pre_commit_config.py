import difflib

import pytest
from pre_commit.clientlib import load_config
from ruamel.yaml import YAML

from kbcheck.errors import ConfigError
from kbcheck.init.hooks import LOCAL_HOOKS, hooks_entry
from kbcheck.init.origin import Origin
from kbcheck.init.pre_commit_config import with_entry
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
    assert ([hook["id"] for hook in added["hooks"]], added.get("rev")) == ([*LOCAL_HOOKS], entry.get("rev"))
    remaining = iter(edited.decode())
    assert all(character in remaining for character in CONFIGS[name].replace(" []", ""))
    assert with_entry(edited, entry, "config") is None


def test_the_new_lines_take_the_files_indentation_and_line_ends():
    old = CONFIGS["sample"].replace("\n", "\r\n")
    new = with_entry(old.encode("utf-8-sig"), ENTRY, "config").decode("utf-8-sig")
    assert [line for line in difflib.ndiff(old.split("\r\n"), new.split("\r\n")) if line[0] != " "] == [
        "+ -   repo: https://example.invalid/kbcheck",
        '+     rev: "1.10"',
        "+     hooks:",
        "+     -   id: kbcheck",
        "+     -   id: kbcheck-gate",
    ]


@pytest.mark.parametrize("text", ["repos: 3\n", "- a\n", "repos: [\n", "x: &x []\nrepos: *x\n"])
def test_a_config_that_cannot_be_added_to_is_refused(text):
    with pytest.raises(ConfigError):
        with_entry(text.encode(), ENTRY, "config")


def test_local_hooks_are_the_published_ones():
    published = YAML(typ="safe").load(PROJECT / ".pre-commit-hooks.yaml")
    own = ("id", "description", "language", "minimum_pre_commit_version")
    assert {
        hook["id"]: {key: hook[key] for key in hook if key not in own} for hook in published
    } == LOCAL_HOOKS
