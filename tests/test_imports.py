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
    def loaded():
        done = subprocess.run(
            [sys.executable, "-c", REPORT_MODULES, *command],
            cwd=cafe,
            env={**os.environ, "PYTHONPATH": str(PROJECT)},
            capture_output=True,
            encoding="utf-8",
        )
        return json.loads(done.stdout.splitlines()[-1])

    loaded()
    cafe.replace(NOTE, "**Search for:** ", f"**Search for:** `{added_key}`, ")
    cafe.stage()
    code, modules = loaded()
    assert code == exit_code
    assert not {module.partition(".")[0] for module in modules} & SLOW_LIBRARIES
    assert not {module.split(".")[1] for module in modules if module.startswith("kbcheck.")} & OTHER_COMMANDS
