"""The project's own workflow and hooks."""

import re
import shutil
import subprocess

import pytest
from ruamel.yaml import YAML

from tests.support import PROJECT

WORKFLOW = PROJECT / ".github" / "workflows" / "tests.yml"


@pytest.mark.skipif(not shutil.which("actionlint"), reason="actionlint is not on PATH")
@pytest.mark.parametrize(("given", "is_sound"), [("matrix.os", True), ("matrix.so", False)])
def test_actionlint_accepts_the_workflow(repo, given, is_sound):
    workflow = WORKFLOW.read_text(encoding="utf-8").replace("matrix.os", given)
    repo.write({".github/workflows/tests.yml": workflow})
    done = subprocess.run(["actionlint"], cwd=repo, capture_output=True, encoding="utf-8")
    assert (done.returncode == 0) == is_sound, done.stdout


def test_the_workflow_only_reads_and_covers_each_system_and_both_ends_of_python():
    workflow = YAML(typ="safe").load(WORKFLOW)
    matrix = workflow["jobs"]["tests"]["strategy"]["matrix"]
    project = (PROJECT / "pyproject.toml").read_text(encoding="utf-8")
    oldest = re.search(r'requires-python = ">=(.*)"', project)[1]
    assert workflow["permissions"] == {"contents": "read"}
    assert {name.partition("-")[0] for name in matrix["os"]} == {"ubuntu", "macos", "windows"}
    assert {oldest, "3.x"} <= set(matrix["python"])


def test_pre_commit_accepts_the_config():
    clientlib = pytest.importorskip("pre_commit.clientlib")
    config = clientlib.load_config(str(PROJECT / ".pre-commit-config.yaml"))
    ids = {hook["id"] for source in config["repos"] for hook in source["hooks"]}
    assert {"ruff-check", "ruff-format", "kbcheck"} <= ids
