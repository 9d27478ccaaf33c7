import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from tests.support import PROJECT

pytest.importorskip("pygls")
pytestmark = pytest.mark.skipif(not shutil.which("nvim"), reason="Neovim (nvim) is not on PATH")


def test_a_dead_key_is_typed_underlined_and_fixed_with_the_documented_setup(cafe, tmp_path):
    setup = re.search(
        r"```lua\n(.*?)```", (PROJECT / "docs/integrations.md").read_text(encoding="utf-8"), re.S
    )[1]
    assert '{ "kbcheck", "lsp" }' in setup
    setup = setup.replace('{ "kbcheck", "lsp" }', '{ vim.env.PYTHON, "-m", "kbcheck", "lsp" }')
    script = tmp_path / "session.lua"
    script.write_text(
        setup + Path(__file__).with_name("neovim.lua").read_text(encoding="utf-8"), encoding="utf-8"
    )
    note, report = cafe.path / "kitchen/tools/oven.md", tmp_path / "report.json"
    variables = {"NOTE": note, "REPORT": report, "PYTHON": sys.executable, "PYTHONPATH": PROJECT}
    variables |= {f"XDG_{name}_HOME": tmp_path / name for name in ("STATE", "CACHE", "DATA")}
    subprocess.run(
        ["nvim", "--clean", "--headless", "-n", "-S", script],
        env={**os.environ, **{name: str(value) for name, value in variables.items()}},
        stdin=subprocess.DEVNULL,
        check=True,
        timeout=300,
    )
    line = next(line for line in note.read_text(encoding="utf-8").splitlines() if "Search for" in line)
    assert json.loads(report.read_text(encoding="utf-8")) == {
        "code": "W07",
        "underlined": "how to",
        "line": line.replace(":** ", ":** `pão 🥐 quentinho`, ", 1),
    }
