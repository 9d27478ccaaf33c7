import os
import subprocess

import pytest

from kbcheck.cli.main import main
from tests.support import note, write

TEXT = note("café", "café", body="Prose, é.")
FIXED = note("café", body="Prose, é.")
SAVED = {
    "plain.md": lambda text: text.encode(),
    "crlf.md": lambda text: text.replace("\n", "\r\n").encode(),
    "bom.md": lambda text: text.encode("utf-8-sig"),
    "no newline.md": lambda text: text.rstrip().encode(),
    "größe 'x'.md": lambda text: text.encode(),
    "--x.md": lambda text: text.replace("Prose", "::error::Prose").encode(),
}


@pytest.mark.parametrize("where", ["", "kb"])
@pytest.mark.parametrize("is_repository", [True, False])
def test_git_applies_the_patch_whatever_the_file(
    repo, tmp_path, capsysbinary, monkeypatch, where, is_repository
):
    root = repo.path if is_repository else tmp_path / "plain"
    write(root, {"kb/agent.txt": "name = kb\n", **{f"kb/{name}": save(TEXT) for name, save in SAVED.items()}})
    monkeypatch.chdir(root / where)
    capsysbinary.readouterr()
    assert main(["--fix", "--diff"]) == 1
    patch = capsysbinary.readouterr().out
    assert b"::error" not in patch
    assert (root / "kb" / "plain.md").read_bytes() == TEXT.encode()
    subprocess.run(["git", "apply"], input=patch, cwd=os.getcwd(), check=True)
    assert {name: (root / "kb" / name).read_bytes() for name in SAVED} == {
        name: save(FIXED) for name, save in SAVED.items()
    }
