"""A hook is mostly start-up, so it loads no heavy library."""

import json
import os
import subprocess
import sys

import pytest

from tests.support import PROJECT

SLOW_LIBRARIES = {
    *("rich", "git", "ruamel", "markdown_it", "numpy", "msgpack", "mcp", "onnxruntime", "jsonschema"),
    *("pygls", "lsprotocol", "chardet", "wcmatch", "filelock", "tomlkit", "wordfreq"),
}
OTHER_COMMANDS = {"fix", "integrations", "api"}
NOTE = "kitchen/tools/oven.md"
REPORT_MODULES = """
import json, sys
already = set(sys.modules)
from kbcheck.cli.main import main
code = main(sys.argv[1:])
print(json.dumps([code, sorted(set(sys.modules) - already)]))
"""


def loaded(repo, command):
    """Return the command's exit code and the modules that it imported."""
    done = subprocess.run(
        [sys.executable, "-c", REPORT_MODULES, *command],
        cwd=repo,
        env={**os.environ, "PYTHONPATH": str(PROJECT)},
        capture_output=True,
        encoding="utf-8",
    )
    return json.loads(done.stdout.splitlines()[-1])


def packages_in(modules):
    return {module.split(".")[1] for module in modules if module.startswith("kbcheck.")}


@pytest.mark.parametrize(
    ("command", "added_key", "exit_code"),
    [
        (["check", "--hook", NOTE], "zebra", 0),
        (["check", "--hook", NOTE], "how to", 1),
        (["gate", "--hook"], "zebra", 0),
        (["hook"], "zebra", 0),
    ],
)
def test_a_warm_hook_loads_nothing_slow(cafe, command, added_key, exit_code):
    for key in ("aardvark", added_key):
        cafe.replace(NOTE, "**Search for:** ", f"**Search for:** `{key}`, ")
        cafe.stage()
        code, modules = loaded(cafe, command)
    assert code == exit_code
    assert not {module.partition(".")[0] for module in modules} & SLOW_LIBRARIES
    assert not packages_in(modules) & OTHER_COMMANDS


def test_a_commit_of_other_files_loads_neither_the_lint_nor_the_gate(cafe):
    cafe.stage({"main.py": "pass\n"})
    code, modules = loaded(cafe, ["hook"])
    assert code == 0
    assert not packages_in(modules) & {"linting", "gating", "search"}
