"""kbcheck as a user gets it: installed with no extras, and run far from this checkout."""

import json
import os
import shutil
import subprocess
import sys

import pytest

from tests.support import PROJECT, Repo

SCRIPTS = "Scripts" if os.name == "nt" else "bin"
NOT_SOURCE = shutil.ignore_patterns(".git", ".venv", "__pycache__", ".*_cache", ".hypothesis", "dist")


def run(*command, cwd=None):
    environment = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}
    return subprocess.run(command, cwd=cwd, env=environment, capture_output=True, encoding="utf-8")


def succeed(*command, cwd=None):
    done = run(*command, cwd=cwd)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@pytest.mark.parametrize("origin", ["wheel", "git"])
def test_an_install_lints_and_gates_with_no_extras(origin, tmp_path, cafe):
    source = Repo(shutil.copytree(PROJECT, tmp_path / "source", ignore=NOT_SOURCE))
    if origin == "wheel":
        # By way of the source archive, so that what it leaves out is missed.
        succeed(sys.executable, "-m", "build", "--outdir", tmp_path / "dist", source)
        (requirement,) = (tmp_path / "dist").glob("*.whl")
    else:
        source.git("init")
        source.commit()
        requirement = f"git+{source.path.as_uri()}"
    succeed(sys.executable, "-m", "venv", tmp_path / "venv")
    python, kbcheck = (tmp_path / "venv" / SCRIPTS / name for name in ("python", "kbcheck"))
    succeed(python, "-m", "pip", "install", requirement)

    installed = {
        package["name"].lower()
        for package in json.loads(succeed(python, "-m", "pip", "list", "--format=json"))
    }
    assert "kbcheck" in installed
    assert not installed & {"mcp", "numpy", "onnx", "onnxruntime", "tokenizers", "torch", "huggingface_hub"}
    assert list((tmp_path / "venv").rglob("kbcheck/py.typed"))
    assert not shutil.which("kb", path=kbcheck.parent)

    succeed(kbcheck, cwd=cafe)
    succeed(python, "-m", "kbcheck", "gate", cwd=cafe)
    assert "unsearchable-key" in succeed(kbcheck, "explain", "W07", cwd=cafe)

    answer = next(
        line for line in (cafe.path / "gold.tsv").read_text("utf-8").splitlines() if line.endswith(".md")
    )
    cafe.write({answer.split("\t")[1]: "# Gone\n\n**Search for:** `how to`\n"})
    lint, gate = run(kbcheck, cwd=cafe), run(kbcheck, "gate", cwd=cafe)
    assert (lint.returncode, gate.returncode) == (1, 1)
    assert "W07" in lint.stdout
    assert "lost" in gate.stdout
    suggest = run(kbcheck, "--fix-suggest", cwd=cafe)
    assert (suggest.returncode, "Traceback" in suggest.stderr) == (1, False)

    serve = run(kbcheck, "serve", cwd=cafe)
    assert (serve.returncode, "mcp" in serve.stderr) == (2, True)
