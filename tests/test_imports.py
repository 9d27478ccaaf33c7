"""A hook is mostly start-up, so what it loads is held to a list."""

import json
import os
import subprocess
import sys

import pytest

from tests.support import PROJECT

SLOW_LIBRARIES = {
    *("rich", "git", "ruamel", "markdown_it", "numpy", "msgpack", "mcp", "onnxruntime", "jsonschema"),
    *("pygls", "lsprotocol", "chardet", "pathspec", "tomlkit", "wordfreq"),
    *("dataclasses", "inspect", "logging", "pathlib", "tempfile", "multiprocessing", "difflib", "shutil"),
}
OTHER_COMMANDS = {
    "suggest",
    "memory",
    "server",
    "scorers",
    "comparing",
    "init",
    "api",
    "lsp",
    "agent_hook",
    "drafts",
    "labelling",
}
REPORT_MODULES = """
import json, sys
already = set(sys.modules)
from kbcheck.cli.main import main
code = main(sys.argv[1:])
print(json.dumps([code, sorted(set(sys.modules) - already)]))
"""


@pytest.mark.parametrize(
    ("command", "added_key", "exit_code"),
    [("check", "zebra", 0), ("check", "how to", 1), ("gate", "zebra", 0)],
)
def test_a_warm_hook_loads_nothing_slow(cafe, command, added_key, exit_code):
    def loaded():
        done = subprocess.run(
            [
                sys.executable,
                "-c",
                REPORT_MODULES,
                command,
                "--hook",
                *([path] if command == "check" else []),
            ],
            cwd=cafe,
            env={**os.environ, "PYTHONPATH": str(PROJECT)},
            capture_output=True,
            encoding="utf-8",
        )
        return json.loads(done.stdout.splitlines()[-1])

    path = "kitchen/tools/oven.md"
    loaded()
    cafe.replace(path, "**Search for:** ", f"**Search for:** `{added_key}`, ")
    cafe.stage()
    code, modules = loaded()
    assert code == exit_code
    assert not {module.partition(".")[0] for module in modules} & SLOW_LIBRARIES
    assert not {module.split(".")[1] for module in modules if module.startswith("kbcheck.")} & OTHER_COMMANDS
